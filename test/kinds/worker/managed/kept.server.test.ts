import { afterAll, beforeAll, describe, test } from 'vitest';
import { openCluster } from '../../../../src/clients/kubernetes/index.js';
import { clearKept } from '../../../../src/job/kept-objects.js';
import { toYaml } from '../../../../src/manifests/krm/index.js';
import { renderPackage } from '../../../../src/manifests/package/render.js';
import { finish, openShop, PATIENT } from '../../../commands/restore/shop.js';
import { configMap, deployment, object, read, sync } from '../../../manifests/package/package.js';
import { joinCluster, noCluster } from '../../../support/cluster.js';
import { ageLedger, temporalSync } from '../../../support/package.js';
import { startTemporal } from '../../../support/temporal.js';
import { waitUntil } from '../../../support/wait.js';

const account = (name: string, annotations = {}) =>
  object('v1', 'ServiceAccount', name, { metadata: { name, annotations } });
const CLEANUP = 'shop-temporal-cleanup';
const OPTIONS = 'argocd.argoproj.io/sync-options';
const secret = (name: string) => object('v1', 'Secret', name);
const keda = (kind: string, name: string, spec) => object('keda.sh/v1alpha1', kind, name, { spec });
const records = async (kube) => (await kube.names('Role')).filter((name) => name.includes('-kept-'));

function worker(tag: string, { annotations = {}, replicas = 0, ...pod } = {}) {
  const container = { image: `example.com/worker:${tag}`, env: [{ name: 'TASK_QUEUE', value: 'orders' }] };
  const plain = deployment({ container, spec: { replicas } });
  Object.assign(plain.spec.template.spec, pod);
  Object.assign(plain.spec.template.metadata, { annotations });
  return plain;
}

