import { expect, test } from 'vitest';
import { ledgerKey } from '../../src/core/ledger.js';
import { leaversOf } from '../../src/kinds/worker/scan/leavers.js';

const place = { key: 'orders', temporalNamespace: 'shop', deploymentName: 'shop/orders' };
const [OLD, NEW] = ['127.0.0.1:1', '127.0.0.1:2'];
const intent = {
  connections: [
    { name: 'old', hostPort: OLD },
    { name: 'new', hostPort: NEW },
  ],
  workers: [{ ...place, connection: 'new' }],
};
const entryAt = (server: string, connection: string, seen: object) => ({
  [ledgerKey(server, 'shop', 'shop/orders')]: { ...place, server, connection, ...seen },
});

test.each([
  ['has another Worker Deployment', { createdAt: 2 }, [OLD]],
  ['has no Worker Deployment', { missingSince: 2 }, [OLD]],
  ['has the same Worker Deployment', { createdAt: 1 }, []],
  ['has not been read', undefined, []],
])('a worker has moved to an address that %s', (_, seen, servers) => {
  const workers = { ...entryAt(OLD, 'old', { createdAt: 1 }), ...(seen && entryAt(NEW, 'new', seen)) };
  expect(leaversOf(intent, workers).map(({ server }) => server)).toEqual(servers);
});
