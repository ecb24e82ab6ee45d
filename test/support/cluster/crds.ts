import { waitUntil } from '../wait.js';
import type { KubeApi } from './api.js';

const VERSION = 'v1alpha1';
const kinds = {
  'temporal.io': [
    'WorkerDeployment',
    'Connection',
    'ClusterConnection',
    'TemporalWorkerDeployment',
    'TemporalConnection',
  ],
  'external-secrets.io': ['ExternalSecret'],
  'keda.sh': ['ScaledObject', 'TriggerAuthentication'],
};

/** Installs a kind with a status subresource and no schema. Nothing reconciles it. */
async function installCrd(api: KubeApi, group: string, kind: string): Promise<void> {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  await api.create('CustomResourceDefinition', undefined, {
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: kind.startsWith('Cluster') ? 'Cluster' : 'Namespaced',
      names: { kind, plural },
      versions: [{ name: VERSION, served: true, storage: true, schema, subresources: { status: {} } }],
    },
  });
  await waitUntil(`${kind} to be served`, () => api.request('GET', `/apis/${group}/${VERSION}/${plural}`));
}

export async function installCrds(api: KubeApi): Promise<void> {
  await api.kind('CustomResourceDefinition');
  await Promise.all(
    Object.entries(kinds).flatMap(([group, names]) => names.map((kind) => installCrd(api, group, kind))),
  );
}
