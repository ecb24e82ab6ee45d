import { expect, test } from 'vitest';
import { DAY, HOUR } from '../../../../src/core/duration.js';
import { deployment, offline, sync } from '../../../commands/diff/packages.js';
import { current, decide, drained, inactive, pods, routing } from './state.js';

const rejection = { buildId: 'v2', attempt: 1, why: 'it hangs', images: ['orders:2', 'proxy:1'] };
const note = { kind: 'rejection', ...rejection };
const source = { kind: 'source', images: ['orders:1', 'proxy:1'] };
const v1 = current(DAY, { notes: [source] });
const versions = { v1, v2: inactive(HOUR, { notes: [note] }) };
const withImages = (images: string[], buildId = 'v3') => ({ buildId, routing: routing(), pods: { ...pods(), images } });
const worker = withImages(rejection.images);
const warning = (state: object) =>
  decide({ worker, versions, ...state }).items.find(({ reason }) => reason === 'rejected-images')?.message;

test.each([
  ['on its version', {}],
  ['on Current, since its version was pruned', { versions: { v1: { ...v1, notes: [source, note] } } }],
  ['only in the ledger', { versions: { v1 }, entry: { rejected: [rejection] } }],
  ['on its version, and only a sidecar has changed since', { worker: withImages(['orders:2', 'proxy:2']) }],
])('a plan says that a new build has the images of one whose rejection is %s', (_, state) => {
  expect(warning(state)).toMatch(/^v3 has orders:2, as v2 had, .* rejected: it hangs\.$/);
});

test.each([
  ['has another image', { worker: withImages(['orders:3', 'proxy:1']) }],
  ['is the rejected one', { worker: withImages(rejection.images, 'v2') }],
  [
    'shares only what Current has too',
    { versions: { ...versions, v1: current(DAY, { notes: [{ ...source, images: rejection.images }] }) } },
  ],
  ['follows one that passed at its second attempt', { versions: { v2: drained(DAY, { notes: [note] }), v1 } }],
  ['is planned by a Job', { options: { applying: true } }],
])('nothing is said of a build that %s', (_, state) => {
  expect(warning(state)).toBeUndefined();
});

test('a controller’s build is known by its tag', () => {
  const controlled = (buildPrefix: string) => ({
    worker: { routing: routing(), resource: { kind: 'WorkerDeployment', name: 'orders', buildPrefix } },
    versions: { 'v1-aa': v1, 'v2-rc-bb': inactive(HOUR, { notes: [{ ...note, buildId: 'v2-rc-bb' }] }) },
  });
  expect(warning(controlled('v2-rc-'))).toMatch(/^The new build has the tag v2-rc, as v2-rc-bb had/);
  expect(warning(controlled('v2-'))).toBeUndefined();
});

test('an offline diff says when a new build keeps the images of the one before', async () => {
  const files = (image: string, value: string) => [
    sync({ workers: { orders: { temporalNamespace: 'shop' } } }),
    deployment('orders', image, { worker: 'orders', env: [{ name: 'LOG_LEVEL', value }] }),
  ];
  const messages = async (...head) =>
    JSON.stringify((await offline(files('orders:v2', 'info'), files(...head))).effects);
  expect(await messages('orders:v2', 'debug')).toMatch(/has the same images as v2-\w+\. If that build was rejected/);
  expect(await messages('orders:v3', 'debug')).not.toContain('same images');
});
