import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../../../src/core/duration.js';
import { known } from '../../../../src/core/facts.js';
import { ago, current, decide, drained, inactive, pods } from './state.js';

const OLD = 2 * DAY;
const managed = { pods: pods() };
const absent = { state: 'absent' };
const gone = { unregistered: [{ buildId: 'v1', since: ago(2 * MINUTE) }] };
const failed = { state: 'failed', error: 'down' };

test.each([
  ['drained, within its delays', { versions: { v1: drained(DAY) } }, 'v1 sunset-delay'],
  ['drained, past them', { versions: { v1: drained(DAY + HOUR) } }, 'v1 delete-drained delete-version'],
  [
    'just demoted, with no drainage yet',
    { worker: managed, versions: { v1: drained(OLD, { drainedAt: undefined, replicas: 2 }) } },
    'v1 unknown-state',
  ],
  ['of a status that is not known', { versions: { v1: drained(OLD, { status: 'Unknown' }) } }, 'v1 unknown-state'],
  [
    'Inactive, yet once active',
    { versions: { v1: inactive(OLD, { firstActivatedAt: ago(OLD) }) } },
    'v1 unknown-state',
  ],
  ['with a quote in its build ID', { versions: { "v'1": drained(OLD) } }, "v'1 unknown-state"],
  ['draining', { versions: { v1: drained(OLD, { status: 'Draining' }) } }, 'v1 draining'],
  ['the target', { worker: { buildId: 'v1' }, versions: { v1: drained(OLD) } }, 'v1 target'],
  ['pinned', { versions: { v1: drained(OLD, { pinned: 1 }) } }, 'v1 pinned-work'],
  ['with a backlog', { versions: { v1: drained(OLD, { backlog: 1 }) } }, 'v1 backlog'],
  ['uncounted', { versions: { v1: drained(OLD) }, facts: { pinned: failed } }, 'v1 unreadable'],
  ['with unreadable pollers', { versions: { v1: drained(OLD) }, facts: { queue: failed } }, 'v1 unreadable'],
  [
    'at zero but polled',
    { worker: managed, versions: { v1: drained(DAY + HOUR, { replicas: 0, polled: 4 * MINUTE }) } },
    'v1 pollers',
  ],
  ['polled long past its time', { versions: { v1: drained(OLD, { polled: 0 }) } }, 'v1 pollers-overdue'],
  ['never promoted, and young', { versions: { v1: inactive(HOUR) } }, 'v1 inactive-delay'],
  ['never promoted, and old', { versions: { v1: inactive(DAY) } }, 'v1 delete-inactive delete-version'],
  ['under another manager', { manager: 'other', versions: { v1: drained(OLD) } }, 'v1 cleanup-held'],
  ['of a follower', { worker: { follower: true }, versions: { v1: drained(OLD) } }, 'v1 follower'],
  [
    'running, before scaledownDelay',
    { worker: managed, versions: { v1: drained(MINUTE, { replicas: 2 }) } },
    'v1 sunset-delay',
  ],
  ['running, after it', { worker: managed, versions: { v1: drained(HOUR, { replicas: 2 }) } }, 'v1 scale-down scale 0'],
  [
    'running under an autoscaler',
    { worker: managed, versions: { v1: drained(HOUR, { replicas: 1, scaler: true }) } },
    'v1 remove-scaler delete-object',
  ],
  [
    'running, and never promoted',
    { worker: managed, versions: { v1: inactive(0, { replicas: 1 }) } },
    'v1 scale-down scale 0',
  ],
  [
    'at zero, then pinned',
    { worker: managed, versions: { v1: drained(HOUR, { replicas: 0, pinned: 1 }) } },
    'v1 restore-replica scale 1',
  ],
  [
    'at zero and draining',
    { worker: managed, versions: { v1: drained(0, { status: 'Draining', replicas: 0 }) } },
    'v1 restore-replica scale 1',
  ],
  [
    'at zero because Git says so',
    { worker: { pods: pods({ replicas: 0 }) }, versions: { v1: current(HOUR, { replicas: 0 }) } },
    'v1 current',
  ],
  ['newly seen with no record', { worker: managed, versions: { v1: { replicas: 1 } } }, 'v1 missing'],
  [
    'running with no record',
    { worker: managed, entry: gone, versions: { v1: { replicas: 1 } } },
    'v1 scale-down scale 0',
  ],
  ['stopped with no record', { worker: managed, entry: gone, versions: { v1: { replicas: 0 } } }, 'v1 inactive-delay'],
  [
    'in a missing deployment that has running workflows',
    {
      worker: managed,
      entry: { missingSince: 1 },
      versions: { v1: { replicas: 1 } },
      facts: { deployment: absent, running: known(1) },
    },
    'v1 missing',
  ],
  [
    'listed, with no record of its own',
    { versions: { v1: drained(OLD) }, facts: { version: absent } },
    'v1 ghost-version',
  ],
  ['counted as NOT_FOUND', { versions: { v1: drained(OLD) }, facts: { pinned: absent } }, 'v1 missing'],
  [
    'still ramped to by a queue',
    {
      versions: { v1: drained(OLD) },
      facts: { queue: known({ pollers: [], ramp: { deployment: 'shop/orders', buildId: 'v1' } }) },
    },
    'v1 still-routed',
  ],
  [
    'past its delays only by our clock',
    { versions: { v1: drained(DAY + HOUR) }, facts: { clock: known(-MINUTE) } },
    'v1 sunset-delay',
  ],
  [
    'long seen with no record',
    {
      worker: managed,
      entry: { unregistered: [{ buildId: 'v1', since: ago(DAY) }] },
      versions: { v1: { replicas: 0 } },
    },
    'v1 delete-copy delete-object',
  ],
  [
    'whose record we deleted',
    { worker: managed, entry: { ...gone, condemned: ['v1'] }, versions: { v1: { replicas: 0 } } },
    'v1 delete-copy delete-object',
  ],
  [
    'with no record, but pinned',
    { worker: managed, entry: { condemned: ['v1'] }, versions: { v1: { replicas: 1, pinned: 1 } } },
    'v1 pinned-work',
  ],
  [
    'unlisted, with no direct read',
    { worker: managed, versions: { v1: { replicas: 1 } }, facts: { version: failed } },
    'v1 unreadable',
  ],
])('a version that is %s', (_, state, line) => {
  expect(decide(state).lines).toEqual([line]);
});

