import { randomBytes } from 'node:crypto';
import { afterAll, beforeAll, describe, expect, test, vi } from 'vitest';
import { Api } from '../../../src/clients/kubernetes/api.js';
import { findAccess } from '../../../src/clients/kubernetes/config.js';
import { openCluster } from '../../../src/clients/kubernetes/index.js';
import { pathOf } from '../../../src/clients/kubernetes/kinds.js';
import { isUnchanged } from '../../../src/clients/kubernetes/resource-version.js';
import { LABEL } from '../../../src/core/labels.js';
import { COPY_ANNOTATION } from '../../../src/manifests/labels.js';
import { applyEdits, EMPTY_LEDGER } from '../../../src/stored/ledger.js';
import { tempDir } from '../../support/cli.js';
import { installCrds } from '../../support/cluster/crds.js';
import { noCluster, startCluster, type TestCluster } from '../../support/cluster.js';
import { waitUntil } from '../../support/wait.js';
import { withWorker } from './entries.js';

const rule = (group: string, resources: string, verbs: string) => ({
  apiGroups: [group],
  resources: resources.split(' '),
  verbs: verbs.split(' '),
});
/** The least that the back end needs. */
const rules = [
  rule('', 'configmaps', 'get list create update patch delete'),
  rule('', 'events', 'create'),
  rule('coordination.k8s.io', 'leases', 'get create update'),
  rule('apps', 'deployments', 'get list delete'),
  rule('apps', 'deployments/scale', 'patch'),
  rule('autoscaling', 'horizontalpodautoscalers', 'list delete'),
  rule('keda.sh', 'scaledobjects', 'list delete'),
  rule('policy', 'poddisruptionbudgets', 'list delete'),
  rule('batch', 'jobs', 'list delete'),
  rule('temporal.io', 'workerdeployments temporalworkerdeployments', 'get list patch delete'),
  rule('temporal.io', 'connections temporalconnections', 'get delete'),
];

const labels = { [LABEL.sync]: 'shop' };
const marks = { server: 't:7233', temporalNamespace: 'ns', deploymentName: 'shop/d', buildId: 'v1', source: 'd' };
const annotations = Object.fromEntries(Object.entries(marks).map(([field, value]) => [COPY_ANNOTATION[field], value]));
const copy = (name: string, extra = {}) => ({ name, labels, annotations, ...extra });
const controller = 'temporal.io/v1alpha1';
const never = new AbortController().signal;

function deployment(metadata, env = []) {
  const pods = { app: metadata.name };
  const template = { metadata: { labels: pods }, spec: { containers: [{ name: 'c', image: 'pause', env }] } };
  return { metadata, spec: { replicas: 1, selector: { matchLabels: pods }, template } };
}

