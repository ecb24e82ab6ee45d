import { afterAll, beforeAll, describe, expect, test } from 'vitest';
import { cli } from '../../support/cli.js';
import { joinCluster, noCluster } from '../../support/cluster.js';
import { startTemporal } from '../../support/temporal.js';
import { waitUntil } from '../../support/wait.js';
import { finish, openShop, PATIENT } from './shop.js';

describe.skipIf(noCluster())('a hotfix to an old version', { timeout: 600_000 }, () => {
  let [cluster, temporal] = [];
  beforeAll(async () => {
    [cluster, temporal] = await Promise.all([joinCluster(), startTemporal()]);
  });
  afterAll(() => Promise.all([cluster.stop(), temporal.stop()]));

  test('reaches its runs, moves no traffic, survives self-heal, and is cleaned up after its file', async () => {
    const [kube, ns] = await Promise.all([cluster.namespace(), temporal.namespace()]);
    const shop = await openShop(ns, kube.name);
    const { app, deploy } = shop.application(cluster);
    const succeeds = { phase: 'Succeeded' };
    expect(await deploy(shop.files('v1', { spec: { replicas: 2 } }))).toMatchObject(succeeds);
    const run = await shop.startOn('v1');
    expect(await deploy(shop.files('v2'))).toMatchObject(succeeds);
    const [{ v1 }, routing] = [await shop.tagged(), await ns.routing(shop.name)];
    const ofV1 = { 'temporal.io/build-id': v1.id };
    const live = async () => (await kube.list('Deployment', ofV1))[0];
    const { uid, name } = (await live()).metadata;

    // The cluster's copy has what was once changed by hand.
    await kube.patch('Deployment', name, { spec: { minReadySeconds: 1 } });
    const restored = await shop.restore(['app', '--build', 'v1', '--cluster'], { KUBECONFIG: kube.kubeconfig });
    expect(restored).toMatchObject({ code: 0, stdout: expect.stringContaining('from the cluster') });
    const file = `app/orders-${v1.id}.yaml`;
    expect(shop.read(file)).toContain('minReadySeconds: 1');
    expect(shop.read(file)).not.toMatch(/uid|resourceVersion|managedFields|tracking-id|last-applied|status:/);
    const hotfix = shop.read(file).replace('worker:v1', 'worker:v1-fix').replace('of v1', 'of the hotfix');
    const hooked = await deploy({ [file]: hotfix });
    expect(hooked).toMatchObject(succeeds);
    // The apply left it at its size, so the sync hook had nothing to put back.
    expect(hooked.hooks['shop-temporal-sync'].logs).not.toContain('restored-size');
    expect((await live()).spec.replicas).toBe(2);
    const diff = await cli(['diff', 'HEAD~1', 'HEAD', '--path', 'app'], { cwd: shop.cwd });
    expect(diff.stdout).toContain(`changes the code under the 1 running workflow of ${v1.id}`);

    const imageOf = ({ spec }) => spec.containers[0].image;
    await kube.kubectl(['set', 'image', `deployment/${name}`, 'worker=pause']);
    expect(imageOf((await live()).spec.template)).toBe('pause');
    expect(await app.selfHeal()).toMatchObject({ ...succeeds, applied: [`Deployment/${name}`] });
    const running = () => kube.runs(ofV1).filter(({ child }) => child.exitCode === null && child.signalCode === null);
    const images = () => running().map(({ pod }) => imageOf(pod));
    const isFixed = () => [...new Set(images())].join() === 'example.com/worker:v1-fix';
    await waitUntil('only the hotfix to run', isFixed, PATIENT);
    expect(await finish(run)).toBe('v1: of the hotfix');
    expect([(await live()).metadata.uid, await ns.routing(shop.name)]).toEqual([uid, routing]);

    // No delay holds it, so only its file keeps it.
    async function sweep() {
      const { succeeded, logs } = await kube.runCronJob('shop-temporal-sweep');
      expect(succeeded, logs).toBe(true);
      return logs;
    }
    await ns.waitForStatus(shop.name, v1.id, 'Drained');
    await waitUntil('v1 to stop', async () => (await sweep()) && (await live()).spec.replicas === 0, PATIENT);
    await ns.waitUnpolled(shop.name, v1.id);
    expect(await sweep()).toContain('restored-unused');
    expect([(await shop.tagged()).v1.status, await app.status()]).toMatchObject(['Drained', { sync: 'Synced' }]);

    shop.remove(file);
    expect(await deploy()).toMatchObject(succeeds);
    const isGone = async () =>
      [...(await kube.list('Deployment', ofV1)), ...(await kube.list('ConfigMap', ofV1))].length === 0;
    await waitUntil('v1 to go', async () => (await isGone()) || ((await sweep()) && isGone()), PATIENT);
    expect(Object.keys(await shop.tagged())).toEqual(['v2']);
  });
});
