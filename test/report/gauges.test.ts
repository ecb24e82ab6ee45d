import { expect, onTestFinished, test } from 'vitest';
import { amendMetrics, pushMetrics } from '../../src/report/metrics.js';
import { startGateway } from '../support/pushgateway.js';
import { item, report, worker } from './fixtures.js';

test('gives an analysis’ figures, and a command that ends it leaves none of them standing', async () => {
  const { url, series } = await startGateway(onTestFinished);
  const analysis = {
    verdict: 'rejected',
    candidate: {
      runs: 30,
      failedWorkflows: 9,
      failingTasks: 2,
      failingActivities: 1,
      finishedRuns: 18,
      metrics: { declines: 0.5 },
    },
    current: { runs: 270, failedWorkflows: 3, failingTasks: 0, failingActivities: 0, medianSeconds: 0.25 },
  };
  const rejected = worker('orders', [item('rejected', 'It failed.')], { versions: 2, analysis });
  const before = report({ outcome: 'failed', health: { status: 'Degraded' }, workers: [rejected] });
  await pushMetrics(url, before);
  expect(series()).toEqual(
    expect.arrayContaining([
      'analysis_verdict{verdict="rejected"} 1',
      'analysis_runs{build="current"} 270',
      'analysis_failures{build="candidate",signal="workflow"} 9',
      'analysis_failures{build="candidate",signal="task"} 2',
      'analysis_failures{build="candidate",signal="activity"} 1',
      'analysis_finished_runs{build="candidate"} 18',
      'analysis_median_seconds{build="current"} 0.25',
      'analysis_metrics{build="candidate",item="declines"} 0.5',
      'worker_failures{reason="rejected"} 1',
    ]),
  );

  const after = report({ health: { status: 'Suspended' }, workers: [worker('orders', [], { versions: 2 })] });
  await amendMetrics(url, before, after);
  expect(series().filter((line) => /^(analysis|worker|health)/.test(line) && !line.endsWith(' 0'))).toEqual([
    'health{status="Suspended"} 1',
  ]);
  expect(series()).toEqual(expect.arrayContaining(['last_pass_success 0', 'failures 1']));
});
