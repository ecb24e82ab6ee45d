import { expect, test } from 'vitest';
import { isCopy, isEmitted } from '../../../src/manifests/labels.js';
import { renderPackage } from '../../../src/manifests/package/render.js';
import { configMap, deployment, object, read, sync, usesConfig } from '../../manifests/package/package.js';

function worker({ annotations = {}, container = {}, ...spec }) {
  const plain = deployment({ container });
  Object.assign(plain.spec.template.spec, spec);
  Object.assign(plain.spec.template.metadata, { annotations });
  return plain;
}

/** The user's objects that are applied, and that a later commit cannot prune. */
const keptOf = (manifests) =>
  renderPackage(read([sync(), ...manifests]))
    .filter((one) => !isCopy(one) && !isEmitted(one))
    .filter(({ annotations }) => annotations['argocd.argoproj.io/sync-options']?.includes('Prune=false'))
    .map(({ kind, name }) => `${kind} ${name}`);

const vault = (kind, name, spec = {}) => object('secrets.hashicorp.com/v1beta1', kind, name, { spec });
const keda = (kind, name, spec = {}) => object('keda.sh/v1alpha1', kind, name, { spec });
const scaler = (authenticationRef) =>
  keda('ScaledObject', 'orders', { scaleTargetRef: { name: 'orders' }, triggers: [{ type: 'x', authenticationRef }] });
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
  expect(keptOf([...others, ...needed, ...unrelated])).toEqual(
    needed.map(({ kind, metadata }) => `${kind} ${metadata.name}`),
  );
});
