import { describe, test } from 'vitest';
import { cli, run, tempDir, writeFiles } from '../../../support/cli.js';
import { noCluster } from '../../../support/cluster.js';
import { missing } from '../../../support/programs.js';
import { atFullSize } from '../../../support/size.js';
import { waitUntil } from '../../../support/wait.js';
import { startStream } from '../../../support/worker.js';
import { finish, PATIENT, served, useInstallations } from './installation.js';

const running = (replicas: number) => [
  `Deployment orders x${replicas}`,
  'HorizontalPodAutoscaler orders',
  'PodDisruptionBudget orders',
  'ConfigMap settings',
];
const STOPPED = ['Deployment orders x0', 'PodDisruptionBudget orders', 'ConfigMap settings'];
const SERVICE = ['Service orders'];

/** For each worker Pod, the kinds whose selectors match it, as the API server reads them. */
async function selectorsByPod({ kube }) {
  const kinds = {};
  for (const kind of ['Deployment', 'PodDisruptionBudget', 'Service']) {
    for (const { selector } of (await kube.list(kind)).map(({ spec }) => spec)) {
      const terms = [
        ...Object.entries(selector.matchLabels ?? selector).map((pair) => pair.join('=')),
        ...(selector.matchExpressions ?? []).map(({ key, operator }) => (operator === 'Exists' ? key : `!${key}`)),
      ];
      const { stdout } = await kube.kubectl(['get', 'pods', '-o', 'name', '-l', terms.join(',')]);
      for (const pod of stdout.trim().split('\n')) kinds[pod] = [...(kinds[pod] ?? []), kind];
    }
  }
  return Object.values(kinds);
}

function streamOn({ ns }, { onTestFinished }) {
  const stream = startStream(ns, 'orders', { interval: 1500, maxOpen: 2 });
  onTestFinished(() => stream.finish(0).then(undefined, () => {}));
  return stream;
}

