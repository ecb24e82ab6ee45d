import { expect, test } from 'vitest';
import { decodeKept } from '../../../src/manifests/edits/kept.js';
import { isCopy, isEmitted } from '../../../src/manifests/labels.js';
import { readIntent } from '../../../src/manifests/package/read.js';
import { renderPackage, transformPackage } from '../../../src/manifests/package/render.js';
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

test('a controller’s old versions keep the ConfigMaps that their pods read', () => {
  const template = { spec: { containers: [{ name: 'worker', image: 'orders:v7', ...usesConfig('settings') }] } };
  const manifests = [sync({ workers: { orders: {} } }), connection(), controller({ spec: { template } })];
  const rendered = renderPackage(read([...manifests, configMap('settings', {})]));
  expect(rendered.find(({ name }) => name === 'settings').annotations).toHaveProperty([KEPT_FOR], 'shop');
});

const account = (name, annotations) => object('v1', 'ServiceAccount', name, { metadata: { name, annotations } });
const rolesOf = (rendered) => rendered.filter(({ kind, name }) => kind === 'Role' && name.includes('-kept-'));

test('the Jobs may delete just the kept objects, and no Secret, claim or class', () => {
  const pod = {
    serviceAccountName: 'orders',
    priorityClassName: 'high',
    container: { envFrom: [{ secretRef: { name: 'db' } }] },
    volumes: [{ name: 'a', persistentVolumeClaim: { claimName: 'data' } }],
  };
  const needed = [
    ...[account('orders'), object('v1', 'Secret', 'db'), object('v1', 'PersistentVolumeClaim', 'data')],
    object('scheduling.k8s.io/v1', 'PriorityClass', 'high'),
    vault('VaultStaticSecret', 'db'),
  ];
  const [role] = rolesOf(renderPackage(read([sync(), worker(pod), ...needed])));
  const verbs = ['get', 'delete'];
  expect(role.value.rules).toEqual([
    { apiGroups: [''], resources: ['serviceaccounts'], verbs, resourceNames: ['orders'] },
    { apiGroups: ['secrets.hashicorp.com'], resources: ['vaultstaticsecrets'], verbs, resourceNames: ['db'] },
  ]);
});

test.each([
  ['argocd.argoproj.io/sync-options', 'Prune=confirm'],
  ['helm.sh/resource-policy', 'keep'],
  ['kustomize.toolkit.fluxcd.io/prune', 'disabled'],
  ['helm.sh/hook', 'pre-install'],
])('no Job may delete what the user marked %s: %s', (key, value) => {
  const manifests = [sync(), worker({ serviceAccountName: 'orders' }), account('orders', { [key]: value })];
  expect(rolesOf(renderPackage(read(manifests)))[0].value.rules).toMatchObject([{ verbs: ['get'] }]);
});

test('what nothing in Git uses is kept, if a Job can delete it later', () => {
  const web = { ...worker({ serviceAccountName: 'web' }), metadata: { name: 'web' } };
  const others = [web, account('web'), account('old'), vault('VaultAuth', 'old')];
  const never = [
    object('v1', 'Secret', 'old'),
    configMap('old', {}),
    object('iam.example.com/v1', 'ServiceAccount', 'a'),
  ];
  expect(keptOf([sync(), worker({}), ...others, ...never])).toEqual(['ServiceAccount old', 'VaultAuth old']);
  expect(keptOf([sync(), ...others])).toEqual([]);
});

test('a record keeps its stored form', () => {
  const stored = '{"v1 Secret":["db"],"v1 ServiceAccount":["orders"]}';
  const pod = { serviceAccountName: 'orders', imagePullSecrets: [{ name: 'db' }] };
  const rendered = renderPackage(read([sync(), worker(pod), account('orders'), object('v1', 'Secret', 'db')]));
  const [{ name, annotations }] = rolesOf(rendered);
  expect(annotations['temporal-gitops.dev/kept-objects']).toBe(stored);
  const intent = rendered.find((one) => one.name === 'shop-temporal-intent');
  expect(intent.annotations['temporal-gitops.dev/kept-records']).toBe(name);
  expect(decodeKept(stored)).toEqual([
    { apiVersion: 'v1', kind: 'Secret', name: 'db' },
    { apiVersion: 'v1', kind: 'ServiceAccount', name: 'orders' },
  ]);
});

test('what only the Jobs need is recorded too, and a render in place keeps it as it is', () => {
  const connections = { default: { hostPort: '127.0.0.1:7233', apiKeySecretRef: { name: 'key', key: 'a' } } };
  const inPlace = (given) => transformPackage(readIntent(given), ['workers', 'hooks']);
  const first = inPlace(resources([sync({ connections }), vault('VaultStaticSecret', 'key')]));
  expect(rolesOf(first)[0].value.rules).toMatchObject([{ resources: ['vaultstaticsecrets'], resourceNames: ['key'] }]);
  expect(inPlace(first).map(({ text }) => text)).toEqual(first.map(({ text }) => text));
});

test('every producer of a needed Secret is kept', () => {
  const pods = worker({ container: { envFrom: [{ secretRef: { name: 'db' } }] } });
  const producers = [vault('VaultStaticSecret', 'db'), vault('VaultDynamicSecret', 'db')];
  const given = sync({ jobs: { role: 'none', serviceAccountName: 'jobs' } });
  expect(keptOf([given, pods, ...producers])).toEqual(['VaultStaticSecret db', 'VaultDynamicSecret db']);
});
