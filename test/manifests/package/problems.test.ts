import { describe, expect, test } from 'vitest';
import { describeProblem } from '../../../src/core/problem.js';
import {
  configMap,
  connection,
  controller,
  deployment,
  errorsOf,
  external,
  object,
  read,
  sync,
  WORKER,
} from './package.js';

const step = (rampPercentage, pauseDuration = '1m') => ({ rampPercentage, pauseDuration });
const progressive = (...steps) => ({ strategy: 'Progressive', steps });
const entry = (orders) => sync({ workers: { orders } });
const gateFrom = (key) =>
  external({ rollout: { gate: { workflowType: 'G', inputFrom: { configMapKeyRef: { name: 'in', key } } } } });
const cloudMetadata = { name: 'a', annotations: { 'temporal-gitops.dev/managed': 'true' } };
const annotated = (apiVersion, kind, annotations) => ({ apiVersion, kind, metadata: { name: 'mine', annotations } });
const retained = (field) =>
  object('temporal-gitops.dev/v1alpha1', 'TemporalNamespace', 'a', {
    metadata: { name: 'a', [field]: { 'temporal-gitops.dev/deletion-policy': 'retain' } },
  });

test('reports every fault at once, with file, line, field and mend', () => {
  const text = `apiVersion: temporal-gitops.dev/v1alpha1
kind: TemporalSync
metadata: {name: shop, namespace: shop}
spec:
  hookTimeout: 600
  connections:
    default: {hostPort: "127.0.0.1:7233"}
  workers:
    orders:
      external: true
      sunset: {kepe: 2}
    billing: {external: true, temporalNamespace: shop, connection: defualt}
`;
  expect(errorsOf(() => read([text]))).toEqual([
    'app.yaml:5: TemporalSync/shop: spec.hookTimeout: is not a duration. Write a number and a unit, such as 30s, 1h30m or 7d.',
    'app.yaml:11: TemporalSync/shop: spec.workers.orders.sunset.kepe: is not a known field. Did you mean "keep"?',
    'app.yaml:12: TemporalSync/shop: spec.workers.billing.connection: needs the connection "defualt", which is not declared. Did you mean "default"?',
  ]);
});

test.each(['1.10', '0123', '1e3', '7'])('refuses the bare build ID %s, and keeps the quoted one', (id) => {
  const written = (text) =>
    JSON.stringify(external({ buildId: 'ID' }))
      .replace('"ID"', text)
      .concat('\n');
  expect(errorsOf(() => read([written(id)]))).toEqual([
    expect.stringMatching(/buildId: .* Put the build ID in quotes/),
  ]);
  expect(read([written(`"${id}"`)]).intent.workers[0].buildId).toBe(id);
});

