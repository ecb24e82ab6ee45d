import assert from 'node:assert/strict';
import { startCluster } from '../test/support/cluster.js';
import { temporalSync } from '../test/support/package.js';
import { sleep, type TestNamespace } from '../test/support/temporal.js';
import { cliDescribes } from './baselines.js';
import { applyWithoutHooks } from './cluster.js';
import { type Figure, faster, memory } from './figures.js';
import { barePeak, medians, peakOf, product, REPORT_PEAK } from './measure.js';
import { seed } from './seed.js';
import { checkPruned, names, packageFor, REFILL, withServer } from './server.js';

const KEYS = names('w', 100);

const onFleet = (measure: (ns: TestNamespace) => Promise<Figure[]>) => () =>
  withServer(async (temporal) => measure(await seed(temporal, KEYS, ['current'], ['leaked'])));

export const fleetPlan = onFleet(plan);
export const fleetJob = onFleet(job);

async function plan(ns: TestNamespace): Promise<Figure[]> {
  const path = packageFor(ns, KEYS, { sunset: { inactiveDelay: '24h' } });
  const seconds = await medians(5, {
    async ours() {
      await sleep(REFILL);
      const { seconds, stdout } = await product(['plan', path, '-o', 'json']);
      const reasons = JSON.parse(stdout).workers.map(({ items }) => items.map(({ reason }) => reason).sort());
      assert.deepEqual(reasons, Array(KEYS.length).fill(['current', 'inactive-delay']));
      return seconds;
    },
  });
  return [faster('a plan for 100 deployments', seconds.ours, ['CLI describes', await cliDescribes(ns, KEYS)], 8)];
}

/** The sweep's own Pod, under its ServiceAccount, deletes a version in each deployment. */
async function job(ns: TestNamespace): Promise<Figure[]> {
  const cluster = await startCluster();
  try {
    const kube = await cluster.namespace({ name: 'shop', restricted: true });
    const value = { name: 'NODE_OPTIONS', value: REPORT_PEAK.NODE_OPTIONS };
    const jobPatches = [{ op: 'add', path: '/spec/containers/0/env/-', value }];
    const sync = temporalSync(ns, Object.fromEntries(KEYS.map((key) => [key, {}])), { jobPatches });
    await applyWithoutHooks(kube, sync);
    const sweep = await kube.runCronJob('shop-temporal-sweep');
    assert.ok(sweep.succeeded, sweep.logs);
    await checkPruned(ns, KEYS, ['current'], ['leaked']);
    return [memory('peak memory of a Job that prunes 100 deployments', peakOf(sweep), await barePeak(), 150)];
  } finally {
    await cluster.stop();
  }
}
