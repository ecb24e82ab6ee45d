import { afterAll, beforeAll, describe, test } from 'vitest';
import { openCluster } from '../../../src/clients/kubernetes/index.js';
import { clearKept } from '../../../src/job/cleanup/clear.js';
import { renderPackage } from '../../../src/manifests/package/render.js';
import { configMap, deployment, object, read, sync } from '../../manifests/package/package.js';
import { joinCluster, noCluster, type TestCluster } from '../../support/cluster.js';
import { waitUntil } from '../../support/wait.js';
import {
  account,
  CLEANUP,
  claim,
  ledger,
  ledgerOf,
  OPTIONS,
  ofCleanup,
  pulling,
  secret,
  web,
  worker,
} from './manifests.js';

const keda = (kind: string, name: string, spec) => object('keda.sh/v1alpha1', kind, name, { spec });
const records = async (kube) => (await kube.names('Role')).filter((name) => name.startsWith(`${CLEANUP}-`));
const KEEP = { [OPTIONS]: 'Prune=false' };

describe.skipIf(noCluster()).concurrent('the cleanup, with its own rights', () => {
  let cluster: TestCluster;
  beforeAll(async () => {
    cluster = await joinCluster();
  });
  afterAll(() => cluster.stop());

  async function open() {
    const kube = await cluster.namespace();
    const ref = { name: 'shop', namespace: kube.name };
    const applied = new Map();
    await kube.apply(ledger(kube.name));

    /** Applies a commit with no hooks, and then prunes as an engine does. */
    async function apply(manifests, { skipped = /^$/, spec = {}, prune = true } = {}) {
      const rendered = renderPackage(read([sync(spec, ref), ...manifests])).filter(({ kind }) => kind !== 'Job');
      const some = rendered.filter(({ name }) => !skipped.test(name));
      await kube.apply(some.map(({ value }) => value));
      for (const one of some) applied.set(`${one.kind}/${one.name}`, one);
      for (const { kind, name, annotations } of prune ? applied.values() : [])
        if (
          !rendered.some((one) => one.kind === kind && one.name === name) &&
          !/Prune=false/.test(annotations[OPTIONS])
        )
          await kube.delete(kind, name);
    }
    async function dropVersion(tag: string) {
      for (const kind of ['Deployment', 'ScaledObject'])
        for (const name of await kube.names(kind)) if (name.includes(`-${tag}-`)) await kube.delete(kind, name);
    }
    /** Says what was deleted, and the warnings. */
    async function clear(overrides = (_kept) => ({})) {
      const { kept } = await openCluster(ref, { env: { KUBECONFIG: await kube.kubeconfigOf(CLEANUP) } });
      const told: string[] = [];
      await clearKept({ ...kept, ...overrides(kept) }, ref, async ({ message }) => {
        told.push(message.match(/^Deletes (?:the )?(record|[^,]+)/)?.[1] ?? message);
      });
      return told;
    }
    return { kube, apply, dropVersion, clear };
  }

  const v1 = (annotations = {}) => [worker('v1', { serviceAccountName: 'old' }), account('old', annotations)];
  const v2 = [worker('v2', { serviceAccountName: 'new' }), account('new')];
  const annotate = (annotations) => (kube) => kube.patch('ServiceAccount', 'old', { metadata: { annotations } });
  const stranger = (kube) => kube.apply(web({ serviceAccountName: 'old' }));

  test.for([
    ['has left Git', v1(), v2, undefined, ['ServiceAccount old', 'record']],
    ['has left with the last worker', v1(), [], undefined, ['ServiceAccount old', 'record', 'cleanup']],
    ['is still in Git', v1(), [...v2, account('old')], undefined, []],
    ['Git’s build names, but Git lacks', v1(), [worker('v2', { serviceAccountName: 'old' })], undefined, []],
    ['another Deployment uses', v1(), v2, stranger, []],
    ['the user keeps', v1(KEEP), v2, undefined, ['record']],
    ['a person has marked in the cluster', v1(), v2, annotate({ [OPTIONS]: 'Prune=confirm' }), ['record']],
    ['another package keeps now', v1(), v2, annotate({ 'temporal-gitops.dev/kept-for': 'other' }), ['record']],
    ['someone has deleted', v1(), v2, (kube) => kube.delete('ServiceAccount', 'old'), ['record']],
  ])('an account that %s', async ([what, before, after, meanwhile, expected], { expect }) => {
    const { kube, apply, dropVersion, clear } = await open();
    await apply(before);
    await apply(after);
    expect(await clear()).toEqual(what === 'is still in Git' ? ['record'] : []);
    await dropVersion('v1');
    await meanwhile?.(kube);
    expect(await clear()).toEqual(expected);
    const isGone = what === 'someone has deleted' || expected.includes('ServiceAccount old');
    expect(Boolean(await kube.get('ServiceAccount', 'old'))).toBe(!isGone);
    if (expected.includes('cleanup')) await waitUntil('its rights to go', async () => !(await ofCleanup(kube)).length);
    expect((await kube.names('RoleBinding')).sort()).toEqual((await kube.names('Role')).sort());
  });

  test('a version with no pods keeps the default account and what its injector needs', async ({ expect }) => {
    const { apply, clear } = await open();
    const annotations = { 'vault.hashicorp.com/tls-secret': 'ca' };
    await apply([
      worker('v1', { annotations }),
      { ...account('default'), ...pulling('key') },
      secret('key'),
      secret('ca'),
    ]);
    await apply(v2);
    expect(await clear()).toEqual([]);
  });

  const withKey = (tag: string) => worker(tag, pulling('key'));

  test.for([
    ['has left Git', [v2], true],
    ['left a commit after its last use', [[...v2, secret('key')], v2], true],
    ['left with the last other workload that used it', [[...v2, secret('key'), web(pulling('key'))], v2], true],
    ['left a commit after the last worker', [[secret('key')], [account('a')]], true],
    ['is still in Git', [[...v2, secret('key')]], false],
    ['came back with a revert', [v2, [withKey('v3'), secret('key')]], false],
    ['the user has marked since', [[withKey('v1'), secret('key', KEEP)], v2], false],
    ['only an account in Git names', [[v2[0], { ...account('new'), ...pulling('key') }]], false],
  ])('a Secret that %s', async ([, commits, goes], { expect }) => {
    const { kube, apply, dropVersion, clear } = await open();
    for (const commit of [[withKey('v1'), secret('key')], ...commits])
      await apply(commit, { spec: { engine: 'plain' } });
    await clear();
    expect(await kube.names('Secret')).toEqual(['key']);
    await dropVersion('v1');
    await clear();
    expect(await kube.names('Secret')).toEqual(goes ? [] : ['key']);
  });

  test.for([
    ['is an old one', v2, /Run "temporal-gitops restore orders PATH --build v1-/, []],
    ['has the last kept object', [worker('v2')], /Run "temporal-gitops restore/, ['cleanup']],
    ['is of a removed worker', [], /Put the managed worker back in Git as it was and run "/, ['cleanup']],
    ['is Git’s build', [withKey('v1'), account('a')], /is missing\. Sync,/, []],
  ])('someone deletes the Deployment of a version that has work, and %s', async ([, after, mend, last], { expect }) => {
    const { kube, apply, dropVersion, clear } = await open();
    await apply([withKey('v1'), secret('key')]);
    await kube.apply(ledger(kube.name, await kube.list('Deployment')));
    await apply(after);
    expect(await clear()).toEqual([]);
    await dropVersion('v1');
    expect([await clear(), await kube.names('Secret')]).toEqual([[expect.stringMatching(mend)], ['key']]);
    await kube.apply(ledger(kube.name));
    expect(await clear()).toEqual(['Secret key', 'record', ...last]);
  });

  test('someone deletes one of a version’s two Deployments', async ({ expect }) => {
    const { kube, apply, clear } = await open();
    const other = deployment({ name: 'other', key: 'orders', spec: { replicas: 0 } });
    await apply([withKey('v1'), other, secret('key'), secret('unused')]);
    await kube.apply(ledger(kube.name, await kube.list('Deployment')));
    const [first] = (await kube.names('Deployment')).sort();
    await apply(v2);
    expect(await clear()).toEqual(['Secret unused']);
    await kube.delete('Deployment', first);
    expect(await clear()).toEqual([
      expect.stringMatching(/^Keeps Secret key, .* its Deployment orders, .* is missing/),
    ]);
  });

  test('nothing goes until a lost ledger has been written again', async ({ expect }) => {
    const { kube, apply, clear } = await open();
    await apply([...v2, secret('key')]);
    await apply(v2);
    await kube.delete('ConfigMap', 'shop-temporal-ledger');
    const held = [
      expect.stringMatching(/^Keeps Secret key, .* the ledger does not say which versions of worker orders/),
    ];
    expect(await clear()).toEqual(held);
    // A sweep stores the ledger before it asks Temporal, which may not answer.
    await kube.apply(ledgerOf({}));
    expect(await clear()).toEqual(held);
    await kube.apply(ledger(kube.name));
    expect(await clear()).toEqual(['Secret key', 'record']);
  });

  test('nothing goes until the engine prunes', async ({ expect }) => {
    const { kube, apply, clear } = await open();
    await apply([secret('key')]);
    await apply([account('a'), secret('key')], { prune: false });
    expect(await clear()).toEqual(['record']);
    expect((await kube.names('ConfigMap')).filter((name) => name.startsWith(CLEANUP))).toEqual(await records(kube));

    await apply([account('a')], { prune: false });
    expect(await clear()).toEqual([expect.stringMatching(/needs Secret key .* has not pruned ConfigMap shop-/)]);
    await apply([account('a')]);
    expect(await clear()).toEqual(['Secret key', 'record']);
  });

  test('a volume claim is left to a person, and the warning ends with it', async ({ expect }) => {
    const { kube, apply, dropVersion, clear } = await open();
    await apply([
      worker('v1', { volumes: [{ name: 'a', persistentVolumeClaim: { claimName: 'data' } }] }),
      claim('data'),
    ]);
    await apply(v2);
    expect(await clear()).toEqual([]);
    await dropVersion('v1');
    expect(await clear()).toEqual([expect.stringContaining('delete persistentvolumeclaims/data"')]);
    await kube.kubectl(['delete', 'persistentvolumeclaims/data', '--wait=false']);
    expect(await clear()).toEqual(['record']);
  });

  describe('a producer of a Secret', () => {
    const producer = (name: string) =>
      object('external-secrets.io/v1alpha1', 'ExternalSecret', name, { spec: { target: { name: 'key' } } });

    test.for([
      ['goes once Git has another', web(pulling('key')), [producer('new')], ['ExternalSecret old', 'record']],
      ['stays if Git has no other', web(pulling('key')), [account('a')], []],
      ['stays for a version, whose keys the other may lack', withKey('v1'), [producer('new')], []],
    ])('%s', async ([, user, after, expected], { expect }) => {
      const { apply, clear } = await open();
      await apply([user, producer('old')]);
      await apply([user, ...after]);
      expect(await clear()).toEqual(expected);
    });

    test('does not take with it the Secret that Git has put in its place', async ({ expect }) => {
      const { kube, apply, clear } = await open();
      await apply([producer('old')]);
      const { apiVersion, kind, metadata } = await kube.get('ExternalSecret', 'old');
      await apply([secret('key')]);
      const ownerReferences = [{ apiVersion, kind, name: 'old', uid: metadata.uid }];
      await kube.patch('Secret', 'key', { metadata: { ownerReferences } });
      expect(await clear()).toEqual(['ExternalSecret old', 'record']);
      const isFree = async () => !(await kube.get('Secret', 'key'))?.metadata.ownerReferences;
      await waitUntil('Kubernetes to collect the producer', isFree, { timeout: 120_000 });
      expect(await kube.names('Secret')).toEqual(['key']);
    });

    test('keeps the Secret that it has made again, with a copy of our mark', async ({ expect }) => {
      const { kube, apply, clear } = await open();
      await apply([secret('key')]);
      await apply([producer('new')]);
      await kube.delete('Secret', 'key');
      await kube.apply(secret('key', { 'temporal-gitops.dev/kept-for': 'shop' }));
      expect(await clear()).toEqual(['record']);
    });
  });

  test('an optional ConfigMap stays for a version, but not for another workload', async ({ expect }) => {
    const { apply, dropVersion, clear } = await open();
    const volumes = (name) => [{ name: 'a', configMap: { name, optional: true } }];
    const others = [web({ volumes: volumes('flags') }), account('a')];
    const optional = worker('v1', { volumes: [{ name: 'a', secret: { secretName: 'key', optional: true } }] });
    await apply([...others, optional, configMap('flags', {}), secret('key')]);
    await apply(others);
    expect(await clear()).toEqual(['ConfigMap flags']);
    await dropVersion('v1');
    expect(await clear()).toEqual(['Secret key', 'record']);
  });

  const triggers = [{ type: 'x', authenticationRef: { name: 'login' } }];
  const scaled = [worker('v1'), keda('ScaledObject', 'orders', { scaleTargetRef: { name: 'orders' }, triggers })];

  test('a trigger’s credentials go with the ScaledObject', async ({ expect }) => {
    const { apply, dropVersion, clear } = await open();
    await apply([
      ...scaled,
      keda('TriggerAuthentication', 'login', { secretTargetRef: [{ name: 'key' }] }),
      secret('key'),
    ]);
    await apply(v2);
    expect(await clear()).toEqual([]);
    await dropVersion('v1');
    expect((await clear()).sort()).toEqual(['Secret key', 'TriggerAuthentication login', 'record']);
  });

  test('what an object that the user keeps names stays as long as that is needed', async ({ expect }) => {
    const { apply, dropVersion, clear } = await open();
    const login = keda('TriggerAuthentication', 'login', { vault: { serviceAccount: 'old' } });
    await apply([...scaled, { ...login, metadata: { name: 'login', annotations: KEEP } }, account('old')]);
    await apply(v2);
    expect([await clear(), await clear()]).toEqual([[], []]);
    await dropVersion('v1');
    expect(await clear()).toEqual(['ServiceAccount old', 'record']);
  });

  test('an account that another Application has taken over stays', async ({ expect }) => {
    const { kube, apply, dropVersion, clear } = await open();
    await apply(v1());
    const by = (app: string) => ({ 'argocd.argoproj.io/tracking-id': `${app}:/x` });
    await kube.patch('Role', (await records(kube))[0], { metadata: { annotations: by('shop') } });
    await apply(v2);
    await Promise.all([annotate(by('platform'))(kube), dropVersion('v1')]);
    expect(await clear()).toEqual(['record']);
  });

  test('nothing goes while a record is still to be applied, or after a revert', async ({ expect }) => {
    const { apply, dropVersion, clear } = await open();
    await apply(v1());
    await apply(v2, { skipped: /-cleanup-/ });
    await dropVersion('v1');
    expect(await clear()).toEqual([]);
    await apply(v2);
    await apply(v1(), { skipped: /^orders-/ });
    expect(await clear()).toEqual([]);
  });

  test('a Secret stays while the sync that gives it the user’s mark has not got that far, and can still go', async ({
    expect,
  }) => {
    const { kube, apply, clear } = await open();
    await apply([secret('key')]);
    await apply([secret('key', KEEP)], { skipped: /^key$/ });
    expect([await clear(), await kube.names('Secret')]).toEqual([[], ['key']]);
    await apply([account('a')]);
    expect(await clear()).toEqual(['Secret key', 'record', 'record']);
  });

  test('nothing goes when someone has deleted all the ConfigMaps', async ({ expect }) => {
    const { kube, apply, clear } = await open();
    await apply([secret('key')]);
    await kube.kubectl(['delete', 'configmaps', '--all']);
    expect([await clear(), await kube.names('Secret')]).toEqual([[], ['key']]);
  });

  test('nothing goes under dryRun', async ({ expect }) => {
    const { apply, clear } = await open();
    await apply([secret('key')]);
    await apply([], { spec: { dryRun: true } });
    expect(await clear()).toEqual([]);
  });

  test.for([
    ['it changes', ({ kube }) => annotate({ 'temporal-gitops.dev/kept-for': null })(kube), /409/],
    ['a revert starts', ({ apply }) => apply(v1(), { skipped: /^old$|^orders-/ }), /A sync has changed/],
  ])('an account stays if %s just before its delete', async ([, meanwhile, error], { expect }) => {
    const { kube, apply, dropVersion, clear } = await open();
    await apply(v1());
    await apply(v2);
    await dropVersion('v1');
    const late = (kept) => ({
      inEachUser: (...args) => kept.inEachUser(...args).finally(() => meanwhile({ kube, apply })),
    });
    await expect(clear(late)).rejects.toThrow(error);
    expect(await kube.names('ServiceAccount')).toContain('old');
  });

  test('the cleanup deletes its own pull Secret only in its last run', async ({ expect }) => {
    const { apply, dropVersion, clear } = await open();
    await apply([withKey('v1'), secret('key'), secret('pull')], { spec: { jobs: pulling('pull') } });
    await apply([]);
    expect(await clear()).toEqual([]);
    await dropVersion('v1');
    expect((await clear()).sort()).toEqual(['Secret key', 'Secret pull', 'cleanup', 'record', 'record']);
  });

  test('a cluster-wide object is left to a person, whose command ends the warning', async ({ expect }) => {
    const { kube, apply, dropVersion, clear } = await open();
    const priority = object('scheduling.k8s.io/v1', 'PriorityClass', kube.name, { value: 1 });
    await apply([worker('v1', { priorityClassName: kube.name }), priority]);
    await apply([...v2, priority]);
    await apply(v2);
    expect(await clear()).toEqual(['record']);
    await dropVersion('v1');
    const [warning] = await clear();
    for (const [, command] of warning.matchAll(/"kubectl (.*?)"/g))
      expect(await kube.kubectl(command.split(' '))).toMatchObject({ code: 0 });
    expect([await cluster.api.get('PriorityClass', undefined, kube.name), await clear()]).toEqual([undefined, []]);
  });
});
