import { expect, test } from 'vitest';
import { annotate } from '../../../src/manifests/krm/index.js';
import { isCopy, isEmitted } from '../../../src/manifests/labels.js';
import { readIntent } from '../../../src/manifests/package/read.js';
import { renderPackage, transformPackage } from '../../../src/manifests/package/render.js';
import { decodeKept } from '../../../src/stored/kept.js';
import {
  configMap,
  connection,
  controller,
  deployment,
  object,
  read,
  resources,
  sync,
  usesConfig,
} from '../../manifests/package/package.js';

function worker({ annotations = {}, container = {}, ...spec }) {
  const plain = deployment({ container });
  Object.assign(plain.spec.template.spec, spec);
  Object.assign(plain.spec.template.metadata, { annotations });
  return plain;
}

/** The user's objects that are applied, and that a later commit cannot prune. */
const keptOf = (manifests) =>
  renderPackage(read(manifests))
    .filter((one) => !isCopy(one) && !isEmitted(one))
    .filter(({ annotations }) => annotations['argocd.argoproj.io/sync-options']?.includes('Prune=false'))
    .map(({ kind, name }) => `${kind} ${name}`);

const vault = (kind, name, spec = {}) => object('secrets.hashicorp.com/v1beta1', kind, name, { spec });
const keda = (kind, name, spec = {}) => object('keda.sh/v1alpha1', kind, name, { spec });
const scaler = (authenticationRef) =>
  keda('ScaledObject', 'orders', { scaleTargetRef: { name: 'orders' }, triggers: [{ type: 'x', authenticationRef }] });
const KEPT_FOR = 'temporal-gitops.dev/kept-for';
const CLEANUP = 'shop-temporal-cleanup';
const AGENT = { 'vault.hashicorp.com/agent-configmap': 'agent' };

test.each([
  [
    'a CSI volume’s class',
    [worker({ volumes: [{ name: 'keys', csi: { volumeAttributes: { secretProviderClass: 'keys' } } }] })],
    [object('secrets-store.csi.x-k8s.io/v1', 'SecretProviderClass', 'keys')],
  ],
  [
    'all that Vault’s operator makes a Secret with',
    [worker({ container: { envFrom: [{ secretRef: { name: 'db' } }] } })],
    [
      vault('VaultStaticSecret', 'from-vault', { vaultAuthRef: 'login', destination: { name: 'db' } }),
      vault('VaultAuth', 'login', { vaultConnectionRef: 'server', appRole: { secretRef: 'role' } }),
      vault('VaultConnection', 'server'),
      object('v1', 'Secret', 'role'),
    ],
  ],
  [
    'a trigger’s credentials',
    [worker({}), scaler({ name: 'temporal' })],
    [keda('TriggerAuthentication', 'temporal', { secretTargetRef: [{ name: 'key' }] }), object('v1', 'Secret', 'key')],
  ],
  [
    'those of the whole cluster',
    [worker({}), scaler({ name: 'temporal', kind: 'ClusterTriggerAuthentication' })],
    [keda('ClusterTriggerAuthentication', 'temporal')],
  ],
  ['an agent’s ConfigMap', [worker({ annotations: AGENT })], [configMap('agent', {})]],
  [
    'one that the pods read too',
    [worker({ annotations: AGENT, container: usesConfig('agent') })],
    [configMap('agent', {})],
  ],
  [
    'an injector’s settings',
    [
      worker({ annotations: { 'instrumentation.opentelemetry.io/inject-java': 'traces' } }),
      object('monitoring.coreos.com/v1', 'PodMonitor', 'traces'),
    ],
    [object('opentelemetry.io/v1alpha1', 'Instrumentation', 'traces')],
  ],
  [
    'those that are named with their namespace',
    [worker({ annotations: { 'instrumentation.opentelemetry.io/inject-java': 'shop/traces' } })],
    [object('opentelemetry.io/v1alpha1', 'Instrumentation', 'traces')],
  ],
  [
    'what an injector mounts',
    [
      worker({
        annotations: {
          'dapr.io/app-token-secret': 'token',
          'sidecar.istio.io/userVolume': '{"a":{"configMap":{"name":"ca"}}}',
        },
      }),
    ],
    [object('v1', 'Secret', 'token'), configMap('ca', {})],
  ],
  [
    'a store’s token and CA, whatever its provider calls them',
    [worker({ imagePullSecrets: [{ name: 'db' }] })],
    [
      object('external-secrets.io/v1', 'ExternalSecret', 'db', {
        spec: { data: [{ sourceRef: { storeRef: { name: 'store' } } }] },
      }),
      object('external-secrets.io/v1', 'SecretStore', 'store', {
        spec: { caProvider: { name: 'ca' }, auth: { secretRef: { dopplerToken: { name: 'token' } } } },
      }),
      object('v1', 'Secret', 'token'),
      configMap('ca', {}),
    ],
  ],
  [
    'a volume claim and a priority class',
    [worker({ priorityClassName: 'high', volumes: [{ name: 'a', persistentVolumeClaim: { claimName: 'data' } }] })],
    [object('v1', 'PersistentVolumeClaim', 'data'), object('scheduling.k8s.io/v1', 'PriorityClass', 'high')],
  ],
  [
    'a ServiceAccount, but not its rights',
    [
      worker({ serviceAccountName: 'orders' }),
      object('rbac.authorization.k8s.io/v1', 'RoleBinding', 'orders', {
        subjects: [{ kind: 'ServiceAccount', name: 'orders' }],
      }),
    ],
    [object('v1', 'ServiceAccount', 'orders')],
  ],
])('old versions keep %s', (_, others, needed) => {
  const unrelated = needed.map((one) => ({ ...one, spec: undefined, metadata: { name: 'unrelated' } }));
  // With no Role of ours, nothing is kept on a mere suspicion.
  const given = sync({ jobs: { role: 'none', serviceAccountName: 'jobs' } });
  expect(keptOf([given, ...others, ...needed, ...unrelated])).toEqual(
    needed.map(({ kind, metadata }) => `${kind} ${metadata.name}`),
  );
});