describe.skipIf(noCluster())('the cluster back end', () => {
  let cluster: TestCluster;
  beforeAll(async () => {
    cluster = await startCluster({ crds: false });
  });
  afterAll(() => cluster.stop());

  /** A new namespace, and the back end with only a Job's rights in it. */
  async function setUp(granted = rules) {
    const kube = await cluster.namespace();
    const create = async (kind: string, object: object) => {
      const { apiVersion } = await cluster.api.kind(kind);
      return cluster.api.create(kind, kube.name, { apiVersion, kind, ...object });
    };
    await create('Role', { metadata: { name: 'job' }, rules: granted });
    await create('RoleBinding', {
      metadata: { name: 'job' },
      roleRef: { apiGroup: 'rbac.authorization.k8s.io', kind: 'Role', name: 'job' },
      subjects: [{ kind: 'ServiceAccount', name: 'default', namespace: kube.name }],
    });
    const KUBECONFIG = await kube.kubeconfigOf('default');
    const open = ({ env = {}, signal = undefined } = {}) =>
      openCluster({ namespace: kube.name, name: 'shop' }, { env: { KUBECONFIG, ...env }, signal });
    const opened = await open();
    await waitUntil('the Role to count', () => opened.ledger.load());
    async function value(read) {
      const fact = await opened.backend.read(read);
      if (fact.state !== 'known') throw new Error(JSON.stringify(fact));
      return fact.value;
    }
    return { kube, create, open, value, ...opened };
  }

  test('finds nothing of a kind whose CRD is not installed', async () => {
    const { kube, value, backend } = await setUp();
    expect(await value({ type: 'copies' })).toEqual([]);
    expect(await value({ type: 'claims', kubernetesNamespace: kube.name })).toEqual([]);
    const resource = { type: 'resource', apiVersion: controller, kind: 'WorkerDeployment', name: 'x' };
    expect(await backend.read(resource)).toEqual({ state: 'absent' });
  });

  /** Leaves the Job only the rights that a namespace admin can grant. */
  async function dropAddOnRights(kube) {
    const builtIn = rules.filter(({ apiGroups }) => !['keda.sh', 'temporal.io'].includes(apiGroups[0]));
    await kube.patch('Role', 'job', { rules: builtIn });
    const ask = ['auth', 'can-i', 'list', 'scaledobjects.keda.sh', `--as=system:serviceaccount:${kube.name}:default`];
    await waitUntil('the Role to count', async () => (await kube.kubectl(ask)).stdout.startsWith('no'));
  }

  test('needs no rights to a kind whose CRD is not installed', async () => {
    const { kube, value } = await setUp();
    await dropAddOnRights(kube);
    expect(await value({ type: 'copies' })).toEqual([]);
    expect(await value({ type: 'claims', kubernetesNamespace: kube.name })).toEqual([]);
  });

  describe('with the CRDs', { concurrent: true }, () => {
    beforeAll(() => installCrds(cluster.api));

    test('lists, scales and deletes our copies, and only those', async () => {
      const { kube, create, value, backend } = await setUp();
      const { metadata: owner } = await create('Deployment', deployment(copy('pods')));
      const scaleTargetRef = { apiVersion: 'apps/v1', kind: 'Deployment', name: 'elsewhere' };
      const spec = { scaleTargetRef, maxReplicas: 2 };
      await create('HorizontalPodAutoscaler', { metadata: copy('hpa'), spec });
      await create('ScaledObject', { metadata: copy('keda') });
      await create('PodDisruptionBudget', { metadata: copy('pdb'), spec: { maxUnavailable: 1 } });
      await create('ConfigMap', { metadata: copy('config') });
      const ownerReferences = [{ ...scaleTargetRef, name: 'pods', uid: owner.uid }];
      await create('HorizontalPodAutoscaler', { metadata: copy('owned', { ownerReferences }), spec });
      await create('ConfigMap', { metadata: copy('theirs', { labels: { [LABEL.sync]: 'bank' } }) });
      await create('ConfigMap', { metadata: copy('partial', { annotations: { [COPY_ANNOTATION.buildId]: 'v1' } }) });

      await waitUntil('a Ready pod', async () => (await value({ type: 'copies' }))[0].readyReplicas === 1);
      const all = await value({ type: 'copies' });
      const [theirs] = all.filter(({ formerSync }) => formerSync);
      expect(theirs).toMatchObject({ name: 'theirs', formerSync: 'bank' });
      const copies = all.filter((one) => one !== theirs);
      expect(copies.map(({ name, role }) => `${name} ${role}`)).toEqual([
        'pods pods',
        'hpa scaler',
        'keda scaler',
        'pdb attachment',
        'config attachment',
      ]);
      expect(copies[0]).toMatchObject({ ...marks, uid: owner.uid, replicas: 1, terminating: false });

      const narrowed = () => value({ type: 'copies', deploymentName: marks.deploymentName, label: 'orders' });
      expect([copies[0].relabelled, await narrowed()]).toEqual([true, []]);
      await kube.patch('Deployment', 'pods', { metadata: { labels: { 'temporal.io/deployment-name': 'orders' } } });
      expect((await narrowed()).map(({ name }) => name)).toEqual(['pods']);

      await backend.write({ type: 'scale', object: copies[0], replicas: 0 });
      expect(await value({ type: 'replicas', name: 'pods' })).toBe(0);
      for (const object of [...copies, ...copies]) await backend.write({ type: 'delete-object', object });
      await backend.write({ type: 'scale', object: copies[0], replicas: 1 });
      expect(await value({ type: 'copies' })).toEqual([theirs]);
      expect(await backend.read({ type: 'replicas', name: 'pods' })).toEqual({ state: 'absent' });
      expect(await kube.names('ConfigMap')).toEqual(expect.arrayContaining(['partial', 'theirs']));
    });

    test('leaves alone a namesake, and an object that lost our label', async () => {
      const { kube, create, value, backend } = await setUp();
      await create('Deployment', deployment(copy('pods')));
      const [old] = await value({ type: 'copies' });
      await kube.delete('Deployment', 'pods');
      await create('Deployment', deployment(copy('pods')));
      await backend.write({ type: 'scale', object: old, replicas: 0 });
      await backend.write({ type: 'delete-object', object: old });

      const [object] = await value({ type: 'copies' });
      await kube.patch('Deployment', 'pods', { metadata: { labels: null } });
      await expect(backend.write({ type: 'scale', object, replicas: 0 })).rejects.toThrow('lacks the label');
      await expect(backend.write({ type: 'delete-object', object })).rejects.toThrow('lacks the label');
      expect(await value({ type: 'replicas', name: 'pods' })).toBe(1);
    });

    test('without rights to them, sees a ScaledObject through its HPA, and never takes claims for none', async () => {
      const { kube, create, value, backend } = await setUp();
      await dropAddOnRights(kube);
      expect(await value({ type: 'copies' })).toEqual([]);
      const claims = await backend.read({ type: 'claims', kubernetesNamespace: kube.name });
      expect(claims).toEqual({ state: 'failed', error: expect.stringContaining('forbidden') });

      const { apiVersion, kind, metadata } = await create('ScaledObject', { metadata: copy('keda') });
      const ownerReferences = [{ apiVersion, kind, name: 'keda', uid: metadata.uid }];
      const spec = { scaleTargetRef: { apiVersion: 'apps/v1', kind: 'Deployment', name: 'pods' }, maxReplicas: 2 };
      await create('HorizontalPodAutoscaler', { metadata: copy('keda-hpa-keda', { ownerReferences }), spec });
      const copies = await value({ type: 'copies' });
      expect(copies).toMatchObject([{ kind, name: 'keda', uid: metadata.uid, role: 'scaler', buildId: 'v1' }]);
      await expect(backend.write({ type: 'delete-object', object: copies[0] })).rejects.toThrow('forbidden');
    });

    test('reads every page, and fails if any list does', async () => {
      const { kube, create, value, backend } = await setUp();
      for (let n = 0; n < 260; n++) await create('ConfigMap', { metadata: copy(`config-${n}`) });
      expect(await value({ type: 'copies' })).toHaveLength(260);
      await kube.patch('Role', 'job', { rules: rules.filter(({ apiGroups }) => apiGroups[0] !== 'policy') });
      const { error } = await waitUntil('a refusal', () =>
        backend.read({ type: 'copies' }).then((fact) => fact.error && fact),
      );
      expect(error).toMatch(/poddisruptionbudgets.* is forbidden.*HTTP 403/);
    });

    test("trusts a controller's status only at its generation, and pauses and deletes its resource", async () => {
      const { kube, create, value, backend } = await setUp();
      const ref = { apiVersion: controller, kind: 'WorkerDeployment', name: 'orders' };
      const read = () => value({ type: 'resource', ...ref });
      const report = (status: string, observedGeneration: number) =>
        kube.patch(ref.kind, 'orders/status', {
          status: { targetVersion: { buildID: 'v1-abc' }, conditions: [{ type: 'Ready', status, observedGeneration }] },
        });
      const metadata = { name: 'orders', labels, finalizers: ['temporal.io/held'] };
      const { uid } = (await create(ref.kind, { metadata, spec: { rollout: { strategy: 'AllAtOnce' } } })).metadata;
      expect(await read()).toEqual({ uid, ours: true, terminating: false, manual: false, statusIsCurrent: false });
      await report('True', 1);
      expect(await read()).toMatchObject({ targetBuildId: 'v1-abc', statusIsCurrent: true });
      await backend.write({ type: 'pause-controller', object: { ...ref, uid } });
      expect(await read()).toMatchObject({ manual: true, statusIsCurrent: false });
      await report('False', 2);
      expect(await read()).toMatchObject({ statusIsCurrent: false });

      const ownerReferences = [{ ...ref, uid, blockOwnerDeletion: true }];
      await create('ConfigMap', { metadata: { name: 'child', ownerReferences, finalizers: ['temporal.io/held'] } });
      await backend.write({ type: 'delete-object', object: { ...ref, uid }, foreground: true });
      expect(await read()).toMatchObject({ terminating: true });

      const connection = { apiVersion: controller, kind: 'Connection', name: 'main' };
      await create('Connection', { metadata: { name: 'main', labels } });
      const live = await value({ type: 'resource', ...connection });
      await backend.write({ type: 'delete-object', object: { ...connection, uid: live.uid } });
      expect(await kube.names('Connection')).toEqual([]);
    });

    test('finds what else names a Worker Deployment', async () => {
      const { kube, create, value, backend } = await setUp();
      const spec = { workerOptions: { connectionRef: { name: 'main' } } };
      const name = 'TEMPORAL_DEPLOYMENT_NAME';
      await create('WorkerDeployment', { metadata: { name: 'new' }, spec });
      await create('TemporalWorkerDeployment', { metadata: { name: 'old' }, spec });
      for (const kind of ['ClusterConnection', 'Connection']) {
        const workerOptions = { connectionRef: { objectRef: { apiGroup: 'temporal.io', kind, name: 'main' } } };
        await create('WorkerDeployment', { metadata: { name: `on-${kind.toLowerCase()}` }, spec: { workerOptions } });
      }
      await create('Deployment', deployment({ name: 'by-hand' }, [{ name, value: 'hand/made' }]));
      await create('Deployment', deployment(copy('ours'), [{ name, value: 'shop/d' }]));
      await create('Deployment', deployment({ name: 'web' }));
      const claim = (kind, each, connection) => ({
        kind,
        name: each,
        deploymentName: `${kube.name}/${each}`,
        connection: { kind: connection, name: 'main' },
      });
      expect(await value({ type: 'claims', kubernetesNamespace: kube.name })).toEqual([
        claim('WorkerDeployment', 'new', 'Connection'),
        claim('WorkerDeployment', 'on-clusterconnection', 'ClusterConnection'),
        claim('WorkerDeployment', 'on-connection', 'Connection'),
        claim('TemporalWorkerDeployment', 'old', 'TemporalConnection'),
        { kind: 'Deployment', name: 'by-hand', deploymentName: 'hand/made' },
      ]);
      expect(await backend.read({ type: 'claims', kubernetesNamespace: 'default' })).toMatchObject({ state: 'failed' });
    });

    test('lets one pass at a time hold the Lease, and lets go after a stop', async () => {
      const { kube, open, lock } = await setUp();
      let inside = 0;
      const turns = Array.from({ length: 4 }, async () => {
        const { lock: each } = await open();
        await each.acquire(never);
        const others = inside++;
        await kube.get('Lease', 'shop-temporal-lease');
        inside--;
        await each.release();
        return [others, await each.isHeld()];
      });
      expect(await Promise.all(turns)).toEqual(Array(4).fill([0, false]));

      const stop = new AbortController();
      const stopped = await open({ signal: stop.signal });
      await stopped.lock.acquire(stop.signal);
      const spec = async () => (await kube.get('Lease', 'shop-temporal-lease')).spec;
      const stamp = async () => (await kube.get('Lease', 'shop-temporal-lease')).metadata.managedFields[0].time;
      const first = await stamp();
      await expect(lock.acquire(AbortSignal.timeout(500))).rejects.toMatchObject({ name: 'TimeoutError' });
      // Others judge expiry by the API server's own stamp, so a renewal must move it.
      await waitUntil('a renewal', async () => (await stamp()) > first);
      stop.abort();
      await stopped.lock.release();
      expect(await spec()).toMatchObject({ leaseDurationSeconds: 15 });
      expect((await spec()).holderIdentity).toBeUndefined();
    });

    test("judges a Lease's expiry without its holder's clock, and notices losing it", async () => {
      const { kube, create, lock } = await setUp();
      const name = 'shop-temporal-lease';
      const held = (year, leaseDurationSeconds) => ({
        spec: { holderIdentity: 'other', leaseDurationSeconds, renewTime: `${year}-01-01T00:00:00.000000Z` },
      });
      await create('Lease', { metadata: { name }, ...held(2001, 600) });
      await expect(lock.acquire(AbortSignal.timeout(1000))).rejects.toThrow();
      await kube.patch('Lease', name, held(2099, 1));
      await lock.acquire(never);
      expect(await lock.isHeld()).toBe(true);

      await kube.patch('Lease', name, held(2001, 600));
      await waitUntil('the loss to be noticed', async () => !(await lock.isHeld()));
      await lock.release();
      expect((await kube.get('Lease', name)).spec.holderIdentity).toBe('other');
    });

    test('the watcher takes the Lease from a pass after a while, but never from an emergency', async () => {
      const { kube, create, lock } = await setUp();
      const held = (holderIdentity) => ({ spec: { holderIdentity, leaseDurationSeconds: 600 } });
      await create('Lease', { metadata: { name: 'shop-temporal-lease' }, ...held('other_emergency') });
      await expect(lock.acquire(AbortSignal.timeout(1000), { takesAfter: 100 })).rejects.toThrow();
      await kube.patch('Lease', 'shop-temporal-lease', held('sweep'));
      await lock.acquire(never, { takesAfter: 100 });
      expect((await kube.get('Lease', 'shop-temporal-lease')).spec.holderIdentity).not.toMatch(/^sweep$|_emergency$/);
      await lock.release();
    });

    test('takes a long-dead Lease at first sight', async () => {
      const { kube, create, lock } = await setUp();
      const name = 'shop-temporal-lease';
      await create('Lease', { metadata: { name }, spec: { holderIdentity: 'dead', leaseDurationSeconds: 600 } });
      // As if the API server had stamped its last write long ago.
      const { managedFields } = (await kube.get('Lease', name)).metadata;
      const aged = managedFields.map((entry) => ({ ...entry, manager: 'dead', time: '2001-01-01T00:00:00Z' }));
      await kube.patch('Lease', name, { metadata: { managedFields: aged } });
      await lock.acquire(never);
      expect(await lock.isHeld()).toBe(true);
      await lock.release();
    });

    test('a copy of a ledger is another installation, and an older content in its place is the same', async () => {
      const [original, copy] = await Promise.all([setUp(), setUp()]);
      const { installation } = await original.ledger.update(withWorker('a'));
      expect(installation).toMatch(/^[0-9a-f]{12}$/);
      const { data, metadata } = await original.kube.get('ConfigMap', 'shop-temporal-ledger');
      await original.ledger.update(withWorker('b'));
      await original.kube.patch('ConfigMap', metadata.name, { data });
      expect((await original.ledger.load()).installation).toBe(installation);
      await copy.kube.apply([{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name: metadata.name, labels }, data }]);
      expect((await copy.ledger.load()).installation).not.toBe(installation);
    });

    test('loses no update of the ledger, and never writes over a damaged one', async () => {
      const { kube, open, ledger } = await setUp();
      expect(await ledger.update((same) => same)).toEqual(EMPTY_LEDGER);
      const stores = await Promise.all([open(), open(), open()]);
      await Promise.all(stores.flatMap((each, n) => ['a', 'b'].map((key) => each.ledger.update(withWorker(key + n)))));
      expect(Object.keys((await ledger.load()).workers)).toHaveLength(6);
      const { metadata } = await kube.get('ConfigMap', 'shop-temporal-ledger');
      expect([metadata.labels, metadata.annotations]).toEqual([labels, undefined]);

      await kube.patch('ConfigMap', metadata.name, { data: { 'ledger.json': '{' } });
      await expect(ledger.update(withWorker('c'))).rejects.toThrow(
        'shop-temporal-ledger, key ledger.json: The ledger is not',
      );
      expect((await kube.get('ConfigMap', metadata.name)).data).toEqual({ 'ledger.json': '{' });
    });

    const withMany = (ledger) => [...Array(100).keys()].reduce((all, n) => withWorker(`w${n}`)(all), ledger);
    const without = (key) => (ledger) => applyEdits(ledger, [{ table: 'workers', key }]);

    test('sends only the changed entries of a large ledger, and loses none to another writer', async () => {
      const { kube, open, ledger } = await setUp();
      const stored = async () => (await kube.get('ConfigMap', 'shop-temporal-ledger')).data;
      await ledger.update(withMany);
      const whole = await stored();
      await ledger.update(withWorker('a'));
      const expected = await ledger.update(without('w0'));
      expect((await stored())['ledger.json']).toBe(whole['ledger.json']);
      const other = (await open()).ledger;
      expect(await other.load()).toMatchObject(expected);
      expect((await other.load()).workers.w0).toBeUndefined();

      await Promise.all(['b', 'c', 'd', 'e'].map((key, n) => (n % 2 ? other : ledger).update(withWorker(key))));
      await other.update((all) => ({ ...all, commandAt: 1 }));
      expect(Object.keys(await stored())).toEqual(['ledger.json']);
      expect(Object.keys((await ledger.load()).workers)).toHaveLength(104);

      await kube.patch('ConfigMap', 'shop-temporal-ledger', { data: { 'entry-0.json': '{"table":"workers"}' } });
      await expect(ledger.load()).rejects.toThrow('The ledger is damaged.');
    });

    test('writes a large ledger whole for someone who may not patch', async () => {
      const { kube, ledger } = await setUp(rules.with(0, rule('', 'configmaps', 'get create update')));
      await ledger.update(withMany);
      await ledger.update(withWorker('a'));
      const { data } = await kube.get('ConfigMap', 'shop-temporal-ledger');
      expect(JSON.parse(data['ledger.json']).workers.a).toBeDefined();
    });

    test('tells whether an object has changed in a few bytes, although kubectl has copied it to an annotation', async () => {
      const { kube } = await setUp();
      const name = 'shop-temporal-intent';
      const data = { 'intent.json': 'x'.repeat(50_000) };
      await kube.apply([{ apiVersion: 'v1', kind: 'ConfigMap', metadata: { name }, data }]);
      const api = new Api(await findAccess({ KUBECONFIG: kube.kubeconfig }), never);
      const send = vi.spyOn(api, 'send');
      const { resourceVersion } = (await kube.get('ConfigMap', name)).metadata;
      const isSame = () => isUnchanged(api, pathOf('ConfigMap', kube.name, name), resourceVersion);
      expect(await isSame()).toBe(true);
      expect(JSON.stringify((await send.mock.results[0].value).body).length).toBeLessThan(2500);
      await kube.patch('ConfigMap', name, { data: { other: '' } });
      expect(await isSame()).toBe(false);
      await kube.delete('ConfigMap', name);
      expect(await isSame()).toBe(false);
    });

    test('stores the report, trimmed to its gravest items if it must be', async () => {
      const cluster = await setUp();
      const writeStatus = (report) => cluster.reviseStatus(() => report);
      const readStatus = async () => (await cluster.readStatus())?.report;
      const common = {
        format: 1,
        digest: 'any',
        schedules: [],
        nexusEndpoints: [],
        health: { status: 'Degraded', message: 'ü' },
      };
      const report = (items) => ({ ...common, workers: [{ key: 'w', items }], namespaces: [], notes: [], actions: [] });
      const grave = { level: 'error', message: 'ü' };
      expect(await readStatus()).toBeUndefined();
      await writeStatus(report([grave]));
      expect(await readStatus()).toEqual(report([grave]));
      const noise = Array.from({ length: 3000 }, () => ({ level: 'info', message: randomBytes(500).toString('hex') }));
      await writeStatus(report([...noise, grave]));
      expect(await readStatus()).toEqual({ ...report([...noise.slice(0, 63), grave]), trimmed: true });
    });

    test('reads the intent, and records Events on it without repeating warnings', async () => {
      const { kube, create, open, readIntent } = await setUp();
      expect(await readIntent()).toBeUndefined();
      const { metadata } = await create('ConfigMap', {
        metadata: { name: 'shop-temporal-intent' },
        data: { 'intent.json': '{}' },
      });
      expect(await readIntent()).toMatchObject({ text: '{}', uid: metadata.uid, isFromArgo: false });
      for (let pass = 0; pass < 4; pass++) {
        const { recordEvent } = await open();
        await recordEvent({ type: 'Warning', reason: 'Held', message: 'x'.repeat(5000) });
        await recordEvent({ type: 'Normal', reason: 'Deleted', message: 'v1' });
      }
      const events = (await kube.list('Event')).filter(({ involvedObject }) => involvedObject.uid === metadata.uid);
      expect(events.filter(({ type }) => type === 'Normal')).toHaveLength(4);
      // Two if the hour turned meanwhile.
      expect([1, 2]).toContain(events.filter(({ type }) => type === 'Warning').length);
    });

    test("reads a gate's input from a ConfigMap, a mounted Secret or, with the right, the API", async () => {
      const { kube, create, open, backend } = await setUp();
      await create('ConfigMap', { metadata: { name: 'in' }, data: { k: '1' } });
      await create('Secret', { metadata: { name: 'in' }, stringData: { k: '2' } });
      const ref = (kind, key = 'k') => ({ kind, name: 'in', key });
      const secret = async (env) => (await open({ env })).backend.readInput(ref('Secret'));
      expect(await backend.readInput(ref('ConfigMap'))).toBe('1');
      expect(await secret({ KUBECONFIG: kube.kubeconfig })).toBe('2');
      expect(await secret({ TEMPORAL_GITOPS_CREDENTIALS: tempDir({ 'in/k': '3' }) })).toBe('3');
      await expect(backend.readInput(ref('ConfigMap', 'constructor'))).rejects.toThrow('Key constructor of ConfigMap');
    });

    test('deletes our Jobs of other digests', async () => {
      const { kube, create, deleteStaleJobs } = await setUp();
      const template = { spec: { restartPolicy: 'Never', containers: [{ name: 'c', image: 'pause' }] } };
      const jobs = {
        stale: { ...labels, [LABEL.digest]: 'old' },
        fresh: { ...labels, [LABEL.digest]: 'new' },
        hook: labels,
        theirs: { [LABEL.sync]: 'bank', [LABEL.digest]: 'old' },
      };
      for (const [name, labels] of Object.entries(jobs)) {
        await create('Job', { metadata: { name, labels }, spec: { suspend: true, template } });
      }
      await deleteStaleJobs('new');
      expect(await kube.names('Job')).toEqual(['fresh', 'hook', 'theirs']);
    });

    test("uses a Pod's service account", async () => {
      const { server, ca, token } = cluster.api.access;
      const { hostname, port } = new URL(server);
      const env = { KUBERNETES_SERVICE_HOST: hostname, KUBERNETES_SERVICE_PORT: port };
      const api = new Api(await findAccess(env, tempDir({ token, 'ca.crt': ca })), never);
      expect(await api.get('/api/v1/namespaces/default')).toMatchObject({ kind: 'Namespace' });
    });
  });
});
