import { describe, expect, test } from 'vitest';
import { noHelm4, withPlugin } from '../commands/pipelines/helm.js';
import { postSync, useShops } from '../manifests/jobs/shop.js';
import { object } from '../manifests/package/package.js';
import { cli, run, tempDir, writeFiles } from '../support/cli.js';
import { noCluster } from '../support/cluster.js';
import { missing } from '../support/programs.js';
import { atFullSize } from '../support/size.js';
import { sleep, waitUntil } from '../support/wait.js';
import { startWorker } from '../support/worker.js';

const WATCHER = 'shop-temporal-watcher';
const ITS_POD = { 'app.kubernetes.io/component': 'watcher' };
const ramp = (buildId: string, ...steps: object[]) => ({
  orders: { buildId, rollout: { strategy: 'Progressive', steps } },
});
const step = (rampPercentage: number, pauseDuration: string, more = {}) => ({ rampPercentage, pauseDuration, ...more });

const obstacle = {
  name: 'obstacle',
  image: 'pause',
  command: ['/bin/sh', '-c', 'test "$COMPONENT" != watcher'],
  env: [
    { name: 'COMPONENT', valueFrom: { fieldRef: { fieldPath: "metadata.labels['app.kubernetes.io/component']" } } },
  ],
  securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
};
/** With this spec the Jobs run, and the watcher does not. */
const CANNOT_START = { jobPatches: [{ op: 'add', path: '/spec/initContainers', value: [obstacle] }] };

const isHelmMissing = await noHelm4();

