import { expect, test } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../../../src/core/duration.js';
import { toReport } from '../../../../src/engine/plan/outcome.js';
import { ago, current, decide, drained, figures, inactive, NOW, routing, samples } from './state.js';

const step = (rampPercentage: number, approval?: true) => ({ rampPercentage, pauseDuration: HOUR, approval });
const analysis = { minSamples: 20, maxFailureIncrease: 5, inconclusive: 'wait', ignoreWorkflowTypes: [] };
const plain = { steps: [step(10), step(50)] };
const analysed = { ...plain, analysis };
const approval = { steps: [step(10, true), step(50)] };

const seen = (runs: number, failed = 0) => ({
  samples: {
    state: 'known',
    value: samples({ started: { candidate: figures(runs, failed), current: figures(9 * runs) } }),
  },
});
const [GOOD, BAD, NONE] = [seen(50), seen(50, 50), seen(0)];
const DOWN = { samples: { state: 'failed', error: 'down' } };
const attempt = { buildId: 'v2', attempt: 1 };
const steered = (fields) => ({ steering: { ...attempt, ...fields } });
const passed = (percentage: number, more = {}) => ({ passed: { ...attempt, percentage, ...more } });

function at(percentage: number, rampAge: number, rollout, facts = {}, entry = {}) {
  return {
    worker: { buildId: 'v2', routing: routing({ strategy: 'Progressive', ...rollout }) },
    versions: { v1: current(DAY), v2: inactive(2 * HOUR, { polled: 0 }) },
    ramp: percentage > 0 ? { buildId: 'v2', percentage } : undefined,
    rampAge,
    facts,
    entry: { passed: undefined, rejected: undefined, ...entry },
  };
}

const failedGate = { workflow: { state: 'known', value: { status: 'failed', startedAt: ago(0) } } };
const gate = { workflowType: 'Smoke' };

test.each([
  ['a good build in its pause', at(10, MINUTE, analysed, GOOD), 'pausing', 'Progressing'],
  ['a good build after its pause', at(10, HOUR, analysed, GOOD), 'ramp set-ramp 50', 'Progressing'],
  ['a bad build in its pause', at(10, MINUTE, analysed, BAD), 'clear-ramp clear-ramp', 'Degraded'],
  ['no traffic', at(10, HOUR, analysed, NONE), 'analysis-inconclusive', 'Progressing'],
  [
    'no traffic, and proceed',
    at(10, HOUR, { ...plain, analysis: { ...analysis, inconclusive: 'proceed' } }, NONE),
    'ramp set-ramp 50',
    'Progressing',
  ],
  [
    'no answer, and proceed',
    at(10, HOUR, { ...plain, analysis: { ...analysis, inconclusive: 'proceed' } }, DOWN),
    'rollout-unreadable',
    'Degraded',
  ],
  ['the last step, after the first', at(50, HOUR, analysed, GOOD, passed(10)), 'promote set-current', 'Progressing'],
  ['a ramp set by hand past an analysis', at(50, HOUR, analysed, GOOD), 'lower-ramp set-ramp 10', 'Progressing'],
  ['a ramp set by hand past an approval', at(30, HOUR, approval), 'lower-ramp set-ramp 10', 'Progressing'],
  [
    'the record of another attempt',
    at(50, HOUR, analysed, GOOD, passed(10, { attempt: 2 })),
    'lower-ramp set-ramp 10',
    'Progressing',
  ],
  [
    'the record of another build',
    at(50, HOUR, analysed, GOOD, passed(10, { buildId: 'v0' })),
    'lower-ramp set-ramp 10',
    'Progressing',
  ],
  ['a step that Git has lowered', at(50, MINUTE, { steps: [step(5)] }), 'lower-ramp set-ramp 5', 'Progressing'],
  ['an approval step in its pause', at(10, MINUTE, approval), 'pausing', 'Progressing'],
  ['an approval step after its pause', at(10, HOUR, approval), 'awaiting-approval', 'Suspended'],
  ['approved in Git', at(10, HOUR, { ...approval, approved: 'v2' }), 'ramp set-ramp 50', 'Progressing'],
  ['approved in Git, in its pause', at(10, MINUTE, { ...approval, approved: 'v2' }), 'pausing', 'Progressing'],
  ['another build approved', at(10, HOUR, { ...approval, approved: 'v1' }), 'awaiting-approval', 'Suspended'],
  ['promoted in a pause', at(10, MINUTE, approval, {}, steered({ promoted: 10 })), 'ramp set-ramp 50', 'Progressing'],
  [
    'promoted past no traffic',
    at(10, HOUR, analysed, NONE, steered({ promoted: 10 })),
    'ramp set-ramp 50',
    'Progressing',
  ],
  [
    'promoted past no answer',
    at(10, HOUR, analysed, DOWN, steered({ promoted: 10 })),
    'ramp set-ramp 50',
    'Progressing',
  ],
  ['promoted one step before', at(50, MINUTE, approval, {}, steered({ promoted: 10 })), 'pausing', 'Progressing'],
  ['promoted, but bad', at(10, MINUTE, analysed, BAD, steered({ promoted: 10 })), 'clear-ramp clear-ramp', 'Degraded'],
  ['promoted in full', at(10, MINUTE, approval, {}, steered({ full: true })), 'promote set-current', 'Progressing'],
  [
    'promoted in full before its gate',
    at(0, 0, { ...plain, gate }, {}, steered({ full: true })),
    'start-probe start-workflow',
    'Progressing',
  ],
  [
    'promoted in full past a failed gate',
    at(0, 0, { ...plain, gate }, failedGate, steered({ full: true })),
    'rejected',
    'Degraded',
  ],
  ['paused', at(10, HOUR, plain, {}, steered({ pausedBy: 'ann' })), 'paused', 'Suspended'],
  ['paused before its first step', at(0, 0, plain, {}, steered({ pausedBy: 'ann' })), 'paused', 'Suspended'],
  ['paused, and bad', at(10, HOUR, analysed, BAD, steered({ pausedBy: 'ann' })), 'clear-ramp clear-ramp', 'Degraded'],
  [
    'paused in another attempt',
    at(10, HOUR, plain, {}, steered({ pausedBy: 'ann', attempt: 2 })),
    'ramp set-ramp 50',
    'Progressing',
  ],
])('%s', (_, state, line, health) => {
  const result = decide(state);
  expect([result.lines[0], healthOf(result).status]).toEqual([`v2 ${line}`, health]);
});