test('an injector that is told only "true" may use any of its settings', () => {
  const given = sync({ jobs: { role: 'none', serviceAccountName: 'jobs' } });
  const pods = worker({ annotations: { 'instrumentation.opentelemetry.io/inject-java': 'true' } });
  expect(keptOf([given, pods, object('opentelemetry.io/v1alpha1', 'Instrumentation', 'any')])).toEqual([
    'Instrumentation any',
  ]);
});

test('a controller’s old versions keep the ConfigMaps that their pods read', () => {
  const template = { spec: { containers: [{ name: 'worker', image: 'orders:v7', ...usesConfig('settings') }] } };
  const manifests = [sync({ workers: { orders: {} } }), connection(), controller({ spec: { template } })];
  const rendered = renderPackage(read([...manifests, configMap('settings', {})]));
  expect(rendered.find(({ name }) => name === 'settings').annotations).toHaveProperty([KEPT_FOR], 'shop');
});

const account = (name, annotations) => object('v1', 'ServiceAccount', name, { metadata: { name, annotations } });
const secret = (name) => object('v1', 'Secret', name);
const rolesOf = (rendered) => rendered.filter(({ kind, name }) => kind === 'Role' && name.startsWith(`${CLEANUP}-`));
/** Without the first, which is for the stand-in. */
const rulesOf = (rendered) => rolesOf(rendered).flatMap(({ value }) => value.rules.slice(1));
const inPlace = (given) => transformPackage(readIntent(given), ['workers', 'hooks']);

test('the cleanup may delete just the kept objects, and no claim or class', () => {
  const kept = [
    ...[account('orders'), secret('db'), object('v1', 'PersistentVolumeClaim', 'data')],
    ...[object('scheduling.k8s.io/v1', 'PriorityClass', 'high'), vault('VaultStaticSecret', 'db')],
  ];
  expect(rulesOf(renderPackage(read([sync(), worker({}), ...kept])))).toEqual(
    [
      ['', 'persistentvolumeclaims', 'data'],
      ['', 'secrets', 'db'],
      ['', 'serviceaccounts', 'orders'],
      ['secrets.hashicorp.com', 'vaultstaticsecrets', 'db'],
    ].map(([group, plural, name]) => ({
      apiGroups: [group],
      resources: [plural],
      verbs: name === 'data' ? ['get'] : ['get', 'delete'],
      resourceNames: [name],
    })),
  );
});

