// No sweep runs in these trials. After the sync, only the watcher can move the traffic.
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { afterAll, beforeAll, describe, type TestContext, test } from 'vitest';
import { cli, tempDir } from '../../../support/cli.js';
import { joinCluster, noCluster, type TestCluster } from '../../../support/cluster.js';
import { Shop } from '../../../support/shop.js';
import { waitUntil } from '../../../support/wait.js';
import { analysed, trialServer, type Variant, variants } from './trial.js';

const temporal = await trialServer();

describe.skipIf(noCluster()).concurrent('between sweeps', () => {
  let cluster: TestCluster;
  beforeAll(async () => {
    cluster = await joinCluster();
  });
  afterAll(() => cluster.stop());

  /** v1 is Current, under a stream of orders. */
  async function open({ onTestFinished }: TestContext, { sdk, workflowType }: Variant, pause: string) {
    const shop = await Shop.open(cluster, await temporal.namespace(), { sdk, rollout: analysed(pause) });
    onTestFinished(() => shop.close());
    shop.startOrders({ workflowType });
    return shop;
  }

  /** The health, once it has this status. */
  function health({ kube }: Shop, status: string) {
    return waitUntil(`the package to be ${status}`, async () => {
      const { annotations } = (await kube.get('ConfigMap', 'shop-temporal-status')).metadata;
      return annotations['temporal-gitops.dev/health'] === status && annotations['temporal-gitops.dev/health-message'];
    });
  }

  test.for(variants())('a build that fails everything is rejected: $sdk, $workflowType', async (variant, context) => {
    const { expect } = context;
    const shop = await open(context, variant, '1h');
    // On a busy machine the watcher may reject it before the sync hook has ended.
    await shop.deploy('v2', { FAULT: 'workflow' }).catch((error) => expect(error.message).toContain('is rejected'));
    expect(await shop.rampEnded()).toBe('v1');
    expect(await health(shop, 'Degraded')).toMatch(/v2-\w+ is rejected/);
  });

  test.for(variants())(
    'a build whose pods crash-loop loses its ramp: $sdk, $workflowType',
    async (variant, context) => {
      const { expect } = context;
      const shop = await open(context, variant, '1h');
      const CRASH_FILE = join(tempDir(), 'crash');
      await shop.deploy('v2', { CRASH_FILE });
      await shop.served('v2');
      writeFileSync(CRASH_FILE, '');
      expect(await shop.rampEnded()).toBe('v1');
      expect(await health(shop, 'Degraded')).toMatch(/crash/i);
      const { stdout } = await cli(['status', `${shop.kube.name}/shop`], { env: { KUBECONFIG: shop.kube.kubeconfig } });
      expect(stdout).toMatch(/crash/i);
      expect(stdout).not.toContain('promote');
    },
  );

  test.for(variants())('a good build whose pod is evicted passes: $sdk, $workflowType', async (variant, context) => {
    const { expect } = context;
    const shop = await open(context, variant, '30s');
    await shop.deploy('v2');
    await shop.served('v2');
    const { name } = shop.containersOf('v2')[0].pod.metadata;
    const eviction = { apiVersion: 'policy/v1', kind: 'Eviction', metadata: { name } };
    await cluster.api.request('POST', await cluster.api.path('Pod', shop.kube.name, `${name}/eviction`), eviction);
    expect(await shop.rampEnded()).toBe('v2');
    expect(shop.containersOf('v2')).toHaveLength(2);
    await health(shop, 'Healthy');
  });
});
