import pLimit from 'p-limit';
import { type TestNamespace, type TestTemporal, waitUntil } from '../test/support/temporal.js';
import { deploymentOf } from './server.js';

const VERSIONED = 2;
const POLLS_AT_ONCE = 40;
const SIDE_BY_SIDE = 20;
/** Each describe costs the server as much as a write, so these waits look seldom. */
const PATIENTLY = { interval: 2000, timeout: 600_000 };

/** Makes Inactive versions. A poll registers its version before it waits for a task. */
async function register(ns: TestNamespace, deployments: readonly string[], builds: readonly string[]): Promise<void> {
  const versions = builds.flatMap((buildId) => deployments.map((deploymentName) => ({ deploymentName, buildId })));
  await pLimit(POLLS_AT_ONCE).map(versions, ({ deploymentName, buildId }) =>
    waitUntil(
      `${deploymentName}:${buildId} to register`,
      async () => {
        const request = {
          namespace: ns.name,
          identity: buildId,
          taskQueue: { name: deploymentName, kind: 1 },
          deploymentOptions: { deploymentName, buildId, workerVersioningMode: VERSIONED },
        };
        await ns.client.withDeadline(Date.now() + 70_000, () => ns.service.pollWorkflowTaskQueue(request));
        return (await ns.describeVersion(deploymentName, buildId))?.versionTaskQueues.length;
      },
      PATIENTLY,
    ),
  );
}

/**
 * A namespace in which each deployment has had each of `served` as its Current, so that all but the last are Drained.
 * Nothing polls any of them.
 */
export async function seed(
  temporal: TestTemporal,
  keys: readonly string[],
  served: readonly string[],
  inactive: readonly string[] = [],
): Promise<TestNamespace> {
  const ns = await temporal.namespace();
  const deployments = keys.map(deploymentOf);
  const each = (run: (name: string) => Promise<unknown>) => pLimit(SIDE_BY_SIDE).map(deployments, run);
  await register(ns, deployments, [...served, ...inactive]);
  await each(async (deploymentName) => {
    for (const buildId of served) {
      const request = { namespace: ns.name, deploymentName, buildId, identity: 'bench', ignoreMissingTaskQueues: true };
      await waitUntil(
        `${buildId} to be Current`,
        () => ns.service.setWorkerDeploymentCurrentVersion(request),
        PATIENTLY,
      );
    }
  });
  await each(async (name) => {
    const request = { namespace: ns.name, taskQueue: { name }, taskQueueType: 1 };
    const unpolled = async () => (await ns.service.describeTaskQueue(request)).pollers.length === 0;
    await waitUntil(`${name} to lose its pollers`, unpolled, PATIENTLY);
    const drained = async () =>
      Object.values(await ns.versions(name)).filter((status) => status === 'Drained').length === served.length - 1;
    await waitUntil(`${name} to drain`, drained, PATIENTLY);
  });
  return ns;
}