test.each([
  ['argocd.argoproj.io/sync-options', 'Prune=confirm'],
  ['helm.sh/resource-policy', 'keep'],
  ['kustomize.toolkit.fluxcd.io/prune', 'disabled'],
  ['kustomize.toolkit.fluxcd.io/reconcile', 'disabled'],
  ['helm.sh/hook', 'pre-install'],
  [KEPT_FOR, '*'],
])('the cleanup may not delete what the user marked %s: %s, nor read such a Secret', (key, value) => {
  const marked = account('orders', { [key]: value });
  const manifests = [sync(), worker({ serviceAccountName: 'orders' }), marked, { ...marked, kind: 'Secret' }];
  expect(rulesOf(renderPackage(read(manifests)))).toMatchObject([{ resources: ['serviceaccounts'], verbs: ['get'] }]);
});

const keeperOf = (rendered) => rendered.find(({ name }) => name === 'db').annotations[KEPT_FOR];

test.each([
  ['*', { labels: { 'kustomize.toolkit.fluxcd.io/prune': 'disabled' } }],
  ['shop', { annotations: { 'kustomize.toolkit.fluxcd.io/prune': 'enabled' } }],
  ['shop', { annotations: { 'argocd.argoproj.io/sync-options': 'Prune=true' } }],
])('a Secret is kept for %s with %j', (keeper, marks) => {
  expect(keeperOf(renderPackage(read([sync(), { ...secret('db'), metadata: { name: 'db', ...marks } }])))).toBe(keeper);
});

test.each([
  ['argocd.argoproj.io/sync-options', 'Prune=confirm'],
  ['helm.sh/resource-policy', 'keep'],
])('%s: %s still counts if it is added after a render in place', (key, value) => {
  const edited = inPlace(resources([sync(), secret('db')])).map((one) =>
    one.name === 'db' ? annotate(one, { [key]: value }) : one,
  );
  expect([keeperOf(inPlace(edited)), keeperOf(inPlace(inPlace(edited)))]).toEqual(['*', '*']);
});

test('a cloud’s object of the same kind and name does not take the place of a pod’s', () => {
  const ofCloud = object('iam.example.com/v1', 'ServiceAccount', 'orders');
  const rendered = renderPackage(read([sync(), worker({ serviceAccountName: 'orders' }), account('orders'), ofCloud]));
  expect(rendered.flatMap(({ apiVersion, annotations }) => (annotations[KEPT_FOR] ? apiVersion : []))).toEqual(['v1']);
});

test('a render in place leaves alone a Secret that SOPS has encrypted, unless a worker needs it', () => {
  const sealed = { ...secret('db'), sops: { mac: 'ENC[]' } };
  const renders = [[], [worker({ imagePullSecrets: [{ name: 'db' }] })]].map((more) =>
    inPlace(resources([sync(), sealed, ...more])),
  );
  expect(renders.map(keeperOf)).toEqual([undefined, 'shop']);
});

test.each(['argocd', 'plain'])('with engine %s, all that an earlier commit’s pods may need is kept', (engine) => {
  const web = { ...worker({ serviceAccountName: 'web' }), metadata: { name: 'web' } };
  const mayBeNeeded = [
    ...[account('web'), vault('VaultAuth', 'old'), secret('old'), configMap('old', {})],
    ...[object('v1', 'PersistentVolumeClaim', 'old'), object('node.k8s.io/v1', 'RuntimeClass', 'old')],
    object('opentelemetry.io/v1alpha1', 'Instrumentation', 'old'),
  ];
  const others = [
    ...[web, object('iam.example.com/v1', 'ServiceAccount', 'a'), object('v1', 'Service', 'a')],
    account('migration', { 'argocd.argoproj.io/hook': 'PreSync' }),
    { ...secret('a'), metadata: { name: 'a', namespace: 'elsewhere' } },
    { ...secret('a'), metadata: { generateName: 'a-' } },
  ];
  const kept = mayBeNeeded.map(({ kind, metadata }) => `${kind} ${metadata.name}`);
  expect(keptOf([sync({ engine }), worker({}), ...mayBeNeeded, ...others])).toEqual(kept);
  // The last worker's versions outlive it in Git.
  expect(keptOf([sync({ engine }), ...mayBeNeeded, ...others])).toEqual(kept);
});

