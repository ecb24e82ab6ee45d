import { describe, expect, test } from 'vitest';
import { runAction, shipped } from '../../support/argocd/lua.js';
import { noCluster } from '../../support/cluster.js';
import { missing } from '../../support/programs.js';
import { waitUntil } from '../../support/temporal.js';
import { startWorker } from '../../support/worker.js';
import { controllerWorker, postSync, SWEEP, useShops } from './shop.js';

const GUARD = 'shop-temporal-guard';
const rollout = { strategy: 'Progressive', steps: [{ rampPercentage: 25, pauseDuration: '1h' }] };

const actionsIn =
  (kube) =>
  async (name: string, parameters = {}) => {
    const job = runAction(name, await kube.get('CronJob', SWEEP), parameters);
    const { stdout, stderr } = await kube.kubectl(['create', '-f', '-', '-o', 'json'], JSON.stringify(job));
    expect(stderr).toBe('');
    return kube.waitForJob(JSON.parse(stdout).metadata.name);
  };

/** What the CronJob controller records of a sweep, after an earlier one that passed. */
function recordSweep(kube, { succeeded }) {
  const [earlier, now] = ['2026-01-01T00:00:00Z', '2026-01-01T00:05:00Z'];
  const status = { lastScheduleTime: now, lastSuccessfulTime: succeeded ? now : earlier };
  return kube.patch('CronJob', `${SWEEP}/status`, { status });
}

