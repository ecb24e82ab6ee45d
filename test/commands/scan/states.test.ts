// The states that take days to reach on a real server.
import { expect, test } from 'vitest';
import { scanNamespace } from '../../../src/commands/scan/index.js';
import { DAY, HOUR } from '../../../src/core/duration.js';
import { known } from '../../../src/core/facts.js';
import { intentFor, sunsetFor } from '../../../src/kinds/worker/scan/intent.js';

const ago = (time) => Date.now() - time;
const CURRENT = { buildId: 'v2', status: 'Current', createdAt: ago(30 * DAY), lastCurrentAt: ago(30 * DAY) };
const old = (fields) => ({ buildId: 'v1', createdAt: ago(40 * DAY), lastCurrentAt: ago(40 * DAY), ...fields });
const deployment = (...versions) => ({ conflictToken: '', current: 'v2', versions: [...versions, CURRENT] });
const polledBy = (...builds) => ({
  pollers: builds.map((buildId) => ({ build: { deployment: 'orders', buildId }, lastSeenAt: Date.now() })),
});

/** A deployment that has not changed for a month, and that nothing polls or runs on. */
const QUIET = {
  deployment: deployment(),
  version: [{ queue: 'orders', queueType: 'workflow', backlog: 0, addRate: 0 }],
  queue: polledBy(),
  drainage: {},
  running: 0,
  pinned: 0,
  notes: [],
  'pin-leads': [],
  'moved-off': { pins: 0, returned: 0, activities: 0 },
  'last-closed': ago(2 * DAY),
};

async function scanWith(changes) {
  const facts = { ...QUIET, ...changes };
  const read = async ({ type }) => (facts[type] === undefined ? { state: 'absent' } : known(facts[type]));
  const place = { temporalNamespace: 'shop', deploymentName: 'orders' };
  const intent = intentFor({ name: 'default', hostPort: '127.0.0.1:1' }, [place], sunsetFor({ keep: 0 }));
  const { deployments } = await scanNamespace({ workers: { read } }, intent, {
    connection: 'default',
    namespace: 'shop',
  });
  return deployments[0];
}

test.each([
  ['quiet for a month', {}, ['abandoned']],
  ['scaled to zero an hour after its last workflow', { 'last-closed': ago(HOUR) }, ['current-unpolled']],
  ...[
    ['a package', 'temporal-gitops/shop/shop', ['unversioned-idle']],
    ['someone else', 'controller', ['serving']],
  ].map(([who, manager, states]) => [
    `that ${who} manages, beside unversioned workers`,
    {
      deployment: { ...deployment(), manager },
      queue: { pollers: [...polledBy('v2').pollers, { lastSeenAt: Date.now() }] },
    },
    states,
  ]),
  ['with a sleeping workflow and no workers', { running: 1 }, ['current-unpolled']],
  [
    'with no Current, whose workers poll',
    { deployment: { ...deployment(), current: undefined }, queue: polledBy('v2') },
    ['no-current'],
  ],
  [
    'with a version that has drained for a month',
    {
      deployment: deployment(old({ status: 'Draining', deactivatedAt: ago(30 * DAY) })),
      pinned: 3,
      queue: polledBy('v2'),
    },
    ['leaking', 'serving'],
  ],
  [
    'with a version that has drained for a day',
    { deployment: deployment(old({ status: 'Draining', deactivatedAt: ago(DAY) })), pinned: 3, queue: polledBy('v2') },
    ['serving'],
  ],
  [
    'with work that waits for an old version with no workers',
    {
      deployment: deployment(old({ status: 'Draining', deactivatedAt: ago(DAY) })),
      version: [{ ...QUIET.version[0], backlog: 3, backlogAge: HOUR }],
      pinned: 3,
      queue: polledBy('v2'),
    },
    ['stranded', 'serving'],
  ],
  [
    'whose old workers were never stopped',
    { deployment: deployment(old({ status: 'Drained', drainedAt: ago(9 * DAY) })), queue: polledBy('v1', 'v2') },
    ['leaking', 'serving'],
  ],
  ['that was deleted after it was listed', { deployment: undefined }, undefined],
])('a deployment %s', async (_, changes, states) => {
  expect((await scanWith(changes))?.states).toEqual(states);
});

test.each([
  [{ status: 'Drained', drainedAt: ago(9 * DAY) }, {}, 'Pruning would delete v1.'],
  [{ status: 'Drained', drainedAt: ago(2 * HOUR) }, {}, 'Pruning waits until v1 has been unused for longer.'],
  [
    { status: 'Drained', drainedAt: ago(9 * DAY) },
    { queue: polledBy('v1', 'v2') },
    'Pruning waits for the workers of v1 to stop polling.',
  ],
  [
    { status: 'Draining', deactivatedAt: ago(30 * DAY) },
    { pinned: 3 },
    'Draining is taking unusually long for v1. 3 workflows are pinned to v1.',
  ],
])('says what becomes of an old version: %$', async (version, changes, message) => {
  const scanned = await scanWith({ deployment: deployment(old(version)), queue: polledBy('v2'), ...changes });
  expect(scanned?.message).toBe(message);
});
