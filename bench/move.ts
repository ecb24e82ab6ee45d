import { join } from 'node:path';
import pLimit from 'p-limit';
import { root, tempDir } from '../test/support/paths.js';
import { sleep, waitUntil } from '../test/support/temporal.js';
import { spawnWorker } from '../test/support/worker.js';
import { type Figure, memory, within } from './figures.js';
import { barePeak, peakOf, product, REPORT_PEAK, timed } from './measure.js';
import { deploymentOf, names, packageFor, REFILL, withServer } from './server.js';

/** A smaller count makes a quick trial, in which start-up weighs more. */
const RUNS = Number(process.env.BENCH_MOVE_RUNS ?? 1000);
/** So many runs are moved first, unmeasured, so that neither contender warms up the workers for the other. */
const WARM_UP = Math.ceil(RUNS / 10);
/** A query that is handed to a poll as it expires is lost, so polls keep their usual length. */
const USUAL_POLLS = { 'matching.longPollExpirationInterval': undefined, 'matching.PollerHistoryTTL': undefined };

/** Both contenders move the same idle runs, which are put back in between. */
export function move(): Promise<Figure[]> {
  return withServer(async (temporal) => {
    const ns = await temporal.namespace();
    const deployment = deploymentOf('orders');
    const workflowIds = names('run-', RUNS);
    const forEachRun = (use: (workflowId: string) => Promise<unknown>) => pLimit(10).map(workflowIds, use);
    const allOn = (buildId: string) => {
      const query = `TemporalWorkerDeploymentVersion = '${deployment}:${buildId}'`;
      const isDone = async () => (await ns.client.workflow.count(query)).count === RUNS;
      return waitUntil(`every run to be on ${buildId}`, isDone, { timeout: 300_000, interval: 1000 });
    };
    const bare = (most: number) => {
      const script = join(root, 'bench', 'bare-move.cjs');
      return timed(process.execPath, [script, ns.address, ns.name, deployment, 'v1', 'v2', `${most}`]);
    };
    async function putBack() {
      await forEachRun((workflowId) =>
        ns.service.updateWorkflowExecutionOptions({
          namespace: ns.name,
          workflowExecution: { workflowId },
          workflowExecutionOptions: {},
          updateMask: { paths: ['versioning_override'] },
        }),
      );
      await allOn('v1');
      await sleep(REFILL);
    }

    const workers = await Promise.all(['v1', 'v2'].map((buildId) => spawnWorker(ns, { deployment, buildId })));
    try {
      await ns.setCurrent(deployment, 'v1');
      await forEachRun((workflowId) => ns.client.workflow.start('pinnedWait', { workflowId, taskQueue: deployment }));
      await allOn('v1');
      await ns.setCurrent(deployment, 'v2');
      await bare(WARM_UP);
      await putBack();

      const theirs = await bare(RUNS);
      await allOn('v2');
      await putBack();
      const path = packageFor(ns, ['orders'], { buildId: 'v2', moves: [{ from: 'v1', to: 'current', perPass: RUNS }] });
      const ours = await product(['apply', path, '--ledger', join(tempDir(), 'ledger.json')], { env: REPORT_PEAK });
      await allOn('v2');
      return [
        within(`moving ${RUNS.toLocaleString('en-US')} runs`, ours.seconds, ['bare gRPC calls', theirs.seconds], 1.5),
        memory('the same, peak memory', peakOf(ours), await barePeak(), 200),
      ];
    } finally {
      await Promise.all(workers.map((worker) => worker.kill('SIGKILL')));
    }
  }, USUAL_POLLS);
}
