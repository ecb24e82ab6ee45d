import { expect, test } from 'vitest';
import { formatDiff } from '../../../src/commands/diff/index.js';
import { deployment, offline, sync, temporalNamespace } from './packages.js';

const managed = deployment('orders', 'orders:v1', { worker: 'orders' });
const plain = deployment('orders', 'orders:v1');
const base = (orders = {}) => [sync({ workers: { orders: { temporalNamespace: 'shop', ...orders } } }), managed];

test('a change back to plain manifests warns that the worker must be detached', async () => {
  const diff = await offline(base(), [plain]);
  expect(diff).toMatchObject({
    outcome: 'changed',
    effects: [{ name: 'orders', level: 'warning', message: expect.stringContaining('temporal-gitops detach') }],
  });
  expect(formatDiff(diff, 'markdown')).toContain('The worker orders must be detached.');
  expect(diff.resources).toContainEqual(expect.objectContaining({ change: 'left', kind: 'Deployment' }));
});

test('a follower has nothing to detach', async () => {
  expect((await offline(base({ follower: true }), [plain])).effects).toEqual([]);
});

test.for([[[managed]], [[plain, temporalNamespace('shop')]]])(
  'a TemporalSync that goes while something else of ours stays is a fault',
  async ([head]) => {
    expect(await offline(base(), head)).toMatchObject({ outcome: 'failed', effects: [] });
  },
);
