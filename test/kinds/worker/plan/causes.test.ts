import { expect, test } from 'vitest';
import { DAY } from '../../../../src/core/duration.js';
import { known } from '../../../../src/core/facts.js';
import { current, decide, drained, pods, routing } from './state.js';

const worker = { buildId: 'v2', routing: routing() };
const listOf = (length: number) => known(Array.from({ length }, (_, index) => `other/${index}`));
const DOWN = { state: 'failed', error: 'It is unavailable.' };

test.each([
  ['is named at 100 deployments', listOf(100), true],
  ['is not named at 99', listOf(99), false],
  ['is not named if the list cannot be read', DOWN, false],
])('for a new worker that does not appear, the server’s cap %s', (_, deployments, isNamed) => {
  const { items, lines } = decide({ worker, facts: { deployment: { state: 'absent' }, deployments } });
  expect(lines).toEqual(['v2 awaiting-target', 'v2 target', 'unknown-deployment']);
  expect(items[0].message.includes('matching.maxDeployments')).toBe(isNamed);
});

test.each([
  [{ status: 'Draining', pinned: 3 }, '3 workflows are still pinned to it'],
  [{ status: 'Draining' }, 'Temporal has not yet confirmed that its last pinned workflow has ended'],
  [{ backlog: 2 }, 'the version is still needed. v1 is kept until its workers have done its backlog of 2 tasks'],
])('starting the pods of an old version says why (%o)', (v1, why) => {
  const versions = { v1: drained(2 * DAY, { replicas: 0, ...v1 }), v2: current(DAY, { replicas: 1 }) };
  expect(decide({ worker: { ...worker, pods: pods() }, versions }).items[0].message).toBe(
    `Starts one pod of v1 (Deployment orders-v1), because ${why}.`,
  );
});

test.each([
  [undefined, /raise sunset\.maxVersions.*commit the move first/],
  [[{ from: 'v0', to: 'current', workflowTypes: [] }], /stops before it moves any workflow, so commit the move first/],
])('a full cap says that a move must be committed before the build (moves: %j)', (moves, advice) => {
  const { items } = decide({
    worker: { ...worker, moves, sunset: { maxVersions: 2, headroom: 0 } },
    versions: { v0: drained(DAY, { status: 'Draining', pinned: 1 }), v1: current(DAY) },
    options: { removals: false },
    facts: { moved: known({ runs: [] }) },
  });
  expect(items.find(({ reason }) => reason === 'cap-full').message).toMatch(advice);
});

test('an idle worker reads nothing about causes', () => {
  const { reads } = decide({ worker: { ...worker, pods: pods() }, versions: { v2: current(DAY, { replicas: 1 }) } });
  expect(reads.map(({ type }) => type)).toContain('deployment');
  expect(reads.filter(({ type }) => ['deployments', 'pod-trouble', 'failure'].includes(type))).toEqual([]);
});
