// What the per-version objects in a `TemporalWorkerVersion` say of themselves.
import { canonicalJson } from '../../../core/canonical.js';
import { shortHash } from '../../../core/hash.js';
import { type Resource, valueAt } from '../../../manifests/krm/index.js';
import { COPY_ANNOTATION } from '../../../manifests/labels.js';
import type { ManagedWorker } from '../types.js';

export function ofKind(objects: readonly Resource[], ...kinds: readonly string[]): Resource[] {
  return objects.filter(({ kind }) => kinds.includes(kind));
}

export function sourceOf({ annotations }: Resource): string {
  return annotations[COPY_ANNOTATION.source] ?? '';
}

/** Whether one of the objects is an autoscaler of that Deployment. */
export function isScaled(objects: readonly Resource[], deployment: string): boolean {
  return objects.some(({ value }) => valueAt(value, ['spec', 'scaleTargetRef', 'name']) === deployment);
}

/** The annotations that say which Worker Deployment an object is for. */
export function placeOf({ worker, connection }: ManagedWorker<Resource>) {
  return {
    [COPY_ANNOTATION.server]: connection.hostPort,
    [COPY_ANNOTATION.temporalNamespace]: worker.temporalNamespace,
    [COPY_ANNOTATION.deploymentName]: worker.deploymentName,
  };
}

/** Covers what the pods run: their templates and their ConfigMaps. Users commit it, so it never changes. */
export function codeDigest(objects: readonly Resource[]): string {
  const contents = ofKind(objects, 'Deployment', 'ConfigMap').map(({ name, value }) =>
    canonicalJson([name, valueAt(value, ['spec', 'template']), value.data, value.binaryData]),
  );
  return shortHash(contents.sort().join('\n'), 10);
}

export function imagesOf(objects: readonly Resource[]): string[] {
  const containers = ofKind(objects, 'Deployment').flatMap(({ value }) =>
    valueAt(value, ['spec', 'template', 'spec', 'containers']),
  );
  return [...new Set(containers.map((container) => String(valueAt(container, ['image']))))];
}
