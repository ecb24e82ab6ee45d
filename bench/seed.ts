import pLimit from 'p-limit';
import { type TestNamespace, type TestTemporal, waitUntil } from '../test/support/temporal.js';
import { deploymentOf } from './server.js';

const SIDE_BY_SIDE = 20;

/** A namespace in which each deployment has had each build as its Current. All but the last are Drained, and unpolled. */
export async function seed(
  temporal: TestTemporal,
  keys: readonly string[],
  builds: readonly string[],
): Promise<TestNamespace> {
  const ns = await temporal.namespace();
  const deployments = keys.map(deploymentOf);
  await pLimit(SIDE_BY_SIDE).map(deployments, async (deployment) => {
    for (const buildId of builds) {
      await ns.register(deployment, buildId);
      await ns.setCurrent(deployment, buildId);
    }
  });
  await pLimit(SIDE_BY_SIDE).map(deployments, async (deployment) => {
    await waitUntil(
      `${deployment} to drain`,
      async () => {
        const drained = Object.values(await ns.versions(deployment)).filter((status) => status === 'Drained');
        return drained.length === builds.length - 1;
      },
      { interval: 1000 },
    );
    await ns.waitUnpolled(deployment, builds.at(-1));
  });
  return ns;
}
