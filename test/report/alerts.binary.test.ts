import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { parse } from 'yaml';
import { measure } from '../../src/report/metrics.js';
import { run, tempDir } from '../support/cli.js';
import { root } from '../support/paths.js';
import { missing } from '../support/programs.js';
import { item, sample, worker } from './fixtures.js';

const RULES = join(root, 'deploy/alerts.yaml');
const HOURS = 5;

/** A report with one worker, from a pass that ran at the end of the test's series. */
function report(status: string, reason?: string, versions = 1) {
  const cap = { maxVersions: 10, headroom: 2 };
  const workers = [{ ...worker('orders', reason ? [item(reason, 'Why.')] : []), versions, cap }];
  return {
    ...sample,
    namespaces: [],
    notes: [],
    workers,
    health: { status },
    time: new Date(HOURS * 3.6e6).toISOString(),
  };
}

const CASES = [
  [report('Healthy'), []],
  [report('Progressing', 'pausing'), []],
  [report('Progressing', 'baking'), []],
  [report('Progressing', 'analysis-inconclusive'), ['WaitingForPerson']],
  [report('Degraded', 'rejected'), ['BuildRejected']],
  [
    {
      ...report('Degraded'),
      workers: [worker('orders', [item('rejected', 'Why.', { buildId: 'v2' })], { current: 'v2', versions: 2 })],
    },
    ['CurrentRejected', 'BuildRejected'],
  ],
  [report('Degraded', 'target-down'), ['BuildRejected']],
  [report('Degraded', 'group-rejected'), ['BuildRejected']],
  [{ ...report('Degraded', 'rejected'), notes: [item('interrupted', 'Why.')] }, ['Degraded', 'BuildRejected']],
  [report('Degraded', 'current-unpolled'), ['Degraded', 'CurrentNotPolled']],
  [report('Degraded', 'stranded'), ['Degraded', 'WorkStranded']],
  [report('Healthy', 'unreadable'), ['Failing']],
  [report('Healthy', 'pollers-overdue'), ['WaitingForPerson']],
  [report('Suspended', 'awaiting-approval'), ['WaitingForPerson']],
  [report('Healthy', undefined, 8), ['NearVersionCap']],
  [{ ...report('Healthy'), time: new Date(0).toISOString() }, ['SweepsStopped']],
] as const;

/** The real gauges of a report, held for some hours, and the alerts that must then fire, with no others. */
async function ruleTest([given, alerts]: (typeof CASES)[number]) {
  const registry = measure(given);
  registry.setDefaultLabels({ namespace: 'apps', name: 'shop' });
  const lines = [...(await registry.metrics()).matchAll(/^(\w.*) (\S+)$/gm)];
  const expected = alerts.map((alert) => ({ labels: `{alertname="TemporalGitops${alert}"}`, value: 1 }));
  return {
    interval: '4m',
    input_series: lines.map(([, series, value]) => ({ series, values: `${value}+0x${HOURS * 15}` })),
    promql_expr_test: [
      { expr: 'count by (alertname) (ALERTS{alertstate="firing"})', eval_time: `${HOURS}h`, exp_samples: expected },
    ],
  };
}

describe.skipIf(missing('promtool'))('the alert rules', () => {
  test('pass promtool’s check', async () => {
    const { code, stdout, stderr } = await run('promtool', ['check', 'rules', RULES]);
    expect(code, stdout + stderr).toBe(0);
  });

  test('each fire on the metrics of their own kind of report', async () => {
    const tests = await Promise.all(CASES.map(ruleTest));
    const cwd = tempDir({ 'test.yaml': JSON.stringify({ rule_files: [RULES], evaluation_interval: '20m', tests }) });
    const { code, stdout, stderr } = await run('promtool', ['test', 'rules', 'test.yaml'], { cwd });
    expect(code, stdout + stderr).toBe(0);
    const names = parse(readFileSync(RULES, 'utf8')).groups[0].rules.map(({ alert }) => alert);
    expect(new Set(CASES.flatMap(([, alerts]) => alerts.map((one) => `TemporalGitops${one}`)))).toEqual(new Set(names));
  });
});
