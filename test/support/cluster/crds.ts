import { waitUntil } from '../wait.js';
import type { KubeApi } from './api.js';

const kinds = {
  'temporal.io': [
    'WorkerDeployment',
    'Connection',
    'ClusterConnection',
    'TemporalWorkerDeployment',
    'TemporalConnection',
  ],
  'keda.sh': ['ScaledObject', 'TriggerAuthentication'],
};

/** Installs a kind with a status subresource and no schema. Nothing reconciles it. */
async function installCrd(api: KubeApi, group: string, kind: string, version = 'v1alpha1'): Promise<void> {
  const plural = `${kind.toLowerCase()}s`;
  const schema = { openAPIV3Schema: { type: 'object', 'x-kubernetes-preserve-unknown-fields': true } };
  await api.create('CustomResourceDefinition', undefined, {
    metadata: { name: `${plural}.${group}` },
    spec: {
      group,
      scope: kind.startsWith('Cluster') ? 'Cluster' : 'Namespaced',
      names: { kind, plural },
      versions: [{ name: version, served: true, storage: true, schema, subresources: { status: {} } }],
    },
  });
  await waitUntil(`${kind} to be served`, () => api.request('GET', `/apis/${group}/${version}/${plural}`));
}

export async function installCrds(api: KubeApi): Promise<void> {
  await api.kind('CustomResourceDefinition');
  await Promise.all(
    Object.entries(kinds).flatMap(([group, names]) => names.map((kind) => installCrd(api, group, kind))),
  );
}