test('a package has no cleanup if each of its ConfigMaps is a version’s own', () => {
  const rendered = renderPackage(read([sync(), worker({ container: usesConfig('a') }), configMap('a', {})]));
  expect(rendered.filter(({ name }) => name.startsWith(CLEANUP))).toEqual([]);
});

test.each([
  [false, 'Prune=false,Delete=false'],
  [true, 'Prune=false'],
])('with teardown %s, a kept object and all that cleans it up has %s', (teardown, options) => {
  const rendered = renderPackage(read([sync({ teardown }), secret('db')]));
  const marks = rendered
    .filter(({ name }) => name === 'db' || name.startsWith(CLEANUP))
    .map(({ kind, annotations }) => [kind, annotations['argocd.argoproj.io/sync-options']]);
  expect(marks).toEqual(
    ['Secret', 'ConfigMap', 'Role', 'RoleBinding', 'ServiceAccount', 'Role', 'RoleBinding', 'CronJob'].map((kind) => [
      kind,
      kind === 'ConfigMap' ? undefined : options,
    ]),
  );
});

test('the cleanup is told if our marks may be in Git', () => {
  const isTold = (rendered) => rendered.some(({ annotations }) => annotations['temporal-gitops.dev/in-place']);
  const source = resources([sync(), secret('db')]);
  const renders = [renderPackage(readIntent(source)), inPlace(source), renderPackage(readIntent(inPlace(source)))];
  expect(renders.map(isTold)).toEqual([false, true, true]);
});

test('a second render in place gives a version none of the marks of a ConfigMap that it shares', () => {
  const web = { ...worker({ container: usesConfig('a') }), metadata: { name: 'web' } };
  const workers = { orders: {}, mail: { deletionPolicy: 'retain' } };
  const manifests = [worker({ container: usesConfig('a') }), deployment({ name: 'mail' }), web, configMap('a', {})];
  const first = inPlace(resources([sync({ teardown: true, workers }), ...manifests]));
  expect(inPlace(first).map(({ text }) => text)).toEqual(first.map(({ text }) => text));
});

test('a record keeps its stored form', () => {
  const stored = '{"v1 Secret *":["precious"],"v1 ServiceAccount":["orders"]}';
  const precious = { ...account('precious', { [KEPT_FOR]: '*' }), kind: 'Secret' };
  const rendered = renderPackage(read([sync(), worker({}), account('orders'), precious]));
  const [{ name, annotations, value }] = rolesOf(rendered);
  expect(annotations).toHaveProperty(['temporal-gitops.dev/kept-objects'], stored);
  expect(rendered.filter((one) => one.name === name).map(({ kind }) => kind)).toEqual([
    'ConfigMap',
    'Role',
    'RoleBinding',
  ]);
  const intent = rendered.find((one) => one.name === 'shop-temporal-intent');
  expect(intent.annotations['temporal-gitops.dev/kept-records']).toBe(name);
  expect(decodeKept(stored, value.rules)).toEqual([
    { apiVersion: 'v1', kind: 'Secret', name: 'precious', isForGood: true, isGranted: false },
    { apiVersion: 'v1', kind: 'ServiceAccount', name: 'orders', isForGood: false, isGranted: true },
  ]);
});

