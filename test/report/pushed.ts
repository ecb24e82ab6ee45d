// Reports as the planner makes them, and their metrics as Prometheus has them once it has scraped a Pushgateway.
import { once } from 'node:events';
import { createServer } from 'node:http';
import { text } from 'node:stream/consumers';
import { expect } from 'vitest';
import { DAY, HOUR, MINUTE } from '../../src/core/duration.js';
import { toReport } from '../../src/engine/plan/outcome.js';
import { pushMetrics } from '../../src/report/metrics.js';
import { current, decide, drained, inactive, routing } from '../kinds/worker/plan/state.js';
import { run, tempDir } from '../support/cli.js';

/** The series start in 1970, and are looked at this many hours later. */
export const HOURS = 5;

function reportOf(plan, { name = 'shop', age = 0, actions = [] } = {}) {
  const pass = { phase: 'sweep', now: HOURS * HOUR - age, connections: [], actions };
  return toReport({ name, namespace: 'apps', dryRun: false }, plan, pass);
}

/** The report of a worker in a state, as `decide` takes it. */
export const planned = (state, pass = {}) => reportOf(decide(state), pass);

/** The report of one item, for a reason whose own tests show when it is given. */
export function reported(type: string, reason: string, { health, ...pass } = {}) {
  const summary = {
    key: 'orders',
    name: 'nightly',
    server: 'temporal.test:7233',
    temporalNamespace: 'shop',
    deploymentName: 'shop/orders',
  };
  return reportOf({ subjects: [{ type, summary, items: [{ reason, message: 'Why.', health }] }], notes: [] }, pass);
}

export const KILLED = { polled: 2 * MINUTE, backlog: 40, backlogAge: 2 * MINUTE };
export const REJECTED = { notes: [{ kind: 'rejection', buildId: 'v2', attempt: 1, why: 'it was bad' }] };
export const RAMP = { ramp: { buildId: 'v2', percentage: 25 }, rampAge: MINUTE };

/** Git asks for v2, and v1 is Current. */
export function rollout({ v1 = {}, v2 = {}, step = {}, policy = {}, ...more } = {}) {
  const steps = [{ rampPercentage: 25, pauseDuration: HOUR, ...step }];
  return {
    worker: { buildId: 'v2', routing: routing({ strategy: 'Progressive', steps, ...policy }) },
    versions: { v1: current(DAY, v1), v2: inactive(2 * HOUR, { polled: 0, ...v2 }) },
    ...more,
  };
}

/** v2 has replaced v1, which still has workflows. */
export function settled({ v1 = {}, v2 = {}, sunset = {}, policy = {} } = {}) {
  return {
    worker: { buildId: 'v2', routing: routing(policy), sunset },
    versions: {
      v1: drained(HOUR, { status: 'Draining', drainedAt: undefined, pinned: 12, polled: 0, ...v1 }, DAY),
      v2: current(HOUR, v2),
    },
  };
}

/** Pushes the reports. Each series gets the labels in the path of its push, and keeps its value for `HOURS`. */
export async function scraped(reports) {
  const series = [];
  const server = createServer(async (request, response) => {
    const path = request.url.replace('/metrics', '');
    const group = [...path.matchAll(/\/([^/]+)\/([^/]+)/g)].map(([, label, value]) => `${label}="${value}"`);
    for (const [, name, own, value] of (await text(request)).matchAll(/^(\w+)(?:\{(.*)\})? (\S+)$/gm))
      series.push({ series: `${name}{${[...group, own].filter(Boolean)}}`, values: `${value}+0x${HOURS * 15}` });
    response.end();
  });
  await once(server.listen(0, '127.0.0.1'), 'listening');
  try {
    for (const report of reports) await pushMetrics(`http://127.0.0.1:${server.address().port}`, report);
  } finally {
    server.close().closeAllConnections();
  }
  return { interval: '4m', input_series: series };
}

/** For `promql_expr_test`. `samples` has the value of each series that the query must give, by its labels. */
export function gives(expr: string, samples: Record<string, number>, at = `${HOURS}h`) {
  return { expr, eval_time: at, exp_samples: Object.entries(samples).map(([labels, value]) => ({ labels, value })) };
}

export async function expectPromtoolToPass(file: object) {
  const cwd = tempDir({ 'test.yaml': JSON.stringify(file) });
  const { code, stdout, stderr } = await run('promtool', ['test', 'rules', 'test.yaml'], { cwd });
  expect(code, stdout + stderr).toBe(0);
}
