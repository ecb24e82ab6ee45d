import { stringify } from 'yaml';

/** A key with no group gets ours. */
function metadata(name: string, annotations: Record<string, string>) {
  const entries = Object.entries(annotations).map(([key, value]) => [
    key.includes('/') ? key : `temporal-gitops.dev/${key}`,
    value,
  ]);
  return { name, annotations: Object.fromEntries(entries) };
}

export function selfHosted(name: string, annotations = {}, spec = {}) {
  return {
    apiVersion: 'temporal-gitops.dev/v1alpha1',
    kind: 'TemporalNamespace',
    metadata: metadata(name, annotations),
    spec,
  };
}

export function cloudNamespace(name: string, annotations = {}, spec = {}) {
  return {
    apiVersion: 'cloud.temporal.io/v1alpha1',
    kind: 'Namespace',
    metadata: metadata(name, { managed: 'true', 'delete-running-workflows': 'true', ...annotations }),
    spec: { replicas: [{ region: 'aws-eu-west-1' }], retentionDays: 7, ...spec },
  };
}

export function temporalSync(name: string, spec: object, namespace = 'apps') {
  return { apiVersion: 'temporal-gitops.dev/v1alpha1', kind: 'TemporalSync', metadata: { name, namespace }, spec };
}

export function yaml(...objects: object[]): string {
  return objects.map((object) => stringify(object, { version: '1.1' })).join('---\n');
}