describe.skipIf(noCluster()).concurrent('what old versions keep', () => {
  let [cluster, temporal] = [];
  beforeAll(async () => {
    [cluster, temporal] = await Promise.all([joinCluster(), startTemporal()]);
  });
  afterAll(() => Promise.all([cluster.stop(), temporal.stop()]));

  test('stays while the version runs, and goes with it, even after a lost ledger', async ({ expect }) => {
    const [kube, ns] = await Promise.all([cluster.namespace(), temporal.namespace()]);
    const shop = await openShop(ns, kube.name);
    const { app, deploy } = shop.application(cluster);
    function files(tag: string) {
      const annotations = { 'vault.hashicorp.com/agent-configmap': `agent-${tag}` };
      const manifests = [
        { ...temporalSync(ns, {}, { workers: { orders: {} } }), metadata: { name: 'shop', namespace: kube.name } },
        worker(tag, { annotations, replicas: 1, serviceAccountName: tag, imagePullSecrets: [{ name: tag }] }),
        ...[account(tag), secret(tag), configMap(`agent-${tag}`, {})],
      ];
      return { 'app/all.yaml': manifests.map((one) => toYaml(one)).join('---\n') };
    }
    async function left(tag: string) {
      const found = [kube.get('ServiceAccount', tag), kube.get('ConfigMap', `agent-${tag}`), kube.get('Secret', tag)];
      return (await Promise.all(found)).flatMap((one) => one?.kind ?? []);
    }
    const sweep = async () => (await kube.runCronJob('shop-temporal-sweep')).logs;
    const cleanUp = async () => (await kube.runCronJob(CLEANUP)).logs;
    const ALL = ['ServiceAccount', 'ConfigMap', 'Secret'];

    expect(await deploy(files('v1'))).toMatchObject({ phase: 'Succeeded' });
    const run = await shop.startOn('v1');
    expect(await deploy(files('v2'))).toMatchObject({ phase: 'Succeeded' });
    expect([await sweep(), await cleanUp()].join()).not.toContain('kept-');
    expect(await left('v1')).toEqual(ALL);

    expect(await finish(run)).toMatch(/^v1/);
    async function isCleared() {
      await ageLedger(kube);
      await sweep();
      return (await left('v1')).length === 1;
    }
    await waitUntil('what v1 needed to go', isCleared, PATIENT);
    expect([await left('v1'), await left('v2'), Object.keys(await shop.tagged())]).toEqual([['Secret'], ALL, ['v2']]);

    await kube.delete('ConfigMap', 'shop-temporal-ledger');
    expect(await cleanUp()).toContain('Deletes Secret v1,');
    expect([await sweep(), await cleanUp()].join()).not.toContain('kept-');
    expect([await left('v1'), await left('v2'), (await records(kube)).length]).toEqual([[], ALL, 2]);
    expect((await app.status()).sync).toBe('Synced');
    const ask = ['auth', 'can-i', '--list', `--as=system:serviceaccount:${kube.name}:shop-temporal-jobs`];
    expect((await kube.kubectl(ask)).stdout).not.toContain('secrets');

    // As after `helm uninstall`, which leaves what is never pruned.
    await kube.delete('ConfigMap', 'shop-temporal-intent');
    await kube.triggerCronJob(CLEANUP);
    await waitUntil('the cleanup to remove itself', async () => !(await kube.get('CronJob', CLEANUP)), PATIENT);
    expect(await left('v2')).toEqual(ALL);
  });

  /** Applies commits with no hooks, and clears up as the Jobs' account, or as the cleanup's. */
  async function open() {
    const kube = await cluster.namespace();
    const ref = { name: 'shop', namespace: kube.name };
    async function apply(manifests, skipped = /^$/, spec = {}) {
      const rendered = renderPackage(read([sync(spec, ref), ...manifests])).filter(({ kind }) => kind !== 'Job');
      await kube.apply(rendered.filter(({ name }) => !skipped.test(name)).map(({ value }) => value));
    }
    async function dropVersion(tag: string) {
      for (const kind of ['Deployment', 'ScaledObject'])
        for (const name of await kube.names(kind)) if (name.includes(`-${tag}-`)) await kube.delete(kind, name);
    }
    async function clear(deleter = 'jobs', beforeWrite = async () => {}) {
      const { kept } = await openCluster(ref, {
        env: { KUBECONFIG: await kube.kubeconfigOf(`shop-temporal-${deleter}`) },
      });
      const deleted: string[] = [];
      const notes = await clearKept(kept, read([sync({}, ref)]).intent, deleter, async ({ message }, send) => {
        await beforeWrite();
        await send();
        deleted.push(message.match(/^Deletes (Role|[^,]+)/)[1]);
      });
      return [...deleted, ...notes.map(({ reason }) => reason)];
    }
    return { kube, apply, dropVersion, clear };
  }

  const v1 = (annotations = {}) => [worker('v1', { serviceAccountName: 'old' }), account('old', annotations)];
  const v2 = [worker('v2', { serviceAccountName: 'new' }), account('new')];
  const annotate = (annotations) => (kube) => kube.patch('ServiceAccount', 'old', { metadata: { annotations } });
  const stranger = (kube) => kube.apply({ ...worker('x', { serviceAccountName: 'old' }), metadata: { name: 'web' } });

  test.for([
    ['has left Git', v1(), v2, undefined, ['ServiceAccount old', 'Role']],
    ['has left with the last worker', v1(), [], undefined, ['ServiceAccount old', 'Role']],
    ['is still in Git', v1(), [...v2, account('old')], undefined, []],
    ['Git’s build needs too', v1(), [worker('v2', { serviceAccountName: 'old' }), account('old')], undefined, []],
    ['Git’s build names, but Git lacks', v1(), [worker('v2', { serviceAccountName: 'old' })], undefined, []],
    ['another Deployment uses', v1(), v2, stranger, []],
    ['the user keeps', v1({ [OPTIONS]: 'Prune=false' }), v2, undefined, ['Role']],
    ['another package keeps now', v1(), v2, annotate({ 'temporal-gitops.dev/kept-for': 'other' }), ['Role']],
    ['someone has deleted', v1(), v2, (kube) => kube.delete('ServiceAccount', 'old'), ['Role']],
  ])('an account that %s', async ([what, before, after, meanwhile, expected], { expect }) => {
    const { kube, apply, dropVersion, clear } = await open();
    await apply(before);
    await apply(after);
    if (expected.length > 0) expect(await clear()).toEqual([]);
    else await clear();
    await dropVersion('v1');
    await meanwhile?.(kube);
    expect([await clear(), await clear()]).toEqual([expected, []]);
    const isGone = what === 'someone has deleted' || expected.includes('ServiceAccount old');
    expect(Boolean(await kube.get('ServiceAccount', 'old'))).toBe(!isGone);
    expect((await kube.names('RoleBinding')).sort()).toEqual((await kube.names('Role')).sort());
  });

  test('an account goes with its version even if it left Git one commit after its last use', async ({ expect }) => {
    const { kube, apply, dropVersion, clear } = await open();
    for (const commit of [v1(), [...v2, account('old')], v2]) await apply(commit);
    expect((await kube.get('ServiceAccount', 'old')).metadata.annotations).toHaveProperty([OPTIONS], 'Prune=false');
    await dropVersion('v1');
    expect((await clear()).sort()).toEqual(['Role', 'Role', 'ServiceAccount old']);
  });

  test('what an object that the user keeps names stays as long as that is needed', async ({ expect }) => {
    const { apply, dropVersion, clear } = await open();
    const triggers = [{ type: 'x', authenticationRef: { name: 'login' } }];
    const login = keda('TriggerAuthentication', 'login', { vault: { serviceAccount: 'old' } });
    await apply([
      ...[worker('v1'), keda('ScaledObject', 'orders', { scaleTargetRef: { name: 'orders' }, triggers })],
      ...[{ ...login, metadata: { name: 'login', annotations: { [OPTIONS]: 'Prune=false' } } }, account('old')],
    ]);
    await apply(v2);
    expect([await clear(), await clear()]).toEqual([[], []]);
    await dropVersion('v1');
    expect(await clear()).toEqual(['ServiceAccount old', 'Role']);
  });

  test('an account that another Application has taken over stays', async ({ expect }) => {
    const { kube, apply, dropVersion, clear } = await open();
    await apply(v1());
    const by = (app: string) => ({ 'argocd.argoproj.io/tracking-id': `${app}:/x` });
    await kube.patch('Role', (await records(kube))[0], { metadata: { annotations: by('shop') } });
    await apply(v2);
    await Promise.all([annotate(by('platform'))(kube), dropVersion('v1')]);
    expect(await clear()).toEqual(['Role']);
  });

  test('nothing goes while a sync is half applied, or after a revert', async ({ expect }) => {
    const { apply, dropVersion, clear } = await open();
    await apply(v1());
    await apply(v2, /-kept-/);
    await dropVersion('v1');
    expect(await clear()).toEqual([]);
    await apply(v2);
    await apply(v1(), /^orders-/);
    expect(await clear()).toEqual([]);
  });

  test('an account that changes just before its delete stays', async ({ expect }) => {
    const { kube, apply, dropVersion, clear } = await open();
    await apply(v1());
    await apply(v2);
    await dropVersion('v1');
    expect(await clear('jobs', () => annotate({ 'temporal-gitops.dev/kept-for': null })(kube))).toEqual(['kept-stuck']);
    expect(await clear()).toEqual(['Role']);
  });

  test('a trigger’s credentials go with the ScaledObject, and the cleanup with its last Secret', async ({ expect }) => {
    const { kube, apply, dropVersion, clear } = await open();
    const triggers = [{ type: 'x', authenticationRef: { name: 'login' } }];
    await apply([
      ...[worker('v1'), keda('ScaledObject', 'orders', { scaleTargetRef: { name: 'orders' }, triggers })],
      ...[keda('TriggerAuthentication', 'login', { secretTargetRef: [{ name: 'key' }] }), secret('key')],
    ]);
    await apply(v2);
    expect([await clear(), await clear('cleanup')]).toEqual([[], []]);
    await dropVersion('v1');
    expect([await clear(), await clear()]).toEqual([['TriggerAuthentication login'], []]);
    expect(await clear('cleanup')).toEqual(['Secret key', 'Role']);
    await clear();
    for (const kind of ['CronJob', 'ServiceAccount', 'Role', 'RoleBinding'])
      expect((await kube.names(kind)).join(), kind).not.toContain(CLEANUP);
    expect(await records(kube)).toHaveLength(1);
  });

  const withKey = (tag: string) => worker(tag, { imagePullSecrets: [{ name: 'key' }] });
  const userKept = { ...secret('key'), metadata: { name: 'key', annotations: { [OPTIONS]: 'Prune=false' } } };
  const web = { ...withKey('x'), metadata: { name: 'web' } };

  test.for([
    ['has left Git', [v2], true],
    ['left a commit after its last use', [[...v2, secret('key')], v2], true],
    ['left a commit after the last worker', [[secret('key')], []], true],
    ['is still in Git', [[...v2, secret('key')]], false],
    ['is in Git for another workload', [[...v2, secret('key'), web]], false],
    ['came back with a revert', [v2, [withKey('v3'), secret('key')]], false],
    ['the user has marked since', [[withKey('v1'), userKept], v2], false],
    [
      'only an account in Git names',
      [[worker('v2', { serviceAccountName: 'a' }), { ...account('a'), imagePullSecrets: [{ name: 'key' }] }]],
      false,
    ],
  ])('a Secret that %s', async ([, commits, goes], { expect }) => {
    const { kube, apply, dropVersion, clear } = await open();
    async function isThereAfterCleaning() {
      expect([...(await clear()), ...(await clear('cleanup'))]).not.toContain('kept-stuck');
      return Boolean(await kube.get('Secret', 'key'));
    }
    for (const commit of [[withKey('v1'), secret('key')], ...commits]) await apply(commit);
    if (goes) {
      expect((await kube.get('Secret', 'key')).metadata.annotations[OPTIONS]).toContain('Prune=false');
      expect(await isThereAfterCleaning()).toBe(true);
    }
    await dropVersion('v1');
    expect(await isThereAfterCleaning()).toBe(!goes);
  });

  test('a Secret stays while the sync that takes our mark off it has not got that far', async ({ expect }) => {
    const { kube, apply, clear } = await open();
    await apply([...v2, secret('key')]);
    await apply([...v2, userKept], /^key$|-sweep$/);
    expect([await clear('cleanup'), await kube.names('Secret')]).toEqual([[], ['key']]);
  });

  test('the cleanup deletes its own pull Secret last', async ({ expect }) => {
    const { apply, dropVersion, clear } = await open();
    await apply([withKey('v1'), secret('key'), secret('pull')], undefined, {
      jobs: { imagePullSecrets: [{ name: 'pull' }] },
    });
    await apply(v2);
    expect(await clear('cleanup')).toEqual([]);
    await dropVersion('v1');
    expect((await clear('cleanup')).sort()).toEqual(['Role', 'Role', 'Secret key', 'Secret pull']);
  });

  test('a volume claim is left to a person, with the command', async ({ expect }) => {
    const { kube, apply, dropVersion, clear } = await open();
    const spec = { accessModes: ['ReadWriteMany'], resources: { requests: { storage: '1Gi' } } };
    const volumes = [{ name: 'data', persistentVolumeClaim: { claimName: 'data' } }];
    await apply([worker('v1', { volumes }), object('v1', 'PersistentVolumeClaim', 'data', { spec })]);
    await apply(v2);
    expect(await clear()).toEqual([]);
    await dropVersion('v1');
    expect([await clear(), await kube.names('PersistentVolumeClaim')]).toEqual([['kept-unused'], ['data']]);
  });
});
