import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../../../src/core/duration.js';
import { known } from '../../../../src/core/facts.js';
import { ago, current, decide, drained, inactive, pods, routing } from './state.js';

const check = { workflowId: 'temporal-gitops:shop/orders:v2:check-10:attempt-1:orders', buildId: 'v2' };
const facts = { probes: known([check]), workflow: known({ status: 'running', startedAt: ago(MINUTE) }) };
const worker = { buildId: 'v1', routing: routing(), pods: pods() };
const v1 = current(DAY, { replicas: 1 });
const ramped = drained(MINUTE, { status: 'Draining', drainedAt: undefined, lastCurrentAt: undefined, replicas: 1 });
const ofV2 = (state: object) => decide({ worker, ...state }).items.filter(({ buildId }) => buildId === 'v2');

test.each([
  ['Inactive', {}],
  ['Draining', {}],
  ['Drained', { drainedAt: ago(MINUTE) }],
])('a build that only ran its gate loses its pods at once, when Temporal calls it %s', (status, more) => {
  const v2 = inactive(HOUR, { status, isUnrouted: true, replicas: 1, ...more });
  expect(ofV2({ versions: { v1, v2 } })).toMatchObject([{ reason: 'scale-down' }]);
  expect(ofV2({ versions: { v1, v2: { ...v2, pinned: 1 } } })).toMatchObject([{ reason: 'pinned-work' }]);
});

test('a check that still runs is ended once Git has left its build, and is not counted as work to move', () => {
  const items = (pinned: number) => ofV2({ versions: { v1, v2: { ...ramped, pinned } }, facts });
  expect(items(1)).toMatchObject([
    { reason: 'end-probe', action: { workflowId: check.workflowId } },
    { reason: 'draining', pinnedWorkflows: 0, message: expect.not.stringContaining('move') },
  ]);
  expect(items(3)[1].message).toMatch(/2 running workflows are pinned.*To move them/);
});

test.each([
  ['Git still names its build', { worker: { ...worker, buildId: 'v2' } }],
  ['another manager holds the worker', { manager: 'them' }],
  ['the worker is a follower', { worker: { ...worker, follower: true } }],
  ['the Job is of another commit', { options: { removals: false } }],
  ['the list is behind', { facts: { ...facts, workflow: known({ status: 'completed', startedAt: 0 }) } }],
])('a check is left alone if %s', (_, state) => {
  const items = ofV2({ versions: { v1, v2: { ...ramped, pinned: 1 } }, facts, ...state });
  expect(items.map(({ reason }) => reason)).not.toContain('end-probe');
});