test('only the cleanup may touch a kept Secret, and it has none of Temporal’s credentials', () => {
  const connections = { default: { hostPort: '127.0.0.1:7233', apiKeySecretRef: { name: 'key', key: 'a' } } };
  const jobPatches = [
    { op: 'add', path: '/spec/volumes/-', value: { name: 'tmp', emptyDir: {} } },
    { op: 'replace', path: '/spec/serviceAccountName', value: 'theirs' },
  ];
  const manifests = [sync({ connections, jobPatches }), worker({ imagePullSecrets: [{ name: 'db' }] }), secret('db')];
  const rendered = renderPackage(read(manifests));
  const named = (kind, name) => rendered.find((one) => one.kind === kind && one.name === name).value;
  const roles = rendered.filter(({ value }) => JSON.stringify(value.rules ?? []).includes('"secrets"'));
  expect(roles.map(({ name, value }) => [value.rules.slice(1), named('RoleBinding', name).subjects])).toMatchObject([
    [[{ verbs: ['get', 'delete'], resourceNames: ['db'] }], [{ name: CLEANUP }]],
  ]);
  const pod = named('CronJob', CLEANUP).spec.jobTemplate.spec.template.spec;
  expect([pod.serviceAccountName, pod.volumes, pod.containers[0].volumeMounts]).toEqual([
    CLEANUP,
    [jobPatches[0].value],
    undefined,
  ]);
});

test('what a cluster-wide object names stays with it', () => {
  const ref = { name: 'vault', kind: 'ClusterSecretStore' };
  const rendered = renderPackage(
    read([
      ...[sync(), worker({ imagePullSecrets: [{ name: 'db' }] }), secret('token')],
      object('external-secrets.io/v1', 'ExternalSecret', 'db', { spec: { secretStoreRef: ref } }),
      object('external-secrets.io/v1', ref.kind, ref.name, { spec: { auth: { tokenSecretRef: { name: 'token' } } } }),
    ]),
  );
  expect(rendered.find(({ name }) => name === 'token').annotations[KEPT_FOR]).toBe('*');
  expect(JSON.stringify(rulesOf(rendered))).not.toContain('token');
});

test('what only the Jobs need is recorded too, and a render in place keeps it as it is', () => {
  const connections = { default: { hostPort: '127.0.0.1:7233', apiKeySecretRef: { name: 'key', key: 'a' } } };
  const first = inPlace(resources([sync({ connections }), vault('VaultStaticSecret', 'key')]));
  expect(rulesOf(first)).toMatchObject([{ resources: ['vaultstaticsecrets'], resourceNames: ['key'] }]);
  expect(inPlace(first).map(({ text }) => text)).toEqual(first.map(({ text }) => text));
});

test('every producer of a needed Secret is kept', () => {
  const pods = worker({ container: { envFrom: [{ secretRef: { name: 'db' } }] } });
  const producers = [vault('VaultStaticSecret', 'db'), vault('VaultDynamicSecret', 'db')];
  const given = sync({ jobs: { role: 'none', serviceAccountName: 'jobs' } });
  expect(keptOf([given, pods, ...producers])).toEqual(['VaultStaticSecret db', 'VaultDynamicSecret db']);
});

test('a record is in an early wave only with its objects, since a former one would make Argo CD prune that early', () => {
  const connections = { default: { hostPort: '127.0.0.1:7233', apiKeySecretRef: { name: 'key', key: 'a' } } };
  const manifests = [
    sync({ connections }),
    vault('VaultStaticSecret', 'key'),
    worker({ serviceAccountName: 'a' }),
    account('a'),
  ];
  const waves = rolesOf(renderPackage(read(manifests))).map(({ value, annotations }) => [
    value.rules[1].resourceNames,
    annotations['argocd.argoproj.io/sync-wave'],
  ]);
  expect(waves).toEqual([
    [['a'], undefined],
    [['key'], '-2'],
  ]);
});

test.each([32, 33, 36, 60])('a render in place takes its own records, with a name of %i characters', (length) => {
  const manifests = [
    sync({}, { name: 'a'.repeat(length) }),
    worker({ imagePullSecrets: [{ name: 'db' }] }),
    secret('db'),
  ];
  const first = inPlace(resources(manifests));
  expect(inPlace(first).map(({ text }) => text)).toEqual(first.map(({ text }) => text));
});