describe.skipIf(noCluster()).concurrent('the watcher', () => {
  const shop = useShops();

  /** v1 is Current, and it and v2 both poll. No sweep runs unless the test starts one. */
  async function serving(context) {
    const made = await shop(context);
    const { kube, ns, deployment } = made;
    const pollers = await Promise.all(['v1', 'v2'].map((buildId) => ns.poll(deployment(), buildId)));
    context.onTestFinished(() => Promise.all([kube.deleteWorkloads(), ...pollers.map(({ stop }) => stop())]));
    await ns.setCurrent(deployment(), 'v1');
    const watcher = () => kube.get('Deployment', WATCHER);
    const isOff = async () => (await watcher()).spec.replicas === 0 && (await kube.names('Pod', ITS_POD)).length === 0;
    return {
      ...made,
      watcher,
      untilOff: () => waitUntil('the watcher to stop', isOff),
      routing: () => ns.routing(deployment()),
      untilCurrent: () => waitUntil('v2 to be Current', async () => (await ns.routing(deployment())).current === 'v2'),
      health: async () =>
        (await kube.get('ConfigMap', 'shop-temporal-status')).metadata.annotations['temporal-gitops.dev/health'],
    };
  }

  test('runs before the ramp, takes it through its steps with no sweep, reports that, and stops', async (context) => {
    const made = await serving(context);
    const { kube, app, proxy, files, status, watcher, untilOff, untilCurrent, temporalGitops, deployment } = made;
    await app.deploy(files(ramp('v1', step(10, '1s'))));
    await untilOff();

    const readyAtEachRamp = [];
    const note = async () => void readyAtEachRamp.push((await watcher()).status.readyReplicas);
    proxy.inject({ on: 'SetWorkerDeploymentRampingVersion', times: Infinity, fault: note });
    // A new Schedule waits until the new build is Current.
    const spec = { cron: ['0 2 * * *'], paused: true, workflow: { type: 'report', taskQueue: deployment() } };
    const schedule = object('temporal-gitops.dev/v1alpha1', 'TemporalSchedule', 'nightly', { spec });
    const commit = app.commit(files(ramp('v2', step(10, '3s'), step(50, '3s')), {}, postSync, schedule));
    expect(await app.sync()).toMatchObject({ phase: 'Succeeded', message: '' });
    await untilCurrent();
    await untilOff();
    expect(readyAtEachRamp).toEqual([1, 1]);
    expect(await status()).toMatchObject({ health: { status: 'Healthy' }, workers: [{ current: 'v2' }] });
    const { entries } = JSON.parse((await temporalGitops('history', `${kube.name}/shop`, '-o', 'json')).stdout);
    expect(entries).toContainEqual(expect.objectContaining({ action: 'set-current', buildId: 'v2', commit }));
    expect(entries).toContainEqual(expect.objectContaining({ action: 'create-schedule' }));
    expect(await app.status()).toMatchObject({ sync: 'Synced' });
    const { output, done } = kube.runs(ITS_POD).at(-1);
    expect([(await done).code, output.stderr.match(/^[^{\n].*/m)]).toEqual([0, null]);

    await app.deploy(files({ orders: { buildId: 'v2' } }));
    expect(await watcher()).toBeUndefined();
  });

  test('relieves the sweep, outlives a kill, an eviction and commits, and holds up no revert or deletion', async (context) => {
    const { kube, app, files, sweep, watcher, routing, health, untilOff } = await serving(context);
    const commit = (buildId: string, first: string, spec = {}) =>
      files(ramp(buildId, step(10, first), step(50, '1h')), spec, postSync);
    await app.deploy(commit('v2', '1h'));
    expect(await routing()).toMatchObject({ ramping: 'v2', percentage: 10 });
    expect(await app.status()).toMatchObject({ sync: 'Synced', health: 'Healthy' });
    expect(await sweep()).toMatchObject({ code: 0, stdout: expect.stringContaining('pausing') });

    const untilStarts = (count: number) => waitUntil('a new watcher', () => kube.runs(ITS_POD).length >= count);
    const starts = kube.runs(ITS_POD).length;
    await kube.runs(ITS_POD).at(-1).kill('SIGKILL');
    await untilStarts(starts + 1);
    await kube.delete('Pod', (await kube.names('Pod', ITS_POD))[0]);
    await untilStarts(starts + 2);
    // With no hooks, only the watcher can have acted on this commit, and it needs no restart for that.
    await app.deploy(commit('v2', '0s'), { hooks: false });
    await waitUntil('the second step', async () => (await routing()).percentage === 50);
    expect(kube.runs(ITS_POD)).toHaveLength(starts + 2);

    await app.deploy(commit('v2', '0s', { image: 'example.com/temporal-gitops:newer' }));
    expect(kube.runs(ITS_POD).at(-1).pod.spec.containers[0].image).toBe('example.com/temporal-gitops:newer');
    expect((await watcher()).status).toMatchObject({ replicas: 1, availableReplicas: 1 });

    await app.deploy(commit('v1', '0s'));
    expect([await routing(), await health()]).toMatchObject([{ current: 'v1', ramping: undefined }, 'Healthy']);
    await untilOff();

    await app.deploy(commit('v2', '1h'));
    expect(await app.delete()).toMatchObject({
      phase: 'Succeeded',
      pruned: expect.arrayContaining([`Deployment/${WATCHER}`]),
    });
    expect((await kube.runs(ITS_POD).at(-1).done).code).toBe(0);
  });

  test('is named if it cannot start, holds up no sync, and leaves the rollout to a sweep', async (context) => {
    const { app, files, sweep, status, watcher, routing } = await serving(context);
    await app.deploy(files(ramp('v2', step(10, '1s')), CANNOT_START, postSync));
    expect([(await routing()).ramping, (await watcher()).spec.replicas]).toEqual([undefined, 0]);
    const { notes, workers, health } = await status();
    expect([health.status, workers[0].items[0].reason]).toEqual(['Progressing', 'awaiting-sweep']);
    const named = /Deployment shop-temporal-watcher, did not start within 30s, because container obstacle/;
    expect(notes).toMatchObject([{ reason: 'no-watcher', level: 'warning', message: expect.stringMatching(named) }]);

    expect((await sweep()).code).toBe(0);
    expect(await routing()).toMatchObject({ current: 'v2' });
  });

  test('watches on in its old pod when a new one does not start in mid-ramp, and holds up no sync', async (context) => {
    const { app, kube, files, watcher, routing, untilCurrent, untilOff } = await serving(context);
    await app.deploy(files(ramp('v2', step(10, '1h')), {}, postSync));
    await app.deploy(files(ramp('v2', step(10, '1h')), CANNOT_START, postSync));
    expect([(await routing()).percentage, (await watcher()).spec.replicas]).toEqual([10, 0]);

    // It outlasts a few seconds in which it can read nothing.
    const { subjects } = await kube.get('RoleBinding', 'shop-temporal-jobs');
    await kube.patch('RoleBinding', 'shop-temporal-jobs', { subjects: [] });
    await sleep(4000);
    await kube.patch('RoleBinding', 'shop-temporal-jobs', { subjects });

    await app.deploy(files(ramp('v2', step(10, '0s')), CANNOT_START, postSync), { hooks: false });
    await untilCurrent();
    await untilOff();
  });

  test('is started by a person’s command and by a sweep, and stops for a teardown', async (context) => {
    const { kube, app, files, sweep, watcher, routing, health, untilOff, temporalGitops } = await serving(context);
    const intent = ['--intent', `${kube.name}/shop`];
    const approved = step(10, '0s', { approval: true });
    // The pod that a new Deployment starts with would take up any rollout that it found.
    await app.deploy(files(ramp('v1', approved)));
    await untilOff();
    await app.deploy(files(ramp('v2', approved)), { hooks: false });
    expect((await temporalGitops('pause', 'orders', ...intent)).code).toBe(0);
    await temporalGitops('apply', ...intent);
    expect([(await routing()).ramping, (await watcher()).spec.replicas]).toEqual([undefined, 0]);

    expect((await temporalGitops('resume', 'orders', ...intent)).code).toBe(0);
    expect([(await routing()).ramping, (await watcher()).status.readyReplicas]).toEqual(['v2', 1]);

    const scaledAway = kube.runs(ITS_POD).at(-1);
    await kube.patch('Deployment', WATCHER, { spec: { replicas: 0 } });
    expect((await sweep()).code).toBe(0);
    expect((await scaledAway.done).code).toBe(0);
    expect([(await watcher()).status.availableReplicas, await health()]).toEqual([1, 'Suspended']);

    await temporalGitops('apply', ...intent, '--phase', 'teardown', '--timeout', '1s');
    await untilOff();
  });

  test('shows fresh figures, and backs a failing build out with no sweep', async (context) => {
    const { kube, ns, app, files, status, events, deployment } = await shop(context);
    const builds = [{ buildId: 'v1' }, { buildId: 'v2', env: { FAULT: 'workflow' } }];
    const workers = await Promise.all(builds.map((build) => startWorker(ns, { deployment: deployment(), ...build })));
    context.onTestFinished(() => Promise.all([kube.deleteWorkloads(), ...workers.map((worker) => worker.stop())]));
    await ns.setCurrent(deployment(), 'v1');
    const rollout = { ...ramp('v2', step(50, '1h')).orders.rollout, analysis: {} };
    await app.deploy(files({ orders: { buildId: 'v2', rollout } }));
    const start = (type: string, count: number) =>
      Promise.all(
        Array.from({ length: count }, () =>
          ns.client.workflow.start(type, { taskQueue: deployment(), workflowId: crypto.randomUUID(), args: [{}] }),
        ),
      );

    const before = (await status()).workers[0].analysis;
    await start('pinnedOrder', 2);
    const isFresh = async () => JSON.stringify((await status()).workers[0].analysis) !== JSON.stringify(before);
    await waitUntil('new figures', isFresh, { interval: 3000 });
    expect(await status()).toMatchObject({ phase: 'watch', health: { status: 'Progressing' } });

    await start('pinnedOrder', 60);
    await waitUntil('the watcher to stop', async () => (await kube.get('Deployment', WATCHER)).spec.replicas === 0);
    expect(await ns.routing(deployment())).toMatchObject({ current: 'v1', ramping: undefined });
    expect((await status()).health).toMatchObject({ status: 'Degraded', message: expect.stringContaining('rejected') });
    expect((await events()).filter(({ reason }) => reason === 'Rejected')).toHaveLength(1);
  });

  for (const tool of ['kubectl', ...atFullSize('helm', 'kpt')]) {
    const isMissing = tool === 'helm' ? isHelmMissing : missing(tool);
    test.skipIf(isMissing)(`keeps its scale when ${tool} applies a commit in mid-ramp`, async (context) => {
      const { kube, files, watcher, routing, untilOff, untilCurrent } = await serving(context);
      const [out, env] = [tempDir(), { KUBECONFIG: kube.kubeconfig, ...(tool === 'helm' && (await withPlugin())) }];
      const call = async (...args: string[]) => expect(await run(tool, args, { env })).toMatchObject({ code: 0 });
      if (tool === 'kpt')
        await call('pkg', 'init', out).then(() => call('live', 'init', out, '--namespace', kube.name));
      async function apply(pauseDuration: string) {
        const sync = JSON.parse(files(ramp('v2', step(10, pauseDuration)), { engine: 'plain' })['0.json']);
        const stdin = JSON.stringify({ ...sync, metadata: { name: 'shop', namespace: kube.name } });
        if (tool === 'helm') {
          writeFiles(out, {
            'Chart.yaml': '{apiVersion: v2, name: shop, version: 1.0.0}',
            'templates/sync.yaml': stdin,
          });
          const flags = ['--post-renderer=temporal-gitops', '--wait', '--wait-for-jobs', '--namespace', kube.name];
          return call('upgrade', '--install', 'shop', out, ...flags);
        }
        writeFiles(out, { 'all.yaml': (await cli(['render', '-', '--offline'], { stdin })).stdout });
        // As Flux applies, but with no --force-conflicts to hide a conflict.
        await call(
          ...(tool === 'kpt' ? ['live', 'apply', out, '--install-resource-group'] : ['apply', '-f', out]),
          '--server-side',
        );
      }
      await apply('1h');
      await waitUntil('the ramp', async () => (await routing()).ramping);
      const { generation } = (await watcher()).metadata;
      await apply('2h');
      expect(await watcher()).toMatchObject({ metadata: { generation }, spec: { replicas: 1 } });
      await apply('1s');
      await untilCurrent();
      await untilOff();
    });
  }
});
