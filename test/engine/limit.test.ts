import { expect, test } from 'vitest';
import { signed } from '../../src/engine/ledger-owner.js';
import { runPass } from '../../src/engine/pass.js';
import { EMPTY_LEDGER } from '../../src/stored/ledger.js';
import { intentOf, SERVER, US } from '../kinds/namespace/planner.js';

const entry = (name: string) => ({
  name,
  server: SERVER,
  backend: 'self-hosted',
  connection: { name: 'default', hostPort: SERVER },
  identity: { id: name, fullName: name, acquired: 'created' },
  leftAt: 0,
});

test('a delete counts the other namespaces on reads made after the Lease was taken', async () => {
  let ledger = { ...EMPTY_LEDGER, namespaces: { [`${SERVER}|a|`]: entry('a'), [`${SERVER}|b|`]: entry('b') } };
  const intent = intentOf({ hookTimeout: 1000 });
  // Otherwise the pass would take the Lease at its start, to name the ledger.
  ledger = signed(ledger, { intent }, true);
  let isLocked = false;
  const writes = [];
  const answers = {
    // Until the Lease is taken, b seems to be someone else's, and so does not count.
    namespace: ({ namespace }) => {
      const owner = namespace === 'b' && !isLocked ? 'another' : US;
      return { fullName: namespace, id: namespace, state: 'Active', marks: { owner }, spec: {} };
    },
    'namespace-work': () => ({ runningWorkflows: 0, schedules: 0 }),
    'namespace-activities': () => 0,
    deployments: () => [],
  };
  const backend = {
    read: async (read) => ({ state: 'known', value: answers[read.type](read) }),
    write: async (action) => void writes.push(action),
  };
  const report = await runPass({
    intent,
    phase: 'sweep',
    world: { workers: backend, namespaces: backend },
    clock: { now: () => 1 },
    signal: new AbortController().signal,
    ledger: {
      load: async () => ledger,
      async update(change) {
        ledger = change(ledger);
        return ledger;
      },
    },
    lock: {
      async acquire() {
        isLocked = true;
      },
      isHeld: async () => true,
      release: async () => {},
    },
    dialled: () => [],
  });
  expect(writes).toEqual([]);
  expect(report.namespaces.map(({ items }) => items[0].reason)).toEqual(['namespace-too-many', 'namespace-too-many']);
});