describe
  .skipIf(noCluster() || missing('helm', 'lua'))
  .concurrent('a chart with a managed worker', { timeout: 1_500_000 }, () => {
    const install = useInstallations();

    test('strands no workflow when its Application is deleted by mistake, and is taken up again', async (context) => {
      const { expect } = context;
      const shop = await install(context);
      await shop.deploy({ tag: 'v1' });
      const onV1 = await shop.pin('v1');
      await shop.deploy({ tag: 'v2' });
      const { v1, v2 } = await shop.inventory();
      expect((await shop.app.delete()).phase).toBe('Succeeded');
      expect([await shop.inventory(), await shop.kube.names('CronJob')]).toEqual([{ v1, v2 }, []]);
      expect(await finish(onV1)).toEqual({ tag: 'v1', config: 'settings of v1' });

      await shop.deploy({ tag: 'v2' });
      expect(await shop.app.status()).toEqual({ sync: 'Synced', outOfSync: [], health: 'Healthy' });
    });

    test('goes from unversioned to v1, v2, a revert, v3 and back, and loses no workflow', async (context) => {
      const { expect } = context;
      const shop = await install(context);
      const { kube, ns, app } = shop;
      const start = (workflowType) =>
        ns.client.workflow.start(workflowType, { workflowId: crypto.randomUUID(), taskQueue: 'orders' });
      const worker = { sunset: { scaledownDelay: '1s', deleteDelay: '2s' } };

      // Argo CD fails this sync, because the cluster has no metrics for the HPA, which is not ours yet.
      await shop.sync({ tag: 'v1', versioned: false });
      // As its autoscaler would under load.
      await kube.patch('Deployment', 'orders/scale', { spec: { replicas: 2 } });
      const stream = streamOn(shop, context);
      const fromBefore = await start('autoUpgradeWait');
      await served(stream, 'unversioned');

      const refused = await shop.sync({ tag: 'v1', worker });
      expect(refused.phase).toBe('Failed');
      expect(refused.hooks['shop-temporal-prepare'].logs).toContain('Set spec.workers.orders.migrate: true');
      expect(await shop.inventory()).toEqual({ unversioned: [...running(2), ...SERVICE] });

      await shop.deploy({ tag: 'v1', worker: { ...worker, migrate: true } });
      expect(shop.history('v1')).toEqual(['scale-up', 'promote']);
      expect(await shop.inventory()).toEqual({
        unversioned: ['Deployment orders x2', 'PodDisruptionBudget orders', 'ConfigMap settings', ...SERVICE],
        v1: running(2),
      });
      const budgets = (await selectorsByPod(shop)).map((kinds) => kinds.filter((kind) => kind !== 'Deployment'));
      expect(budgets).toEqual(Array(4).fill(['PodDisruptionBudget', 'Service']));
      await served(stream, 'v1');
      const onV1 = await shop.pin('v1');

      await shop.deploy({ tag: 'v2', worker });
      expect(shop.history('v2')).toEqual(['scale-up', 'promote']);
      expect(await shop.versions()).toEqual({ v1: 'Draining', v2: 'Current' });
      await kube.triggerCronJob('shop-temporal-cleanup');
      await waitUntil('the cleanup to end', async () => !(await kube.get('CronJob', 'shop-temporal-cleanup')));
      expect(await shop.inventory()).toEqual({ unversioned: SERVICE, v1: running(2), v2: running(2) });
      expect(await selectorsByPod(shop)).toEqual(Array(4).fill(['Deployment', 'PodDisruptionBudget', 'Service']));
      await served(stream, 'v2');
      expect(await finish(fromBefore)).toEqual({ tag: 'v2', config: 'settings of v2' });

      // Pods that start while v1 drains still get v1's configuration.
      const pods = await kube.names('Pod', { 'temporal.io/build-id': await shop.buildId('v1') });
      await Promise.all(pods.map((pod) => kube.delete('Pod', pod)));
      expect(await finish(onV1)).toEqual({ tag: 'v1', config: 'settings of v1' });
      await shop.drained('v1');
      await shop.sweepUntil('v1 to stop', () => shop.isAtZero('v1'));
      expect((await shop.inventory()).v1).toEqual(STOPPED);

      await shop.deploy({ tag: 'v1', worker });
      expect(shop.history('v1').at(-1)).toBe('rollback');
      expect((await shop.inventory()).v1).toEqual(running(2));
      await served(stream, 'v1');

      await shop.deploy({ tag: 'v3', worker });
      await served(stream, 'v3');
      await shop.sweepUntil('v2 to go', async () => !(await shop.copy('v2')) && shop.isAtZero('v1'));
      expect(await shop.versions()).toEqual({ v1: 'Drained', v3: 'Current' });
      expect(await shop.inventory()).toEqual({ unversioned: SERVICE, v1: STOPPED, v3: running(2) });
      expect(await app.status()).toEqual({ sync: 'Synced', outOfSync: [], health: 'Healthy' });

      const [onV3, unpinned] = [await shop.pin('v3'), await start('autoUpgradeWait')];
      await shop.deploy({ tag: 'v3', versioned: false });
      await shop.sweepUntil('Current to be unset', async () => !(await ns.routing(shop.deployment)).current);
      await served(stream, 'unversioned');
      expect((await finish(unpinned)).tag).toBe('unversioned');
      expect((await finish(onV3)).tag).toBe('v3');
      await shop.sweepUntil('the worker to be retired', async () => !(await ns.describe(shop.deployment)));
      expect(await shop.inventory()).toEqual({ unversioned: [...running(1), ...SERVICE] });
      await stream.finish();
    });

    test('keeps the unversioned Deployment while a first ramp still sends it work', async (context) => {
      const { expect } = context;
      const shop = await install(context);
      const lean = { autoscaler: 'none', exposed: false };
      const rollout = { strategy: 'Progressive', steps: [{ rampPercentage: 10, pauseDuration: '1h' }] };
      await shop.deploy({ ...lean, versioned: false });
      await shop.ns.client.workflow.execute('pinnedShort', { workflowId: 'first', taskQueue: 'orders' });
      await shop.deploy({ ...lean, worker: { rollout, migrate: true } });
      expect(await shop.versions()).toEqual({ v1: 'Ramping' });

      const tooSoon = await shop.sync({ ...lean, worker: { rollout } });
      expect(tooSoon.hooks['shop-temporal-prepare'].logs).toContain('Set spec.workers.orders.migrate: true');
      expect(tooSoon).toMatchObject({ phase: 'Failed', pruned: [] });
    });

    for (const tool of ['kpt', ...atFullSize('kubectl')]) {
      test.skipIf(missing(tool))(`deploys and reverts with engine: plain under ${tool}`, async (context) => {
        const { expect } = context;
        const shop = await install(context);
        const { kube } = shop;
        const out = tempDir();
        async function call(program: string, ...args: string[]) {
          const { code, stdout, stderr } = await run(program, args, { env: { KUBECONFIG: kube.kubeconfig } });
          expect(code, stdout + stderr).toBe(0);
        }
        async function deploy(tag: string) {
          const chart = tempDir(shop.files({ tag, engine: 'plain' }));
          const { stdout } = await cli(['render', chart, '--namespace', kube.name]);
          writeFiles(out, { 'all.yaml': stdout });
          if (tool === 'kubectl') await call('kubectl', 'apply', '-f', out);
          else await call('kpt', 'live', 'apply', out, '--install-resource-group', '--inventory-policy=adopt');
          const jobs = stdout.match(/shop-temporal-(prepare|sync)-\w+/g);
          for (const job of jobs) {
            const { succeeded, logs } = await kube.waitForJob(job, PATIENT);
            expect(succeeded, `${job}: ${logs}`).toBe(true);
          }
          expect((await shop.versions())[tag]).toBe('Current');
          expect((await kube.names('Job')).filter((name) => !name.includes('sweep'))).toEqual(jobs);
        }
        if (tool === 'kpt') {
          await call('kpt', 'pkg', 'init', out);
          await call('kpt', 'live', 'init', out, '--namespace', kube.name);
        }

        await deploy('v1');
        const stream = streamOn(shop, context);
        const onV1 = await shop.pin('v1');
        await deploy('v2');
        await served(stream, 'v2');
        expect(await shop.inventory()).toEqual({ unversioned: SERVICE, v1: running(1), v2: running(1) });
        expect(await finish(onV1)).toEqual({ tag: 'v1', config: 'settings of v1' });
        await shop.drained('v1');
        await shop.sweepUntil('v1 to stop', () => shop.isAtZero('v1'));

        await deploy('v1');
        expect(shop.history('v1').at(-1)).toBe('rollback');
        await served(stream, 'v1');
        await stream.finish();
        await shop.drained('v2');
        await shop.sweepUntil('v2 to stop', () => shop.isAtZero('v2'));
        expect(await shop.inventory()).toEqual({ unversioned: SERVICE, v1: running(1), v2: STOPPED });
      });
    }
  });
