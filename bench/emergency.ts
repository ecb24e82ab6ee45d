import assert from 'node:assert/strict';
import { spawnCli } from '../test/support/cli.js';
import { startCluster } from '../test/support/cluster.js';
import { temporalSync } from '../test/support/package.js';
import { sleep, waitUntil } from '../test/support/wait.js';
import { applyWithoutHooks } from './cluster.js';
import { type Figure, longerBy } from './figures.js';
import { median, product } from './measure.js';
import { seed } from './seed.js';
import { checkPruned, deploymentOf, names, REFILL, withServer } from './server.js';

const ROUNDS = 3;
const [KEYS, LEAKED] = [names('w', 20), names('v', 10)];
const INTENT = ['--intent', 'shop/shop'];
const deployment = deploymentOf('orders');

/** Times `rollback` on an idle package, and then while a sweep that began with 200 deletes to make is under way. */
export function emergency(): Promise<Figure[]> {
  return withServer(async (temporal) => {
    const ns = await seed(temporal, KEYS, ['current'], LEAKED);
    const cluster = await startCluster();
    try {
      const kube = await cluster.namespace({ name: 'shop' });
      const env = { KUBECONFIG: kube.kubeconfig };
      for (const build of ['v1', 'v2']) await ns.poll(deployment, build);
      await ns.setCurrent(deployment, 'v1');
      const orders = { buildId: 'v2', sunset: { deleteDelay: '24h' } };
      await applyWithoutHooks(kube, temporalSync(ns, { orders, ...Object.fromEntries(KEYS.map((key) => [key, {}])) }));

      /** From the start of the process until it logs that Temporal has made v1 Current. */
      async function rollBack(): Promise<number> {
        const start = performance.now();
        const command = spawnCli(['rollback', 'orders', ...INTENT], { env });
        await waitUntil('traffic to move', () => command.output.stderr.includes('"set-current"'), { interval: 10 });
        const seconds = (performance.now() - start) / 1000;
        assert.deepEqual([(await command.done).code, (await ns.routing(deployment)).current], [0, 'v1']);
        return seconds;
      }

      async function goForward(): Promise<void> {
        await ns.setManager(deployment);
        await ns.setCurrent(deployment, 'v2');
        await sleep(REFILL);
      }

      const [idle, busy] = [[], []];
      for (let round = 0; round < ROUNDS; round++) {
        await goForward();
        idle.push(await rollBack());
      }
      // Each sweep is stopped after its round, so the next still has most of the deletes to make.
      for (let round = 0; round < ROUNDS; round++) {
        await goForward();
        const sweep = spawnCli(['apply', ...INTENT], { env });
        await waitUntil('the deletes to begin', () => sweep.output.stderr.includes('"delete-version"'), {
          interval: 10,
        });
        busy.push(await rollBack());
        assert.equal(sweep.child.exitCode, null, 'The sweep ended before the rollback did.');
        await sweep.kill();
      }
      await goForward();
      await product(['apply', ...INTENT], { env });
      await checkPruned(ns, KEYS, ['current'], LEAKED);
      return [
        longerBy('`rollback` while a sweep prunes 200 versions', median(busy), ['on an idle package', median(idle)], 2),
      ];
    } finally {
      await cluster.stop();
    }
  });
}
