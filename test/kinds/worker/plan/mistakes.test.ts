// What the planner does across several commits, one of which is a mistake or meets a wrong answer.
import { expect, test } from 'vitest';
import { DAY, HOUR } from '../../../../src/core/duration.js';
import { known } from '../../../../src/core/facts.js';
import { current, decide, drained, inactive, pods, routing } from './state.js';

const rejected = [{ buildId: 'v2', attempt: 1, why: 'a person aborted it' }];
const entryAfter = ({ subjects }) => subjects[0].edits[0].entry;

test.each([
  ['is rejected', { rejected }, inactive(DAY, { replicas: 1, polled: 0 })],
  ['never starts', {}, { replicas: 1, ready: 0 }],
])('after a removal is reverted to a build that %s, waiting work gets the last Current back', (_, entry, v2) => {
  const state = {
    worker: { buildId: 'v2', routing: routing(), pods: pods() },
    versions: { v1: drained(2 * HOUR, { replicas: 1, polled: 0 }, 5 * DAY), v2 },
    entry: { ...entry, formerCurrent: 'v1' },
  };
  expect(entryAfter(decide(state)).formerCurrent).toBe('v1');
  const { lines } = decide({ ...state, facts: { unpinned: known(7) } });
  expect(lines).toContain('v1 retire-undone set-current');
  expect(lines).not.toContain('v1 scale-down scale 0');
});

test('a retired queue does not keep a removed worker’s last Current from late work', () => {
  const pollers = [{ build: { deployment: 'shop/orders', buildId: 'v1' }, lastSeenAt: Date.now() }];
  const { lines } = decide({
    worker: { buildId: 'v1', routing: routing({ retiredQueues: ['old'] }), pods: pods() },
    removed: true,
    entry: { formerCurrent: 'v1' },
    versions: { v1: drained(HOUR / 6, { replicas: 1 }) },
    facts: {
      unpinned: known(1),
      version: known(['orders', 'old'].map((queue) => ({ queue, queueType: 'workflow', backlog: 0, addRate: 0 }))),
      queue: ({ queue }) => known({ pollers: queue === 'old' ? [] : pollers }),
    },
  });
  expect(lines).toContain('v1 retire-undone set-current');
});

test('a retained worker stays in the ledger when the orphans rule that it is spared from goes', () => {
  const state = { worker: { deletionPolicy: 'retain' }, removed: true, versions: { v1: current() } };
  const orphans = [{ connection: 'default', temporalNamespace: 'shop', match: 'shop/*' }];
  const entry = entryAfter(decide({ ...state, intent: { orphans } }));
  expect(entryAfter(decide({ ...state, entry }))).toMatchObject({ deletionPolicy: 'retain' });
  expect(entryAfter(decide(state))).toBeUndefined();
});

test('one NOT_FOUND at a new address does not end a rejection', () => {
  const state = {
    worker: { buildId: 'v2', routing: routing() },
    versions: { v1: current(DAY), v2: inactive(HOUR, { polled: 0 }) },
    entry: { rejected },
    intent: { connections: [{ name: 'default', hostPort: 'other.test:7233' }] },
  };
  const missed = decide({ ...state, entry: undefined, facts: { deployment: { state: 'absent' } } });
  expect(decide({ ...state, edits: [missed.subjects[0].edits[0]] }).lines).toContain('v2 rejected');
});

test('the version that is kept for a rollback says so when the cap takes it', () => {
  const worker = { buildId: 'v2', routing: routing(), sunset: { keep: 1, maxVersions: 3, headroom: 2 } };
  expect(decide({ worker, versions: { v1: drained(3 * DAY), v2: current(3 * DAY) } }).items).toContainEqual(
    expect.objectContaining({ reason: 'delete-for-headroom', message: expect.stringContaining('kept for a rollback') }),
  );
});
