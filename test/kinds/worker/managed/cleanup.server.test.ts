import { describe, test } from 'vitest';
import { cli } from '../../../support/cli.js';
import { noCluster } from '../../../support/cluster.js';
import { ageLedger } from '../../../support/package.js';
import { missing } from '../../../support/programs.js';
import { proxyFor } from '../../../support/proxy.js';
import { IS_FULL_SIZE } from '../../../support/size.js';
import { waitUntil } from '../../../support/wait.js';
import { finish, OURS, PATIENT, useInstallations } from './installation.js';

const PERMISSION_DENIED = 7;

/** What any write to an object would change. Its status may move. */
const stamp = ({ kind, metadata: { uid, generation, annotations }, data }) => ({
  ...{ kind, uid, generation, annotations, data },
});

/** Takes away the Jobs' right to delete Deployments, and gives what restores it. */
async function forbidDeletes({ kube }) {
  const { rules } = await kube.get('Role', 'shop-temporal-jobs');
  async function grant(granted, answer: string) {
    await kube.patch('Role', 'shop-temporal-jobs', { rules: granted });
    const ask = [
      'auth',
      'can-i',
      'delete',
      'deployments',
      `--as=system:serviceaccount:${kube.name}:shop-temporal-jobs`,
    ];
    await waitUntil('the Role to apply', async () => (await kube.kubectl(ask)).stdout.startsWith(answer));
  }
  const without = (rule) => ({ ...rule, verbs: rule.verbs.filter((verb) => verb !== 'delete') });
  await grant(
    rules.map((rule) => (rule.resources.includes('deployments') ? without(rule) : rule)),
    'no',
  );
  return () => grant(rules, 'yes');
}

