import { expect, test } from 'vitest';
import { LedgerCache } from '../../src/engine/ledger-cache.js';
import { EMPTY_LEDGER } from '../../src/stored/ledger.js';

test('a command that is stored after a plan has read the entry survives the plan’s edit', async () => {
  let stored = { ...EMPTY_LEDGER, workers: { orders: { key: 'orders', rollback: 'v1' } } };
  const cache = new LedgerCache({ load: async () => stored, update: async (change) => (stored = change(stored)) });
  await cache.reload();
  const changes = cache.changes([{ table: 'workers', key: 'orders', entry: { key: 'orders', createdAt: 1 } }]);
  const steering = { buildId: 'v2', attempt: 1, pausedBy: 'ann' };
  stored = { ...stored, workers: { orders: { ...stored.workers.orders, steering } } };
  await cache.record(changes);
  expect(stored.workers.orders).toEqual({ key: 'orders', createdAt: 1, steering });
});

test('a command also survives a plan that drops what was asked of an earlier build', async () => {
  const pause = (buildId: string) => ({ key: 'orders', steering: { buildId, attempt: 1, pausedBy: 'ann' } });
  let stored = { ...EMPTY_LEDGER, workers: { orders: pause('v1') } };
  const cache = new LedgerCache({ load: async () => stored, update: async (change) => (stored = change(stored)) });
  await cache.reload();
  const changes = cache.changes([{ table: 'workers', key: 'orders', entry: { key: 'orders' } }]);
  stored = { ...stored, workers: { orders: pause('v2') } };
  await cache.record(changes);
  expect(stored.workers.orders).toEqual(pause('v2'));
});
