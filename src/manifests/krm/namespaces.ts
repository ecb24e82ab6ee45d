import { CLOUD_GROUP, GROUP, NAMESPACE_ANNOTATION } from '../../core/labels.js';
import { isKind } from './kinds.js';
import type { Header } from './resource.js';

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
