import { describe, expect, test } from 'vitest';
import { useShops } from '../manifests/jobs/shop.js';
import { noCluster } from '../support/cluster.js';
import { waitUntil } from '../support/wait.js';

const WATCHER = 'shop-temporal-watcher';
const ITS_POD = { 'app.kubernetes.io/component': 'watcher' };
const postSync = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'notify', annotations: { 'argocd.argoproj.io/hook': 'PostSync' } },
};
const ramp = (buildId: string, ...steps: object[]) => ({
  orders: { buildId, rollout: { strategy: 'Progressive', steps } },
});
const step = (rampPercentage: number, pauseDuration: string, more = {}) => ({ rampPercentage, pauseDuration, ...more });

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
    const { kube, app, proxy, files, status, watcher, untilOff, untilCurrent, temporalGitops } = await serving(context);
    await app.deploy(files(ramp('v1', step(10, '1s'))));
    await untilOff();

    const readyAtEachRamp = [];
    const note = async () => void readyAtEachRamp.push((await watcher()).status.readyReplicas);
    proxy.inject({ on: 'SetWorkerDeploymentRampingVersion', times: Infinity, fault: note });
    const commit = app.commit(files(ramp('v2', step(10, '3s'), step(50, '3s')), {}, postSync));
    expect(await app.sync()).toMatchObject({ phase: 'Succeeded', message: '' });
    await untilCurrent();
    await untilOff();
    expect(readyAtEachRamp).toEqual([1, 1]);
    expect(await status()).toMatchObject({ health: { status: 'Healthy' }, workers: [{ current: 'v2' }] });
    const { entries } = JSON.parse((await temporalGitops('history', `${kube.name}/shop`, '-o', 'json')).stdout);
    expect(entries).toContainEqual(expect.objectContaining({ action: 'set-current', buildId: 'v2', commit }));
    expect(await app.status()).toMatchObject({ sync: 'Synced' });
    const { output, done } = kube.runs(ITS_POD).at(-1);
    expect([(await done).code, output.stderr.match(/^[^{\n].*/m)]).toEqual([0, null]);

    await app.deploy(files({ orders: { buildId: 'v2' } }));
    expect(await watcher()).toBeUndefined();
  });

  test('relieves the sweep, outlives a kill, an eviction and commits, and does not hold up a revert', async (context) => {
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
  });

  test('is named if it cannot start, holds up no sync, and leaves the rollout to a sweep', async (context) => {
    const { app, files, sweep, status, watcher, routing } = await serving(context);
    const fieldRef = { fieldPath: "metadata.labels['app.kubernetes.io/component']" };
    const obstacle = {
      name: 'obstacle',
      image: 'pause',
      command: ['/bin/sh', '-c', 'test "$COMPONENT" != watcher'],
      env: [{ name: 'COMPONENT', valueFrom: { fieldRef } }],
      securityContext: { allowPrivilegeEscalation: false, capabilities: { drop: ['ALL'] } },
    };
    const spec = { jobPatches: [{ op: 'add', path: '/spec/initContainers', value: [obstacle] }] };
    await app.deploy(files(ramp('v2', step(10, '1s')), spec, postSync));
    expect([(await routing()).ramping, (await watcher()).spec.replicas]).toEqual([undefined, 0]);
    const { notes, workers, health } = await status();
    expect([health.status, workers[0].items[0].reason]).toEqual(['Progressing', 'awaiting-sweep']);
    const named = /Deployment shop-temporal-watcher, did not start within 30s, because container obstacle/;
    expect(notes).toMatchObject([{ reason: 'no-watcher', level: 'warning', message: expect.stringMatching(named) }]);

    expect((await sweep()).code).toBe(0);
    expect(await routing()).toMatchObject({ current: 'v2' });
  });

  test('is started by a person’s command and by a sweep, and stops for a teardown', async (context) => {
    const { kube, app, files, sweep, watcher, routing, health, untilOff, temporalGitops } = await serving(context);
    const intent = ['--intent', `${kube.name}/shop`];
    await app.deploy(files(ramp('v2', step(10, '0s', { approval: true }))), { hooks: false });
    await untilOff();
    expect((await temporalGitops('pause', 'orders', ...intent)).code).toBe(0);
    await temporalGitops('apply', ...intent);
    expect([(await routing()).ramping, (await watcher()).spec.replicas]).toEqual([undefined, 0]);

    expect((await temporalGitops('resume', 'orders', ...intent)).code).toBe(0);
    expect([(await routing()).ramping, (await watcher()).status.availableReplicas]).toEqual(['v2', 1]);

    await kube.patch('Deployment', WATCHER, { spec: { replicas: 0 } });
    await untilOff();
    expect((await sweep()).code).toBe(0);
    expect([(await watcher()).status.availableReplicas, await health()]).toEqual([1, 'Suspended']);

    await temporalGitops('apply', ...intent, '--phase', 'teardown', '--timeout', '1s');
    await untilOff();
  });
});
