import { describe, expect, test } from 'vitest';
import { HOUR, MINUTE } from '../../../src/core/duration.js';
import {
  configMap,
  connection,
  controller,
  deployment,
  external,
  object,
  read,
  resources,
  sync,
  usesConfig,
} from './package.js';

const workerOf = (...manifests) => read(manifests).intent.workers[0];
const steps = [{ rampPercentage: 10, pauseDuration: '5m' }];

test('fills in every default', () => {
  expect(read([external()]).intent).toEqual({
    name: 'shop',
    namespace: 'shop',
    identity: 'temporal-gitops/shop/shop',
    dryRun: false,
    sweepInterval: 300_000,
    hookTimeout: 10 * MINUTE,
    teardown: false,
    connections: [{ name: 'default', hostPort: '127.0.0.1:7233' }],
    orphans: [],
    namespaces: [],
    namespaceDeletion: { maxDeletes: 1 },
    workers: [
      {
        key: 'orders',
        connection: 'default',
        temporalNamespace: 'shop',
        deploymentName: 'shop/orders',
        buildId: 'v1',
        routing: {
          rollout: { strategy: 'AllAtOnce', steps: [], attempt: 1, retiredQueues: [] },
          rollback: { strategy: 'AllAtOnce', steps: [] },
        },
        sunset: {
          scaledownDelay: HOUR,
          deleteDelay: 24 * HOUR,
          inactiveDelay: 24 * HOUR,
          keep: 1,
          maxVersions: 100,
          headroom: 5,
        },
        actAs: [],
        takeOverFrom: [],
        follower: false,
        deletionPolicy: 'delete',
      },
    ],
  });
});

test('lays an entry over the defaults, field by field', () => {
  const rollout = { strategy: 'Progressive', steps, gate: { workflowType: 'Smoke' } };
  const defaults = { temporalNamespace: 'shop', rollout, sunset: { keep: 3, deleteDelay: '2d' } };
  const workers = { orders: { rollout: { gate: null, attempt: 2 }, sunset: { keep: 0 } } };
  const { routing, sunset } = workerOf(sync({ defaults, workers }), deployment());
  expect(routing.rollout).toMatchObject({ strategy: 'Progressive', gate: undefined, attempt: 2 });
  expect(sunset).toMatchObject({ keep: 0, deleteDelay: 48 * HOUR });
});

test.each([
  ['a managed worker', true, [sync(), deployment()]],
  ['an external worker with a build', true, [external()]],
  ['an external worker with none', false, [external({ buildId: undefined })]],
  ['a follower', false, [sync({ workers: { orders: { follower: true } } }), deployment()]],
  ['a controller worker', false, [sync(), connection(), controller()]],
  [
    'a controller worker under a default rollout',
    false,
    [sync({ defaults: { rollout: {} } }), connection(), controller()],
  ],
  [
    'a controller worker with its own rollout',
    true,
    [sync({ workers: { orders: { rollout: {} } } }), connection(), controller()],
  ],
])('routes %s: %s', (_, routes, manifests) => {
  expect(workerOf(...manifests).routing !== undefined).toBe(routes);
});