test.each([
  [/has no TemporalSync/, [deployment()]],
  [/second TemporalSync/, [sync(), sync({}, { name: 'other' })]],
  [
    /kind: .*Did you mean "TemporalNamespace"/,
    [sync(), object('temporal-gitops.dev/v1alpha1', 'TemporalNamspace', 'a')],
  ],
  [/apiVersion: is not a version/, [{ ...sync(), apiVersion: 'temporal-gitops.dev/v2' }]],
  [/apiVersion: is not a version/, [sync(), object('temporal-gitops.io/v1alpha1', 'TemporalNamespace', 'a')]],
  [/metadata.namespace: is missing/, [sync({}, { namespace: undefined })]],
  [/metadata.name: is not a valid name/, [sync({}, { name: 'a'.repeat(64) })]],
  [/spec: is empty/, [{ ...sync(), spec: null }]],
  [/Did you mean "connections"/, [{ ...sync(), spec: { conections: {}, workers: { a: { external: true } } } }]],
  [/schedule: is not a schedule/, [sync({ schedule: '61 * * * *' })]],
  [
    /hostPort: is not a host and a port/,
    [sync({ connections: { default: { hostPort: 'http://a:1' } } }), deployment()],
  ],
  [/^(?!.*hunter2).*pushgateway/, [sync({ pushgateway: 'http://a:hunter2@127.0.0.1' })]],
  [/buildId: holds a quote/, [external({ buildId: "v'1" })]],
  [/buildId: starts with "__"/, [external({ buildId: '__unversioned__' })]],
  [/deploymentName: holds a quote or a backslash/, [external({ deploymentName: 'a\\b' })]],
  [/deploymentName: holds "." or ":"/, [external({ deploymentName: 'a.b' })]],
  [/deploymentName: is needed/, [sync(), deployment({ key: 'a.b' })]],
  [/strategy: .*Did you mean "Progressive"/, [external({ rollout: { strategy: 'progresive' } })]],
  [/rollback.strategy: is not allowed/, [external({ rollback: { strategy: 'Manual' } })]],
  [/rollout.strategy: is Progressive, but there are no steps/, [external({ rollout: progressive() })]],
  [/steps\[1\].rampPercentage: is not above/, [external({ rollback: progressive(step(20), step(20)) })]],
  [/headroom: leaves no room/, [external({ sunset: { maxVersions: 3, headroom: 3 } })]],
  [/key: is not in the data.*Did you mean "input"/, [gateFrom('inptu'), configMap('in', { input: '1' })]],
  [/data.input: cannot be the input/, [gateFrom('input'), configMap('in', { input: '{' })]],
  [/matches no Deployment.*Did you mean "orders"/, [sync({ workers: { ordres: {} } }), deployment()]],
  [/external: is true, but Deployment orders/, [external(), deployment()]],
  [
    /so has the worker "billing"/,
    [entry({ deploymentName: 'shop/billing' }), deployment(), deployment({ name: 'billing' })],
  ],
  [/is the worker "orders", and so is/, [sync(), deployment(), connection(), controller()]],
  [/reach only "shop"/, [sync(), deployment({ metadata: { namespace: 'other' } })]],
  [/reach only "shop"/, [sync(), connection(), { ...controller(), metadata: { name: 'orders', namespace: 'other' } }]],
  [/names no Connection/, [sync(), controller()]],
  [/buildId: comes from WorkerDeployment orders/, [entry({ buildId: 'v1' }), connection(), controller()]],
  [/unsafeCustomBuildID: is not text/, [sync(), connection(), controller({ options: { unsafeCustomBuildID: 1.1 } })]],
  [/temporalNamespace: is missing/, [sync({ defaults: {} }), deployment()]],
  [/image: is missing/, [sync(), deployment({ container: { image: undefined } })]],
  [/metadata.name: is not a Kubernetes name/, [sync(), deployment({ name: 'Our Orders', key: 'orders' })]],
  [/only on an apps\/v1 Deployment/, [sync(), { ...deployment(), kind: 'DEPLOYMENT' }]],
  [/only on an apps\/v1 Deployment/, [sync(), { ...deployment(), kind: 'StatefulSet' }]],
  [
    /Did you mean "temporal-gitops.dev\/worker"/,
    [sync(), deployment({ metadata: { annotations: { [`${WORKER}s`]: 'a' } } })],
  ],
  [/metadata.name: is given twice/, [sync(), deployment(), deployment({ container: { image: 'orders:v2' } })]],
  [/which a render would drop/, [sync(), annotated('batch/v1', 'Job', { 'temporal-gitops.dev/emitted': 'sync' })]],
  [/which a render would drop/, [sync(), annotated('v1', 'ConfigMap', { 'temporal-gitops.dev/source': 'a' })]],
  [/is not a known annotation/, [sync(), deployment({ metadata: { annotations: { [`${WORKER}-name`]: 'a' } } })]],
  [/has no effect here/, [sync(), deployment({ metadata: { annotations: undefined, annotation: { [WORKER]: 'a' } } })]],
  [/has no effect here/, [sync(), deployment({ metadata: { annotations: undefined, [WORKER]: 'a' } })]],
  [/has no effect here/, [sync(), { ...deployment({ metadata: { annotations: {} } }), [`\u00a0${WORKER}`]: 'a' }]],
  [/kind: .*Did you mean "WorkerDeployment"/, [sync(), { ...controller(), kind: 'WorkerDeploymnt' }]],
  [/apiVersion: .*Use temporal.io\/v1alpha1/, [sync(), { ...controller(), apiVersion: 'temporal.io' }]],
  [/apiVersion: .*Use temporal.io\/v1alpha1/, [sync(), { ...controller(), apiVersion: 'temporalio/v1alpha1' }]],
  [/apiVersion: .*Use temporal.io\/v1alpha1/, [sync(), { ...controller(), apiVersion: 'apps/v1' }]],
  [/apiVersion: .*Use temporal-gitops.dev/, [sync(), object('v1alpha1', 'TemporalNamespace', 'a')]],
  [/apiVersion: .*Use temporal-gitops.dev/, [sync(), object('gitops.dev/v1alpha1', 'TemporalNamespace', 'a')]],
  [/apiVersion: .*Use temporal-gitops.dev/, [sync(), object('temporal-gitops.io/v1alpha1', 'Namespace', 'a')]],
  [/kind: .*Did you mean "Namespace"/, [sync(), object('cloud.temporal.io/v1alpha1', 'Namspace', 'a')]],
  [/apiVersion: .*Use cloud.temporal.io/, [sync(), object('cloud.temporal.com/v1alpha1', 'Namespace', 'a')]],
  [/apiVersion: .*Use cloud.temporal.io/, [sync(), object('v1', 'Namespace', 'a', { metadata: cloudMetadata })]],
  [/metadata.annotation: .*Did you mean "annotations"/, [sync(), retained('annotation')]],
  [/labels.*has no effect here/, [sync(), retained('labels')]],
  [/labels.*has no effect here/, [sync(), deployment({ metadata: { annotations: {}, labels: { [WORKER]: 'a' } } })]],
  [/suspend.*is the build in Git/, [sync({ workers: { orders: { buildId: 'v1', suspend: ['v1'] } } }), deployment()]],
  [
    /suspend.*is the build in Git.*whole ID/,
    [sync({ workers: { orders: { buildId: 'v1-0123456789', suspend: ['v1'] } } }), deployment()],
  ],
  [/moves.*to: is a suspended build/, [external({ suspend: ['v0'], moves: [{ from: 'a', to: 'v0-0123456789' }] })]],
  [/moves.*to: is the same as from/, [external({ moves: [{ from: 'v0', to: 'v0' }] })]],
  [/moves.*to: is a suspended build/, [external({ suspend: ['v0'], moves: [{ from: 'old-*', to: 'v0' }] })]],
])('one error: %s', (pattern, manifests) => {
  expect(errorsOf(() => read(manifests))).toEqual([expect.stringMatching(pattern)]);
});