describe.skipIf(noCluster() || missing('helm', 'lua')).concurrent('old managed versions', { timeout: 900_000 }, () => {
  const install = useInstallations();

  test('stop once, return for pinned work, and go record first, whatever fails', async (context) => {
    const { expect } = context;
    const shop = await install(context);
    const { kube, ns } = shop;
    const proxy = await proxyFor(context, shop.ns.address);
    const { address } = proxy;
    await shop.deploy({ tag: 'v1', address });
    const [v1, { metadata }] = [await shop.buildId('v1'), await shop.copy('v1')];

    // These carry every mark of v1's copies but the ownership label.
    const strangers = [undefined, 'another'].flatMap((owner) => {
      const name = `${owner ?? 'unowned'}-orders`;
      const { 'argocd.argoproj.io/tracking-id': _tracked, ...annotations } = metadata.annotations;
      const marks = { name, annotations, labels: { [OURS]: owner } };
      const template = { metadata: { labels: { name } }, spec: { containers: [{ name, image: 'pause' }] } };
      const spec = { selector: { matchLabels: { name } }, template };
      return [
        { apiVersion: 'apps/v1', kind: 'Deployment', metadata: marks, spec },
        { apiVersion: 'v1', kind: 'ConfigMap', metadata: marks },
      ];
    });
    await kube.apply(strangers);

    // temporal-worker-controller#439: the autoscaler's minimum is 1.
    await shop.deploy({ tag: 'v2', address });
    const before = (await shop.objects()).unversioned.map(stamp);
    await shop.drained('v1');
    await shop.sweepUntil('v1 to stop', () => shop.isAtZero('v1'));
    await ns.waitUnpolled(shop.deployment, v1);
    await shop.app.selfHeal();
    expect((await shop.sweep()).succeeded).toBe(true);
    expect(shop.history('v1')).toEqual(['promote', 'remove-scaler', 'scale-down']);
    expect((await shop.copy('v1')).metadata.generation).toBe(metadata.generation + 1);

    // temporal-worker-controller#332: work is pinned to it just before its delete falls due.
    const late = await shop.pin('v1');
    await shop.deploy({ tag: 'v2', address, worker: { sunset: { keep: 0 } } });
    expect(shop.history('v1').slice(3)).toEqual(['restore-replica']);
    expect(await finish(late)).toEqual({ tag: 'v1', config: 'settings of v1' });

    const refusal = proxy.inject({
      on: 'DeleteWorkerDeploymentVersion',
      fault: { code: PERMISSION_DENIED, message: 'not today' },
      times: Number.POSITIVE_INFINITY,
    });
    await shop.drained('v1');
    await shop.sweepUntil('v1 to stop again', () => shop.isAtZero('v1'));
    await ns.waitUnpolled(shop.deployment, v1);
    const stopped = ['Deployment orders x0', 'PodDisruptionBudget orders', 'ConfigMap settings'];
    expect((await shop.sweep()).logs).toContain('not today');
    expect(await shop.versions()).toEqual({ v1: 'Drained', v2: 'Current' });
    expect((await shop.inventory()).v1).toEqual(stopped);
    refusal.remove();

    const allowDeletes = await forbidDeletes(shop);
    expect((await shop.sweep()).logs).toContain('forbidden');
    expect(await shop.versions()).toEqual({ v2: 'Current' });
    expect((await shop.inventory()).v1).toEqual(stopped);
    await allowDeletes();

    await ageLedger(kube);
    expect((await shop.sweep()).succeeded).toBe(true);
    const after = await shop.objects();
    expect(Object.keys(after).sort()).toEqual(['unversioned', 'v2']);
    expect(after.unversioned.map(stamp)).toEqual(before);
    for (const { kind, metadata, spec } of strangers)
      expect(await kube.get(kind, metadata.name)).toMatchObject(spec ? { spec: { replicas: 1 } } : { kind });

    // An autoscaler and a budget leave Git, and the build stays.
    await shop.deploy({ tag: 'v2', address, autoscaler: 'none', exposed: false });
    expect((await shop.inventory()).v2).toEqual(['Deployment orders x1', 'ConfigMap settings']);
  });

  test.runIf(IS_FULL_SIZE)(
    'of several Deployments are promoted, left alone and cleared away as one',
    async (context) => {
      const { expect } = context;
      const shop = await install(context);
      const { kube, app } = shop;
      const proxy = await proxyFor(context, shop.ns.address);
      const values = { queues: ['orders', 'billing'], autoscaler: 'keda', web: true, exposed: false };
      const first = { ...values, address: proxy.address };
      const running = [
        ...['Deployment billing x1', 'Deployment orders x1', 'ScaledObject billing', 'ScaledObject orders'],
        'ConfigMap settings',
      ];
      const shared = ['Deployment web x1', 'ConfigMap settings'];
      async function abandon(commit, stuck: () => Promise<unknown>) {
        const sync = shop.sync({ ...first, ...commit });
        await stuck().finally(() => app.terminate());
        expect((await sync).phase).toBe('Failed');
      }

      await shop.deploy({ ...first, tag: 'v1' });
      expect(await shop.inventory()).toEqual({ unversioned: shared, v1: running });
      const onV1 = await shop.pin('v1');
      const before = (await shop.objects()).v1;

      // temporal-worker-controller#330: all of v2's Pods are Ready, but one never polls.
      await abandon({ tag: 'v2', images: { billing: 'pause' } }, async () => {
        await waitUntil('v2 to register', async () => (await shop.versions()).v2, PATIENT);
        const pass = () => cli(['apply', '--intent', `${kube.name}/shop`], { env: { KUBECONFIG: kube.kubeconfig } });
        const held = /Traffic waits for v2-\w+: it has no recent poller on [^.]*billing/;
        await waitUntil('v2 to be held', async () => held.test((await pass()).stdout.replace(/\s+/g, ' ')));
      });
      // v3's image cannot be pulled, so it never registers.
      await abandon({ tag: 'v3', images: { orders: 'absent', billing: 'absent' } }, () =>
        waitUntil('v3 to be applied', async () => (await shop.objects(['Deployment'])).v3?.length === 2, PATIENT),
      );
      expect(await shop.versions()).toEqual({ v1: 'Current', v2: 'Inactive' });

      // temporal-worker-controller#280, temporal-worker-controller#493: the commit changes the ConfigMap and the server's address.
      const starts = () =>
        kube.runs({ 'temporal.io/build-id': before[0].metadata.labels['temporal.io/build-id'] }).length;
      await shop.deploy({ ...values, tag: 'v4', worker: { sunset: { keep: 0 } } });
      await ageLedger(kube);
      await shop.sweepUntil('v2 to go', async () => !(await shop.copy('v2')));
      expect(await shop.versions()).toEqual({ v1: 'Draining', v4: 'Current' });
      expect(await shop.inventory()).toEqual({ unversioned: shared, v1: running, v4: running });
      expect((await shop.objects()).v1.map(stamp)).toEqual(before.map(stamp));
      expect(starts()).toBe(2);
      expect((await kube.get('ConfigMap', 'settings')).data).toEqual({ CONFIG_VALUE: 'settings of v4' });

      // KEDA holds a ScaledObject until it has let go of the Deployment.
      const { name } = (await shop.copy('v1', 'ScaledObject')).metadata;
      await kube.patch('ScaledObject', name, { metadata: { finalizers: ['finalizer.keda.sh'] } });
      expect(await finish(onV1)).toEqual({ tag: 'v1', config: 'settings of v1' });
      await shop.drained('v1');
      await shop.sweepUntil(
        'its removal',
        async () => (await kube.get('ScaledObject', name)).metadata.deletionTimestamp,
      );
      expect(shop.history('v1')).not.toContain('scale-down');
      await kube.patch('ScaledObject', name, { metadata: { finalizers: null } });
      await shop.sweepUntil('v1 to go', async () => !(await shop.copy('v1')));
      expect(await shop.versions()).toEqual({ v4: 'Current' });
      expect(await shop.inventory()).toEqual({ unversioned: shared, v4: running });
    },
  );
});
