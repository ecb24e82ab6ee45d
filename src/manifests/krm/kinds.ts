import { CLOUD_GROUP, GROUP, NAMESPACE_ANNOTATION } from '../../core/labels.js';
import type { ObjectRef } from '../../core/problem.js';
import type { Header } from './resource.js';

/** The annotation on a resource that is for tools only, and is never applied. */
export const LOCAL_CONFIG = 'config.kubernetes.io/local-config';

type Typed = Pick<ObjectRef, 'apiVersion' | 'kind'>;

/** Empty for the core group. */
export function groupOf({ apiVersion }: Pick<Typed, 'apiVersion'>): string {
  return apiVersion.slice(0, Math.max(0, apiVersion.indexOf('/')));
}

/** Matches any version of the group: `isKind(resource, 'apps', 'Deployment')`, `isKind(resource, '', 'Secret')`. */
export function isKind(resource: Typed, group: string, ...kinds: readonly string[]): boolean {
  return kinds.includes(resource.kind) && groupOf(resource) === group;
}

export function isSync(resource: Typed): boolean {
  return isKind(resource, GROUP, 'TemporalSync');
}

/** Equal for two resources that are the same object to a cluster. */
export function identityOf(resource: ObjectRef): string {
  return [groupOf(resource), resource.kind, resource.namespace ?? '', resource.name].join('/');
}

export function isCloudNamespace(resource: Header): boolean {
  return isKind(resource, CLOUD_GROUP, 'Namespace');
}

/** A Temporal namespace that we manage. It must not reach the cluster, where an operator could act on it too. */
export function isOurNamespace(resource: Header): boolean {
  if (isKind(resource, GROUP, 'TemporalNamespace')) return true;
  return isCloudNamespace(resource) && resource.annotations[NAMESPACE_ANNOTATION.managed]?.toLowerCase() === 'true';
}

/** Our own kinds never reach the cluster, and nor does a Cloud `Namespace` that is ours to manage. */
export function isDeclaration(resource: Header): boolean {
  return isKind(resource, GROUP, resource.kind) || isOurNamespace(resource);
}

/** The API groups of what pods need. A cloud's operator has kinds of the same names, such as `ServiceAccount` and `Certificate`. */
const PODS_GROUPS = new Set([
  ...['', 'resource.k8s.io', 'secrets-store.csi.x-k8s.io', 'keda.sh', 'cert-manager.io', 'external-secrets.io'],
  ...['bitnami.com', 'secrets.hashicorp.com', 'onepassword.com', 'opentelemetry.io', 'dapr.io', 'kubernetes-client.io'],
]);

export function isOfPodsGroup(resource: Pick<Typed, 'apiVersion'>): boolean {
  return PODS_GROUPS.has(groupOf(resource));
}

/** For an index by kind and name in which the last wins, so that a pod's reference finds what it means. */
export function namesakesFirst<T extends Pick<Typed, 'apiVersion'>>(resources: readonly T[]): T[] {
  return resources.toSorted((a, b) => Number(isOfPodsGroup(a)) - Number(isOfPodsGroup(b)));
}