describe('a controller worker', () => {
  test('takes its facts from its resource', () => {
    const { intent } = read([sync(), connection(), controller({ spec: { sunset: { scaledownDelay: '2h' } } })]);
    expect(intent.workers[0]).toMatchObject({
      connection: 'temporal',
      temporalNamespace: 'billing',
      deploymentName: 'shop/orders',
      buildId: undefined,
      actAs: ['temporal-worker-controller*'],
      sunset: { scaledownDelay: 2 * HOUR, deleteDelay: 24 * HOUR, keep: 0 },
      resource: { kind: 'WorkerDeployment', name: 'orders', connection: { kind: 'Connection', name: 'temporal' } },
    });
    expect(intent.connections[1]).toMatchObject({ hostPort: 'localhost:7233', resource: { kind: 'Connection' } });
  });

  test.each([
    ['registry.test:5000/a/orders:v1.2', 'v1.2-'],
    [`orders:v3@sha256:${'a'.repeat(64)}`, 'v3-'],
    [`orders@sha256:${'a'.repeat(64)}`, `${'a'.repeat(58)}-`],
    ['docker.io/library/busybox', 'library-busybox-'],
    ['orders:_rc_', 'rc_-'],
  ])('with the image %s protects %s', (image, buildPrefix) => {
    const made = controller({ image, options: { unsafeCustomBuildID: '1.10' } });
    expect(workerOf(sync(), connection(), made)).toMatchObject({ buildId: '1.10', resource: { buildPrefix } });
  });

  test('may use a connection that is applied from elsewhere, if the TemporalSync describes it', () => {
    const connections = { temporal: { hostPort: '127.0.0.1:1' } };
    expect(workerOf(sync({ connections }), controller()).connection).toBe('temporal');
  });
});

describe('a managed worker’s build ID', () => {
  const buildOf = (options = {}, data = { a: '1', b: '2' }, name = 'config') =>
    workerOf(
      sync(),
      deployment({ ...options, container: { ...usesConfig(name), ...options.container } }),
      configMap(name, data),
    ).buildId;

  test('never changes between releases', () => {
    expect(workerOf(sync(), deployment()).buildId).toBe('v1-4cadc922cc');
    expect(buildOf()).toBe('v1-d95435f92b');
  });

  test('ignores key order, replicas, the chart label, what we inject and a ConfigMap’s name', () => {
    const container = { env: [{ name: 'TEMPORAL_ADDRESS', value: 'old:1' }], args: null };
    const same = { spec: { replicas: 9 }, labels: { 'helm.sh/chart': 'orders-2' }, container };
    expect(buildOf(same, { b: '2', a: '1' }, 'config-abc')).toBe(buildOf());
  });

  test('follows the pod template and its ConfigMaps', () => {
    const builds = [
      buildOf(),
      buildOf({}, { a: '1' }),
      buildOf({ labels: { a: 'b' } }),
      buildOf({ container: { args: ['x'] } }),
    ];
    expect(new Set(builds).size).toBe(4);
  });
});

test('inlines a gate’s ConfigMap only if the package has it', () => {
  const gated = external({
    rollout: { gate: { workflowType: 'G', inputFrom: { configMapKeyRef: { name: 'in', key: 'k' } } } },
  });
  expect(workerOf(gated, configMap('in', { k: '[1]' })).routing.rollout.gate).toEqual({
    workflowType: 'G',
    input: [1],
  });
  expect(workerOf(gated).routing.rollout.gate.inputFrom).toEqual({ kind: 'ConfigMap', name: 'in', key: 'k' });
});

test('uses the one Temporal namespace that the package declares', () => {
  const namespace = object('temporal-gitops.dev/v1alpha1', 'TemporalNamespace', 'pr-12', { spec: { retention: '1d' } });
  expect(workerOf(sync({ defaults: {} }), namespace, deployment()).temporalNamespace).toBe('pr-12');
});

test('finds the Kubernetes namespace in the option, else in the resources', () => {
  const bare = sync({}, { namespace: undefined });
  expect(read([bare, deployment()], { namespace: 'a' }).intent.workers[0].deploymentName).toBe('a/orders');
  expect(read([bare, deployment({ metadata: { namespace: 'b' } })]).intent.namespace).toBe('b');
});

test('counts a TemporalSync that is both the config and an item once', () => {
  const [functionConfig] = resources([external()]);
  expect(read([external()], { functionConfig }).stored).toEqual(read([configMap('a', {})], { functionConfig }).stored);
});

test('gives the same stored intent whatever the order of files and the spelling of durations', () => {
  const [a, b] = [deployment({ name: 'a' }), deployment({ name: 'b' })];
  expect(read([sync({ hookTimeout: '90m' }), a, b]).stored).toEqual(read([b, a, sync({ hookTimeout: '1.5h' })]).stored);
});