function healthOf(result, dryRun = false) {
  return toReport({ name: 'shop', dryRun }, result, { phase: 'sweep', now: NOW, connections: [], actions: [] }).health;
}

test('the record of a step is stored with the write that leaves it', () => {
  expect(decide(at(10, HOUR, analysed, GOOD)).subjects[0].edits[0].entry.passed).toMatchObject(passed(10).passed);
  expect(decide(at(10, MINUTE, analysed, GOOD)).subjects[0].edits[0].entry.passed).toBeUndefined();
});

test.each(['wait', 'proceed'])(
  'what counts against a build holds it with %s, and nothing advises promote',
  (inconclusive) => {
    const hung = { samples: { state: 'known', value: { ...GOOD.samples.value, stuckTypes: ['Refund'] } } };
    for (const facts of [hung, seen(1, 1)]) {
      const result = decide(at(10, HOUR, { ...approval, analysis: { ...analysis, inconclusive } }, facts));
      expect(result.lines[0]).toBe('v2 analysis-unfavourable');
      expect(JSON.stringify([result.items, healthOf(result)])).not.toContain('promote');
    }
  },
);

test.each([
  ['a first step', [step(100)], {}],
  ['a later step', [step(50), step(100)], passed(50)],
])('%s at 100% is judged against the time before, also with proceed', (_, steps, entry) => {
  const rollout = { steps, analysis: { ...analysis, inconclusive: 'proceed' } };
  const { lines, reads } = decide(at(100, HOUR, rollout, seen(500, 500), entry));
  expect(lines[0]).toBe('v2 clear-ramp clear-ramp');
  expect(reads.find(({ type }) => type === 'samples')).toMatchObject({
    since: ago(HOUR),
    before: { since: ago(2 * HOUR), until: ago(HOUR) },
  });
});

test('a rejection gives both builds’ figures', () => {
  expect(healthOf(decide(at(10, MINUTE, analysed, BAD))).message).toMatch(
    /50 runs on v2, 50 failed.*450 runs on v1, none failing/,
  );
});

test('an abort clears the ramp of a build whose replicas Git sets to 0', () => {
  const state = at(10, MINUTE, plain, {}, { rejected: [{ ...attempt, why: 'ann aborted it' }] });
  const pods = { deployments: [{ source: 'orders', replicas: 0 }], migrate: false };
  expect(decide({ ...state, worker: { ...state.worker, pods } }).lines[0]).toBe('v2 clear-ramp clear-ramp');
});

test('a revert waits for no pause, approval or analysis', () => {
  const worker = {
    buildId: 'v1',
    routing: routing({ strategy: 'Progressive', ...approval, analysis }, { strategy: 'SameAsRollout' }),
  };
  const versions = { v1: drained(HOUR, { polled: 0 }), v2: current(HOUR) };
  const entry = { rollback: 'v1', ...steered({ pausedBy: 'ann' }) };
  const state = { worker, versions, entry, facts: BAD, ramp: { buildId: 'v1', percentage: 10 }, rampAge: HOUR };
  expect(decide(state).lines[0]).toBe('v1 rollback set-ramp 50');
});

test.each([
  ['old versions that drain', { v0: drained(0, { status: 'Draining' }), v1: current() }, {}, 'Healthy'],
  ['an idle Current with no pollers', { v1: current(HOUR, { polled: undefined }) }, {}, 'Healthy'],
  [
    'work that waits for a Current with no pollers',
    { v1: current(HOUR, { polled: undefined, backlog: 3 }) },
    {},
    'Degraded',
  ],
  [
    'cleanup that cannot be read',
    { v0: drained(9 * DAY), v1: current() },
    { facts: { pinned: DOWN.samples } },
    'Healthy',
  ],
  ['a deployment that cannot be read', {}, { facts: { deployment: DOWN.samples } }, 'Degraded'],
  [
    'an emergency hold',
    { v0: current(), v1: inactive(0) },
    { manager: 'temporal-gitops-emergency?buildId=v0' },
    'Suspended',
  ],
  ['another manager', { v0: current(), v1: inactive(0) }, { manager: 'other' }, 'Degraded'],
])('health with %s', (_, versions, state, status) => {
  expect(healthOf(decide({ worker: { buildId: 'v1', routing: routing() }, versions, ...state })).status).toBe(status);
});

test('a dry run that holds a rollout back is Suspended', () => {
  expect(healthOf(decide(at(0, 0, plain)), true)).toMatchObject({
    status: 'Suspended',
    message: expect.stringContaining('dryRun'),
  });
});

test('a follower is Progressing until its build is Current', () => {
  const versions = { v1: current(), v2: inactive(0, { polled: 0 }) };
  const statusWith = (buildId: string) => healthOf(decide({ worker: { buildId, follower: true }, versions })).status;
  expect([statusWith('v2'), statusWith('v1')]).toEqual(['Progressing', 'Healthy']);
});
