import { entryOf } from '../../../src/kinds/worker/deployment/subjects.js';
import { EMPTY_LEDGER, encodeLedger } from '../../../src/stored/ledger.js';
import { deployment, object, read, sync } from '../../manifests/package/package.js';

export const CLEANUP = 'shop-temporal-cleanup';
export const OPTIONS = 'argocd.argoproj.io/sync-options';

const ENTRY = entryOf(read([sync(), deployment()]).intent.workers[0], '127.0.0.1:7233');

export const account = (name: string, annotations = {}) =>
  object('v1', 'ServiceAccount', name, { metadata: { name, annotations } });
export const secret = (name: string, annotations = {}) => ({ ...account(name, annotations), kind: 'Secret' });
export const claim = (name: string) =>
  object('v1', 'PersistentVolumeClaim', name, {
    spec: { accessModes: ['ReadWriteMany'], resources: { requests: { storage: '1Gi' } } },
  });

export function worker(tag: string, { annotations = {}, replicas = 0, ...pod } = {}) {
  const container = { image: `example.com/worker:${tag}`, env: [{ name: 'TASK_QUEUE', value: 'orders' }] };
  const plain = deployment({ container, spec: { replicas } });
  Object.assign(plain.spec.template.spec, pod);
  Object.assign(plain.spec.template.metadata, { annotations });
  return plain;
}

/** A Deployment that is no worker. */
export const web = (pod = {}) => ({ ...worker('web', pod), metadata: { name: 'web' } });

export const pulling = (name: string) => ({ imagePullSecrets: [{ name }] });

/** A ledger which says that worker `orders` has had these Deployments. */
export function ledger(namespace: string, deployments = []) {
  const deployed = deployments.map(({ metadata: { annotations } }) => ({
    buildId: annotations['temporal-gitops.dev/build-id'],
    source: annotations['temporal-gitops.dev/source'],
  }));
  return ledgerOf({ orders: { ...ENTRY, deploymentName: `${namespace}/orders`, deployed } });
}

export function ledgerOf(workers) {
  const text = encodeLedger({ ...EMPTY_LEDGER, installation: 'aaaaaaaaaaaa', workers });
  return object('v1', 'ConfigMap', 'shop-temporal-ledger', { data: { 'ledger.json': text } });
}

/** The names of the cleanup's objects and of the records. */
export async function ofCleanup(kube): Promise<string[]> {
  const kinds = ['CronJob', 'ServiceAccount', 'Role', 'RoleBinding', 'ConfigMap'];
  return (await Promise.all(kinds.map((kind) => kube.names(kind)))).flat().filter((name) => name.startsWith(CLEANUP));
}
