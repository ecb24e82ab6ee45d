import { expect, test } from 'vitest';
import { readCrashes } from '../../../src/kinds/worker/pods/backend/crashes.js';

const END = '2026-01-15T10:30:00Z';
const exit = (startedAt = '2026-01-15T10:29:50Z') => ({
  terminated: { exitCode: 1, reason: 'Error', message: 'postgres://secret', startedAt, finishedAt: END },
});
const [RUNNING, BACKOFF] = [{ running: {} }, { waiting: { reason: 'CrashLoopBackOff' } }];
const pod = (restartCount: number, state, lastState = exit(), { phase = 'Running', ...metadata } = {}) => ({
  metadata,
  status: { phase, containerStatuses: [{ name: 'worker', restartCount, state, lastState }] },
});
const cause = 'container worker exited with code 1 (Error)';

test.each([
  ['has never crashed', pod(0, RUNNING, {}), 1, []],
  ['has just crashed for the first time', pod(0, exit(), {}), 1, []],
  ['was restarted once', pod(1, RUNNING), 1, []],
  ['waits after its second crash', pod(1, BACKOFF), 1, [{ cause }]],
  ['runs for a moment between crashes', pod(2, RUNNING), 1, [{ at: Date.parse(END), cause }]],
  ['ran for long before its last crash', pod(5, RUNNING, exit('2026-01-15T10:00:00Z')), 1, []],
  ['was evicted', pod(2, exit(), exit(), { phase: 'Failed' }), 0, []],
  ['is being deleted', pod(2, exit(), exit(), { deletionTimestamp: END }), 0, []],
])('a pod that %s', async (_, one, pods, loops) => {
  const api = { list: async (_, pick) => [one].flatMap(pick) };
  expect(await readCrashes(api as never, 'shop', { type: 'crashes', selector: 'app=a' })).toEqual({ pods, loops });
});