describe.skipIf(noCluster() || missing('lua')).concurrent('what Argo CD sees and does', () => {
  const shop = useShops();

  test('a rollout is Progressing, actions steer it, and the revert of a rejected build syncs', async (context) => {
    const scratch = { op: 'add', path: '/spec/volumes', value: [{ name: 'scratch', emptyDir: {} }] };
    const made = await shop(context, { app: () => ({ health: { ConfigMap: shipped().health } }) });
    const { kube, ns, app, files, sweep, deployment, temporalGitops } = made;
    const commit = (buildId: string) =>
      app.commit(files({ orders: { buildId, rollout } }, { jobPatches: [scratch] }, postSync));
    const health = async () => (await app.status()).health;
    const act = actionsIn(kube);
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

    await recordSweep(kube, swept);
    commit('v1');
    expect(await app.sync()).toMatchObject({ phase: 'Succeeded', message: '' });
    expect(await health()).toBe('Healthy');

    const { entries } = JSON.parse((await temporalGitops('history', `${kube.name}/shop`, '-o', 'json')).stdout);
    expect(entries).toContainEqual(expect.objectContaining({ type: 'write', buildId: 'v2', commit: bad }));
    expect(entries).toContainEqual(expect.objectContaining({ action: 'abort', by: expect.stringMatching(/^argocd@/) }));
  });

  test('a failed check is Degraded, and its revert syncs without our health check', async (context) => {
    const health = { ConfigMap: shipped().health };
    const { kube, ns, app, files, sweep, deployment } = await shop(context, { app: () => ({ health }) });
    const worker = await startWorker(ns, { deployment: deployment(), buildId: 'v2', env: { CHECK: 'fail' } });
    context.onTestFinished(() => worker.stop());
    await ns.poll(deployment(), 'v1');
    await ns.setCurrent(deployment(), 'v1');
    const checked = {
      ...rollout,
      steps: [{ rampPercentage: 25, pauseDuration: '1s' }],
      check: { workflowType: 'check' },
    };
    const commit = (buildId: string) => app.commit(files({ orders: { buildId, rollout: checked } }, {}, postSync));

    // On a slow machine the sync hook sees the check fail, and otherwise the sweep does.
    commit('v2');
    await app.sync();
    expect((await app.status()).health).not.toBe('Healthy');
    await app.selfHeal();
    await recordSweep(kube, await sweep());
    expect((await app.status()).health).toBe('Degraded');

    delete health.ConfigMap;
    commit('v1');
    expect(await app.sync()).toMatchObject({ phase: 'Succeeded', message: '' });
  });

  test('actions promote a build in full, roll it back and release the hold', async (context) => {
    const made = await shop(context, { app: () => ({ health: { ConfigMap: shipped().health } }) });
    const { kube, ns, app, files, deployment } = made;
    const act = async (name: string) => {
      const { code, logs } = await actionsIn(kube)(name);
      expect(code, logs).toBe(0);
      return [(await ns.versions(deployment())).v2 === 'Current', (await app.status()).health];
    };
    await Promise.all([ns.poll(deployment(), 'v1'), ns.poll(deployment(), 'v2')]);
    await ns.setCurrent(deployment(), 'v1');
    const steps = [...rollout.steps, { rampPercentage: 50, pauseDuration: '1h' }];
    await app.deploy(files({ orders: { buildId: 'v2', rollout: { ...rollout, steps } } }));
    expect(await act('temporal-promote-full')).toEqual([true, 'Healthy']);
    expect(await act('temporal-rollback')).toEqual([false, 'Suspended']);
    // A release is refused while the cluster names the build that was rolled back from.
    await app.deploy(files({ orders: { buildId: 'v1', rollout } }));
    expect((await app.status()).health).toBe('Suspended');
    expect(await act('temporal-release')).toEqual([false, 'Healthy']);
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
    expect(entries.filter(({ action }) => action !== 'write-notes')).toMatchObject([
      { action: 'delete-version', buildId: 'v1', commit: unrelated },
    ]);
  });

  test('a sync does not wait for a build that the controller never finishes rolling out', async (context) => {
    const made = await shop(context, {
      app: () => ({ health: { WorkerDeployment: 'return {status = "Progressing"}' } }),
    });
    made.app.commit(made.files({}, {}, ...controllerWorker(made)));
    expect(await made.app.sync({ timeout: 60_000 })).toMatchObject({ phase: 'Succeeded', message: '' });
    expect(await made.kube.names('WorkerDeployment')).toEqual(['orders']);
  });

  async function unsyncedPreview(context) {
    const made = await shop(context);
    const name = `${made.ns.name}-preview`;
    const namespace = {
      apiVersion: 'temporal-gitops.dev/v1alpha1',
      kind: 'TemporalNamespace',
      metadata: { name, annotations: { 'temporal-gitops.dev/deletion-policy': 'delete' } },
      spec: { retention: '24h' },
    };
    made.app.commit(made.files({}, { teardown: true }, namespace));
    const exists = async () => {
      const { namespaces } = await made.ns.service.listNamespaces({ pageSize: 1000 });
      return namespaces.some(({ namespaceInfo }) => namespaceInfo.name === name);
    };
    return { ...made, exists };
  }

  async function preview(context, syncOptions = {}) {
    const made = await unsyncedPreview(context);
    await made.app.sync(syncOptions);
    expect(await made.exists()).toBe(true);
    return made;
  }

  test('a preview that is removed during its first sync leaves no namespace', async (context) => {
    const { kube, app, proxy, exists } = await unsyncedPreview(context);
    const ended = await Promise.all([app.sync(), app.delete({ staleCache: true })]);
    expect(ended).toMatchObject([{ phase: 'Succeeded' }, { phase: 'Succeeded' }]);
    expect(proxy.writes().map(({ method }) => method)).toContain('RegisterNamespace');
    expect([await exists(), await kube.get('ConfigMap', GUARD)]).toEqual([false, undefined]);
  });

  test('a teardown hook removes nothing unless Argo CD applied the package, with or without a tracking ID', async (context) => {
    const { kube, app, temporalGitops, exists } = await unsyncedPreview(context);
    const rendered = await app.refresh();
    const [intent, hook] = ['intent', 'teardown'].map((part) =>
      rendered.find(({ metadata }) => metadata.name === `shop-temporal-${part}`),
    );
    const untracked = { ...intent, metadata: { name: intent.metadata.name, labels: intent.metadata.labels } };
    await kube.apply(untracked);
    await temporalGitops('apply', '--intent', `${kube.name}/shop`);
    const runHook = () => temporalGitops(...hook.spec.template.spec.containers[0].args);
    expect(await runHook()).toMatchObject({ code: 1, stderr: expect.stringContaining('Set engine: plain') });
    expect(await exists()).toBe(true);

    const asArgo = ['apply', '--server-side', '--field-manager=argocd-controller', '-f', '-'];
    await kube.kubectl(asArgo, JSON.stringify(untracked));
    expect([(await runHook()).code, await exists()]).toEqual([0, false]);
  });

  test('a teardown that Argo CD takes for finished is tried again, in a first sync that made no sweep', async (context) => {
    const { kube, app, proxy, exists } = await preview(context, { failAt: 'Job/shop-temporal-sync' });
    expect(await kube.names('CronJob')).toEqual([]);
    const isHolding = async () => (await kube.get('ConfigMap', GUARD)).metadata.deletionTimestamp;
    const denial = proxy.inject({
      on: 'DeleteNamespace',
      times: Infinity,
      fault: () => waitUntil('the guard to hold', isHolding).then(() => ({ code: 7, message: 'denied' })),
    });
    const deletion = app.delete({ staleCache: true });
    const first = await waitUntil(
      'the hook to start',
      () => kube.runs({ 'app.kubernetes.io/component': 'teardown' })[0],
    );
    expect((await first.done).code).toBe(75);
    denial.remove();
    expect(await deletion).toMatchObject({ phase: 'Succeeded' });
    expect(await exists()).toBe(false);
    expect(await kube.names('ConfigMap')).not.toContain(GUARD);
  });

  test('a sweep finishes a teardown whose hook does not, and a late hook brings nothing back', async (context) => {
    const { kube, app, sweep, exists, temporalGitops } = await preview(context);
    const hook = (await app.refresh()).find(({ metadata }) => metadata.name === 'shop-temporal-teardown');
    await kube.apply({ ...hook, spec: { ...hook.spec, suspend: true } });
    await kube.kubectl(['delete', 'configmap', GUARD, '--wait=false']);
    await sweep();
    expect(await exists()).toBe(false);
    await waitUntil('the guard to go', async () => !(await kube.get('ConfigMap', GUARD)));

    const late = await kube.get('Job', 'shop-temporal-prepare');
    expect((await temporalGitops(...late.spec.template.spec.containers[0].args)).code).toBe(0);
    expect([await exists(), await kube.get('ConfigMap', GUARD)]).toEqual([false, undefined]);
  });

  test('a renamed TemporalSync’s guard and status go once its intent has, and no other Application’s', async (context) => {
    const { kube, app, files } = await shop(context);
    const before = files({}, { teardown: true });
    await app.deploy(before);
    const { labels } = (await kube.get('ConfigMap', GUARD)).metadata;
    const name = 'other-temporal-status';
    const annotations = { 'argocd.argoproj.io/tracking-id': `${kube.name}-other:/ConfigMap:${kube.name}/${name}` };
    const metadata = { name, annotations, labels: { ...labels, 'temporal-gitops.dev/sync': 'other' } };
    await kube.apply({ apiVersion: 'v1', kind: 'ConfigMap', metadata });
    const left = async () => (await kube.names('ConfigMap')).filter((each) => /-(guard|status)$/.test(each));
    const kept = [name, 'store-temporal-guard', 'store-temporal-status'];

    const renamed = { ...JSON.parse(before['0.json']), metadata: { name: 'store' } };
    await app.deploy({ '0.json': JSON.stringify(renamed) }, { prune: false });
    expect((await left()).sort()).toEqual([...kept, GUARD, 'shop-temporal-status'].sort());
    await kube.delete('ConfigMap', 'shop-temporal-intent');
    await kube.runCronJob('store-temporal-sweep');
    expect((await left()).sort()).toEqual(kept);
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