const three = { v1: drained(4 * HOUR), v2: drained(3 * HOUR), v3: drained(MINUTE), v4: current(MINUTE) };
const capped = (maxVersions: number, headroom: number, versions = three) =>
  decide({ worker: { buildId: 'v5', sunset: { maxVersions, headroom, keep: 2 } }, versions }).lines;

test('above the headroom the oldest go early, keep yields last, and scaledownDelay never', () => {
  expect(capped(6, 1)).toEqual(['v1 sunset-delay', 'v2 kept-recent', 'v3 kept-recent', 'v4 current', 'v5 target']);
  expect(capped(6, 2).slice(0, 2)).toEqual(['v1 delete-for-headroom delete-version', 'v2 kept-recent']);
  expect(capped(6, 4)).toEqual([
    'v1 delete-for-headroom delete-version',
    'v2 delete-for-headroom delete-version',
    'v3 kept-recent',
    'v4 current',
    'v5 target',
    'low-headroom',
  ]);
});

test('a pinned version does not yield to the cap, and the next oldest goes in its place', () => {
  const versions = { ...three, v1: drained(4 * HOUR, { pinned: 2 }) };
  expect(capped(6, 2, versions).slice(0, 2)).toEqual(['v1 pinned-work', 'v2 delete-for-headroom delete-version']);
  expect(capped(3, 0, versions).at(-1)).toBe('cap-full');
});

test('costly facts are read only for candidates', () => {
  const { reads } = decide({ versions: { v1: drained(OLD), v2: drained(HOUR), v3: current() } });
  expect(reads.map(({ type, buildId }) => [type, buildId].join(' ').trim())).toEqual([
    'deployment',
    'version v3',
    'pin-leads v1',
    'pin-leads v2',
    'pin-leads v3',
    'notes v1',
    'version v1',
    'pinned v1',
    'queue',
    'moved-off v1',
    'clock',
    'pinned v2',
    'server-version',
  ]);
});

test('a controller’s builds of the image in Git are kept, and all of them if the image tells nothing', () => {
  const resource = { kind: 'WorkerDeployment', name: 'orders', connection: {} };
  const versions = { 'v1-a': drained(OLD), 'v2-b': drained(OLD) };
  expect(decide({ worker: { resource: { ...resource, buildPrefix: 'v2-' } }, versions }).lines).toEqual([
    'v1-a delete-drained delete-version',
    'v2-b target',
  ]);
  expect(decide({ worker: { resource }, versions }).lines).toEqual(['v1-a target', 'v2-b target']);
});
