import { afterAll, expect, test, vi } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../../../src/core/duration.js';
import { known } from '../../../../src/core/facts.js';
import { analysisReaders } from '../../../../src/kinds/worker/analysis/backend/index.js';
import { analysisSchema } from '../../../../src/kinds/worker/analysis/schema.js';
import { summarySchema } from '../../../../src/kinds/worker/summary.js';
import { measure } from '../../../../src/report/metrics.js';
import { deployment, offline, sync } from '../../../commands/diff/packages.js';
import { report, worker } from '../../../report/fixtures.js';
import { current, decide, figures, inactive, NOW, routing, samples } from '../plan/state.js';

// Each mock is the one line that a new check or signal adds to its list.
// Unit tests share their modules, and the schemas are built from these lists when they load.
vi.hoisted(() => vi.resetModules());
afterAll(() => void vi.resetModules());
vi.mock('../../../../src/kinds/worker/rollout/checks/index.js', async (original) => ({
  CHECKS: [(await import('./weekday.js')).weekday, ...(await original()).CHECKS],
}));
vi.mock('../../../../src/kinds/worker/analysis/signals/index.js', async (original) => ({
  SIGNALS: [...(await original()).SIGNALS, (await import('./slow-runs.js')).slowRuns],
}));

/** As an earlier release stored it, without the toy's field. */
const analysis = analysisSchema.parse({ minSamples: 20, maxFailureIncrease: 5, ignoreWorkflowTypes: [] });
const steps = [{ rampPercentage: 10, pauseDuration: MINUTE }];
const nextDay = (weekday: number) => NOW + ((weekday - new Date(NOW).getUTCDay() + 7) % 7) * DAY;

/** A build whose step is over, and whose runs did not fail. */
function ramping({ buildId = 'v2', slow = known({ candidate: 1, current: 2 }), failed = 0, now = nextDay(1) }) {
  const polled = NOW - now;
  return decide({
    worker: { buildId, routing: routing({ strategy: 'Progressive', steps, analysis }) },
    versions: { v1: current(DAY, { polled }), [buildId]: inactive(2 * HOUR, { polled }) },
    ramp: { buildId, percentage: 10 },
    rampAge: HOUR,
    facts: {
      samples: known(samples({ started: { candidate: figures(50, failed), current: figures(450) } })),
      'slow-runs': slow,
    },
    now,
  });
}

test.each([
  ['both pass', {}, 'promote', 'v2 becomes Current'],
  ['the check waits', { now: nextDay(6) }, 'pausing', 'v2 waits for Monday.'],
  ['the check rejects', { buildId: 'v2-dirty' }, 'rejected', 'it was not built from a commit'],
  ['the signal has words', {}, 'analysis', '50 runs on v2, none failing, 1 slow; 450 runs on v1, none failing, 2 slow'],
  ['the signal rejects', { slow: known({ candidate: 9, current: 2 }) }, 'rejected', 'at 10% it was slow too often'],
  ['the signal cannot be read', { slow: { state: 'failed', error: 'down' } }, 'rollout-unreadable', 'down'],
])('%s', (_, given, reason, words) => {
  const { items, lines } = ramping(given);
  expect(items.find((item) => item.reason === reason)?.message).toContain(words);
  expect(lines.includes('v2 promote set-current')).toBe(reason === 'promote' || reason === 'analysis');
});

test('a source that cannot be read does not hide the rejection that another gives', () => {
  const { items } = ramping({ slow: { state: 'failed', error: 'down' }, failed: 50 });
  expect(items.find(({ reason }) => reason === 'rejected')?.message).toContain('it failed more often');
});

test('the backend answers the read that the plan lists', async () => {
  const read = ramping({}).reads.find(({ type }) => type === 'slow-runs');
  const workflowService = {
    countWorkflowExecutions: async ({ query }) => ({ count: /:v2'.*ExecutionDuration/.test(query) ? 7 : 0 }),
  };
  const readers = analysisReaders({ temporal: { call: (_, send) => send({ workflowService }) } } as never);
  expect(await readers['slow-runs'](read)).toEqual({ candidate: 7, current: 0 });
});

test('the report, its schema and the metrics have the figures', async () => {
  const { analysis } = summarySchema.parse(ramping({}).subjects[0].summary);
  expect(analysis.candidate).toMatchObject({ runs: 50, slowRuns: 1 });
  const metrics = await measure(report({ workers: [worker('orders', [], { versions: 2, analysis })] })).metrics();
  expect(metrics).toMatch(/analysis_slow_runs\{.*build="current".*\} 2/);
});

test('Git takes the setting, and a diff says when it is weakened', async () => {
  const inGit = (analysis) => {
    const rollout = { strategy: 'Progressive', steps: [{ rampPercentage: 10, pauseDuration: '1m' }], analysis };
    const orders = { temporalNamespace: 'shop', rollout };
    return [sync({ workers: { orders } }), deployment('orders', 'orders:v1', { worker: 'orders' })];
  };
  const { effects } = await offline(inGit({}), inGit({ maxSlowRuns: 9 }));
  expect(effects.flatMap(({ guard }) => guard ?? [])).toMatchObject([
    { field: 'rollout.analysis.maxSlowRuns', before: '3', after: '9' },
  ]);
});
