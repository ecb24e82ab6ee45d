import { describe, expect, test } from 'vitest';
import { runAction, shipped } from '../../support/argocd/lua.js';
import { noCluster } from '../../support/cluster.js';
import { missing } from '../../support/programs.js';
import { waitUntil } from '../../support/temporal.js';
import { controllerWorker, SWEEP, useShops } from './shop.js';

const GUARD = 'shop-temporal-guard';
const rollout = { strategy: 'Progressive', steps: [{ rampPercentage: 25, pauseDuration: '1h' }] };
const postSync = {
  apiVersion: 'v1',
  kind: 'ConfigMap',
  metadata: { name: 'notify', annotations: { 'argocd.argoproj.io/hook': 'PostSync' } },
};

describe.skipIf(noCluster() || missing('lua')).concurrent('what Argo CD sees and does', () => {
  const shop = useShops();

  test('a rollout is Progressing, actions steer it, and the revert of a rejected build syncs', async (context) => {
    const scratch = { op: 'add', path: '/spec/volumes', value: [{ name: 'scratch', emptyDir: {} }] };
    const made = await shop(context, { app: () => ({ health: { ConfigMap: shipped().health } }) });
    const { kube, ns, app, files, sweep, deployment, temporalGitops } = made;
    const commit = (buildId: string) =>
      app.commit(files({ orders: { buildId, rollout } }, { jobPatches: [scratch] }, postSync));
    const health = async () => (await app.status()).health;
    async function act(name: string, parameters = {}) {
      const job = runAction(name, await kube.get('CronJob', SWEEP), parameters);
      const { stdout, stderr } = await kube.kubectl(['create', '-f', '-', '-o', 'json'], JSON.stringify(job));
      expect(stderr).toBe('');
      return kube.waitForJob(JSON.parse(stdout).metadata.name);
    }
    await Promise.all([ns.poll(deployment(), 'v1'), ns.poll(deployment(), 'v2')]);
    await ns.setCurrent(deployment(), 'v1');

    // A RollingSync and `argocd app wait` both go on once the Application is Synced and Healthy.
    const bad = commit('v2');
    expect((await app.sync()).phase).toBe('Succeeded');
    expect(await app.status()).toMatchObject({ sync: 'Synced', health: 'Progressing' });

    const text = '--to=$(TEMPORAL_GITOPS_CREDENTIALS) $$ "x"';
    expect((await act('temporal-abort', { worker: text })).stderr).toContain(`no worker "${text}"`);
    await act('temporal-pause', { worker: 'orders' });
    expect(await health()).toBe('Suspended');
    await act('temporal-abort');
    const swept = await sweep();
    expect(await health()).toBe('Degraded');
    expect((await temporalGitops('apply', '--intent', `${kube.name}/shop`)).code).toBe(1);

    // What the CronJob controller records of that sweep, after an earlier one that passed.
    const [earlier, now] = ['2026-01-01T00:00:00Z', '2026-01-01T00:05:00Z'];
    const status = { lastScheduleTime: now, lastSuccessfulTime: swept.succeeded ? now : earlier };
    await kube.patch('CronJob', `${SWEEP}/status`, { status });
    commit('v1');
    expect(await app.sync()).toMatchObject({ phase: 'Succeeded', message: '' });
    expect(await health()).toBe('Healthy');

    const { entries } = JSON.parse((await temporalGitops('history', `${kube.name}/shop`, '-o', 'json')).stdout);
    expect(entries).toContainEqual(expect.objectContaining({ type: 'write', buildId: 'v2', commit: bad }));
    expect(entries).toContainEqual(expect.objectContaining({ action: 'abort', by: expect.stringMatching(/^argocd@/) }));
  });

  test('a sweep’s write has the commit that was last synced', async (context) => {
    const { kube, ns, app, files, sweep, deployment, temporalGitops } = await shop(context);
    await app.deploy(files({ orders: {} }));
    const unrelated = app.commit({ ...files({ orders: {} }), 'README.md': 'Shop' });
    expect(await app.status()).toMatchObject({ sync: 'Synced' });
    await app.sync();
    await ns.history(deployment(), ['v1', 'v2']);
    await ns.waitUnpolled(deployment());
    await sweep();
    const { entries } = JSON.parse((await temporalGitops('history', `${kube.name}/shop`, '-o', 'json')).stdout);
    expect(entries).toMatchObject([{ action: 'delete-version', buildId: 'v1', commit: unrelated }]);
  });

  test('a sync does not wait for a build that the controller never finishes rolling out', async (context) => {
    const made = await shop(context, {
      app: () => ({ health: { WorkerDeployment: 'return {status = "Progressing"}' } }),
    });
    made.app.commit(made.files({}, {}, ...controllerWorker(made)));
    expect(await made.app.sync({ timeout: 60_000 })).toMatchObject({ phase: 'Succeeded', message: '' });
    expect(await made.kube.names('WorkerDeployment')).toEqual(['orders']);
  });

  async function preview(context) {
    const made = await shop(context);
    const name = `${made.ns.name}-preview`;
    const namespace = {
      apiVersion: 'temporal-gitops.dev/v1alpha1',
      kind: 'TemporalNamespace',
      metadata: { name, annotations: { 'temporal-gitops.dev/deletion-policy': 'delete' } },
      spec: { retention: '24h' },
    };
    await made.app.deploy(made.files({}, { teardown: true }, namespace));
    const exists = async () => {
      const { namespaces } = await made.ns.service.listNamespaces({ pageSize: 1000 });
      return namespaces.some(({ namespaceInfo }) => namespaceInfo.name === name);
    };
    expect(await exists()).toBe(true);
    return { ...made, exists };
  }

  test('a teardown finishes although Argo CD takes its hook for finished', async (context) => {
    const { kube, app, exists } = await preview(context);
    expect(await app.delete({ staleCache: true })).toMatchObject({ phase: 'Succeeded' });
    expect(await exists()).toBe(false);
    expect(await kube.names('ConfigMap')).not.toContain(GUARD);
  });

  test('a sweep finishes the teardown of a hook that Argo CD will not try again', async (context) => {
    const { kube, app, sweep, exists } = await preview(context);
    const hook = (await app.refresh()).find(({ metadata }) => metadata.name === 'shop-temporal-teardown');
    await kube.apply({ ...hook, spec: { ...hook.spec, suspend: true } });
    await kube.kubectl(['delete', 'configmap', GUARD, '--wait=false']);
    await sweep();
    expect(await exists()).toBe(false);
    await waitUntil('the guard to go', async () => !(await kube.get('ConfigMap', GUARD)));
  });

  test('the guard goes with no teardown when it is deleted by hand, or when teardown is turned off', async (context) => {
    const { kube, app, files, sweep, exists } = await preview(context);
    await kube.kubectl(['delete', 'configmap', GUARD, '--wait=false']);
    await sweep();
    expect([await exists(), await kube.get('ConfigMap', GUARD)]).toEqual([true, undefined]);
    await app.sync();
    expect(await kube.names('ConfigMap')).toContain(GUARD);
    await app.deploy(files({}));
    expect(await kube.names('ConfigMap')).not.toContain(GUARD);
  });
});
