import { afterAll, beforeAll, describe, expect, onTestFinished, test } from 'vitest';
import { noCluster, startCluster } from '../../support/cluster.js';
import { TAKE_OVER } from '../../support/package.js';
import { IS_FULL_SIZE } from '../../support/size.js';
import { startTemporal } from '../../support/temporal.js';
import { waitUntil } from '../../support/wait.js';
import { startStream } from '../../support/worker.js';
import { finish, openShop, PATIENT, type Shop } from './shop.js';

const succeeds = { phase: 'Succeeded', message: expect.any(String) };
const ON_THEIR_OWN_BUILDS = ['v1: of v1', 'v2: of v2', 'v3: of v3'];

/** A whole control plane with its own etcd, and the namespace `shop`. */
async function newCluster() {
  const cluster = await startCluster();
  let stopping: Promise<void> | undefined;
  const destroy = () => (stopping ??= cluster.stop());
  onTestFinished(destroy);
  return { cluster, destroy, kube: await cluster.namespace({ name: 'shop' }) };
}

/** Deploys v1, v2 and v3, and leaves a workflow running on each. */
async function threeLiveVersions(shop: Shop, cluster) {
  const { deploy } = shop.application(cluster);
  const runs = [];
  for (const tag of ['v1', 'v2', 'v3']) {
    expect(await deploy(shop.files(tag))).toMatchObject(succeeds);
    runs.push(await shop.startOn(tag));
  }
  return runs;
}

describe.skipIf(noCluster() || !IS_FULL_SIZE)(
  'every pinned workflow completes on its own build',
  { timeout: 900_000 },
  () => {
    let temporal: Awaited<ReturnType<typeof startTemporal>>;
    beforeAll(async () => {
      temporal = await startTemporal();
    });
    afterAll(() => temporal.stop());

    test('after the cluster is lost', async () => {
      const ns = await temporal.namespace();
      const [shop, lost] = [await openShop(ns, 'shop'), await newCluster()];
      const runs = await threeLiveVersions(shop, lost.cluster);
      await lost.destroy();

      const { cluster, kube } = await newCluster();
      const { app, deploy } = shop.application(cluster);
      expect(await deploy({ 'README.md': 'The same package.' })).toMatchObject(succeeds);
      const results = Promise.all(runs.map(finish));
      await runs[2].result();
      expect((await runs[0].describe()).status.name).toBe('RUNNING');

      const { code, stdout, stderr } = await shop.restore(['app']);
      expect([code, stderr, stdout.match(/Restored v\d/g)]).toEqual([0, '', ['Restored v1', 'Restored v2']]);
      expect(await deploy()).toMatchObject(succeeds);
      expect(await results).toEqual(ON_THEIR_OWN_BUILDS);
      expect((await shop.tagged()).v3.status).toBe('Current');
      expect((await kube.runCronJob('shop-temporal-sweep')).succeeded).toBe(true);
      expect(await app.status()).toMatchObject({ sync: 'Synced' });
      expect((await shop.restore(['app'])).stdout).toContain('nothing was written');
    });

    test('after a move to a new cluster, which first runs beside the old one', async () => {
      const ns = await temporal.namespace();
      const [shop, old] = [await openShop(ns, 'shop'), await newCluster()];
      const runs = await threeLiveVersions(shop, old.cluster);
      const routing = await ns.routing(shop.name);
      const stream = startStream(ns, 'orders');

      // The new directory has no history, so the versions come from the old cluster.
      const { cluster, kube } = await newCluster();
      const { deploy } = shop.application(cluster, 'new');
      await shop.commit(shop.files('v3', { path: 'new', worker: { follower: true } }));
      const { stdout } = await shop.restore(['new', '--cluster'], { KUBECONFIG: old.kube.kubeconfig });
      expect(stdout.match(/Restored v\d.* from the cluster/g)).toHaveLength(2);
      expect(await deploy()).toMatchObject(succeeds);
      for (const one of [old.kube, kube, old.kube, kube]) {
        const { succeeded, logs } = await one.runCronJob('shop-temporal-sweep');
        const { annotations } = (await one.get('ConfigMap', 'shop-temporal-status')).metadata;
        expect([succeeded, annotations['temporal-gitops.dev/health']], logs).toEqual([true, 'Healthy']);
        const ready = async () => (await one.list('Deployment')).filter(({ status }) => status.readyReplicas === 1);
        await waitUntil('three versions to run', async () => (await ready()).length === 3, PATIENT);
      }
      await stream.finish();

      await old.destroy();
      expect(await deploy(shop.files('v3', { path: 'new', worker: TAKE_OVER }))).toMatchObject(succeeds);
      expect(await ns.routing(shop.name)).toEqual(routing);
      expect(await Promise.all(runs.map(finish))).toEqual(ON_THEIR_OWN_BUILDS);
      expect(await deploy(shop.files('v4', { path: 'new' }))).toMatchObject(succeeds);
      expect((await shop.tagged()).v4.status).toBe('Current');
    });
  },
);