const warningsOf = (manifests) => read(manifests).warnings.map(describeProblem);
const gated = controller({ spec: { rollout: { strategy: 'AllAtOnce', gate: { workflowType: 'G' } } } });
const early = { annotations: { [WORKER]: 'orders', 'argocd.argoproj.io/sync-wave': '-3' } };

test.each([
  [/mutable tag "latest"/, [sync(), deployment({ container: { image: 'registry.test:5000/orders' } })]],
  [/mutable tag "latest"/, [sync(), connection(), controller({ image: 'orders:latest' })]],
  [
    /sets TEMPORAL_NAMESPACE/,
    [sync(), deployment({ container: { env: [{ name: 'TEMPORAL_NAMESPACE', value: 'shop' }] } })],
  ],
  [
    /rollback \(2m\) slower than a rollout \(1m\)/,
    [external({ rollout: progressive(step(5)), rollback: progressive(step(5, '2m')) })],
  ],
  [/steps: are ignored/, [external({ rollout: { steps: [step(5)] } })]],
  [/check: never runs/, [external({ rollout: { check: { workflowType: 'C' } } })]],
  [/rollout: has no effect/, [external({ buildId: undefined, rollout: {} })]],
  [/gate: no longer holds/, [entry({ rollout: {} }), connection(), gated]],
  [/dryRun: .*migrate: true/, [sync({ dryRun: true }), deployment()]],
  [/before the prepare Job/, [sync(), deployment({ metadata: early })]],
  [
    /is local-config, so its worker counts as having left Git/,
    [
      sync(),
      { ...controller(), metadata: { name: 'a', annotations: { 'config.kubernetes.io/local-config': 'true' } } },
    ],
  ],
  [/teardown: emits no Job/, [sync({ engine: 'plain', teardown: true })]],
  [/matches every Worker Deployment/, [sync({ orphans: [{ match: '*' }] })]],
  [/suspend: stops no pods/, [external({ suspend: ['v0'] })]],
  [/moves: has no effect on a follower/, [external({ follower: true, moves: [{ from: 'v0' }] })]],
  [/moves.*from: is the build in Git/, [external({ moves: [{ from: 'v1' }] })]],
])('one warning: %s', (pattern, manifests) => {
  expect(warningsOf(manifests)).toEqual([expect.stringMatching(pattern)]);
});

