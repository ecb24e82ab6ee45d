import { gunzipSync } from 'node:zlib';
import { describe, expect, test } from 'vitest';
import { progressive, useOperators } from '../commands/ops/operator.js';
import { noCluster } from '../support/cluster.js';
import { waitUntil } from '../support/wait.js';
import { startWorker } from '../support/worker.js';

describe.skipIf(noCluster())('the figures of a rollout', () => {
  const operator = useOperators();

  test('are in the history where they decide, and in the status from one Job to the next', async (context) => {
    const { kube, ns, name, deployment, intent, json, commit, routing } = await operator(context);
    const workers = await Promise.all([
      startWorker(ns, { deployment, buildId: 'v1' }),
      startWorker(ns, { deployment, buildId: 'v2', env: { FAULT: 'workflow' } }),
    ]);
    context.onTestFinished(() => Promise.all(workers.map((worker) => worker.stop())));
    await ns.setCurrent(deployment, 'v1');
    const { rollout } = progressive({ rampPercentage: 50, pauseDuration: '0s' });
    await commit({ orders: { buildId: 'v2', rollout: { ...rollout, analysis: {} } } });
    const sync = () => json('apply', ...intent, '--phase', 'sync');
    await sync();
    const order = () =>
      ns.client.workflow.execute('pinnedOrder', { workflowId: crypto.randomUUID(), taskQueue: deployment });
    await Promise.allSettled(Array.from({ length: 40 }, order));
    await waitUntil('the rejection', () => sync().then(async () => (await routing()).ramping === undefined));
    await sync();

    const { entries } = await json('history', name);
    const decided = entries.filter(({ analysis }) => analysis);
    expect(decided.map(({ action, type }) => action ?? type)).toEqual(['clear-ramp', 'rejection']);
    const { analysis } = decided[1];
    expect(analysis).toMatchObject({ buildId: 'v2', baseline: 'v1', percentage: 50, current: { failedWorkflows: 0 } });
    expect(analysis.candidate.failedWorkflows).toBeGreaterThan(4);

    const { binaryData } = await kube.get('ConfigMap', 'shop-temporal-status');
    const { series } = JSON.parse(gunzipSync(Buffer.from(binaryData['series.json.gz'], 'base64')).toString());
    expect(series).toMatchObject([{ worker: 'orders', buildId: 'v2', baseline: 'v1' }]);
    expect([series[0].points[0], series[0].points.at(-1)]).toMatchObject([
      { percentage: 50, verdict: 'inconclusive', candidate: { runs: 0 } },
      { verdict: 'rejected', candidate: analysis.candidate, current: analysis.current },
    ]);
    expect((await json('status', name)).series).toEqual(series);
  });
});