test.each([
  [
    'Manual with a Progressive rollback',
    [external({ rollout: { strategy: 'Manual' }, rollback: progressive(step(5)) })],
  ],
  [
    'a rollback like its rollout',
    [external({ rollout: progressive(step(5)), rollback: { strategy: 'SameAsRollout' } })],
  ],
  [
    'other projects’ kinds that are named like ours',
    [
      sync(),
      object('v1', 'Namespace', 'a'),
      object('core.temporal.crossplane.io/v1alpha1', 'TemporalNamespace', 'a'),
      object('example.com/v1', 'WorkerDeployment', 'a'),
      ...['TemporalCluster', 'TemporalSchedule', 'WorkerResourceTemplate'].map((kind) =>
        object('temporal.io/v1', kind, 'a'),
      ),
    ],
  ],
  [
    'the worker annotation that commonAnnotations puts on namespaces too',
    [
      sync(),
      deployment(),
      annotated('temporal-gitops.dev/v1alpha1', 'TemporalNamespace', { [WORKER]: 'orders' }),
      annotated('cloud.temporal.io/v1alpha1', 'Namespace', { [WORKER]: 'orders' }),
    ],
  ],
  ['latest with a digest', [sync(), deployment({ container: { image: `orders:latest@sha256:${'a'.repeat(64)}` } })]],
  ['an API key of the pod’s own', [sync(), deployment({ container: { env: [{ name: 'TEMPORAL_API_KEY' }] } })]],
  ['a move from a suspended build', [entry({ suspend: ['v0'], moves: [{ from: 'v0' }] }), deployment()]],
])('no warning for %s', (_, manifests) => {
  expect(warningsOf(manifests)).toEqual([]);
});

describe('a group', () => {
  const member = (rollout, more = {}) => ({
    external: true,
    temporalNamespace: 'shop',
    buildId: 'v1',
    rollout: { group: 'checkout', ...rollout },
    ...more,
  });
  const stepped = member(progressive(step(10)));
  test.each([
    [
      /workers.c.rollout.group: is "chekout", but no other worker .* Did you mean "checkout"/,
      { a: member(), b: member(), c: member({ group: 'chekout' }) },
    ],
    [
      /workers.b.rollout.strategy: must match in the workers "b" and "a".* Set it to Progressive/,
      { a: stepped, b: member({ strategy: 'Manual' }) },
    ],
    [
      /workers.b.rollout.steps: must match .* Use the percentages 10\./,
      { a: stepped, b: member(progressive(step(20))) },
    ],
    [
      /workers.b.rollout.group: cannot include worker "b", which is a follower/,
      { a: member(), b: member({}, { follower: true }) },
    ],
    [/cannot include worker "b", which has no buildId/, { a: member(), b: member({}, { buildId: undefined }) }],
  ])('is refused: %s', (pattern, workers) => {
    expect(errorsOf(() => read([sync({ workers })]))).toEqual([expect.stringMatching(pattern)]);
  });

  test.each([
    [
      'other pauses, in another namespace',
      { a: stepped, b: member(progressive(step(10, '1h')), { temporalNamespace: 'mail' }) },
    ],
    ['only followers', { a: member({}, { follower: true }), b: member({}, { follower: true }) }],
  ])('may have %s', (_, workers) => {
    expect(warningsOf([sync({ workers })])).toEqual([]);
  });
});

test('a bake needs no steps', () => {
  const manifests = [external({ rollout: { analysis: { bake: '10m' } } })];
  expect(warningsOf(manifests)).toEqual([]);
  expect(read(manifests).intent.workers[0].routing.rollout.analysis.bake).toBe(600_000);
});
