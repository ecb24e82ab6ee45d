// Turns a version's objects, from a render or from a cluster, into those that a `TemporalWorkerVersion` holds.
import { LABEL, type Strings } from '../../../core/labels.js';
import { withoutNeverRemove } from '../../../manifests/edits/marks.js';
import { createResource, isMapping, type Resource, valueAt } from '../../../manifests/krm/index.js';
import { WAVE } from '../../../manifests/labels.js';
import { isSamePlace } from '../deployment/subjects.js';
import { SCALER_ANNOTATION } from '../pods/facts.js';
import { copiesOf } from '../pods/render/copies.js';
import { versionOf } from '../pods/render/version.js';
import type { ManagedWorker, Package } from '../types.js';
import { isScaled, placeOf } from './objects.js';

/** What an engine, a controller or a render puts on an object, and will put there again. */
const ADDED_LATER = new RegExp(
  [
    /^argocd\.argoproj\.io\/(tracking-id|installation-id)$/,
    /^(kubectl|deployment)\.kubernetes\.io\//,
    /^(meta\.helm\.sh|postrenderer\.helm\.sh|kustomize\.toolkit\.fluxcd\.io)\//,
    /^(config\.k8s\.io\/owning-inventory|helm\.sh\/resource-policy|autoscaling\.keda\.sh\/paused-replicas)$/,
  ]
    .map(({ source }) => source)
    .join('|'),
);

/** The builds of a worker that a package renders, whatever key the worker had in it. */
export function buildsIn({ managed, restored }: Package, { worker }: ManagedWorker<Resource>): string[] {
  const all = [...managed.map((of) => ({ of, buildId: of.buildId })), ...restored];
  return all.filter(({ of }) => isSamePlace(of.worker, worker)).map(({ buildId }) => buildId);
}

/** A build's objects in an earlier package. They keep their names, and connect as the worker does `now`. */
export function objectsOfBuild(earlier: Package, now: ManagedWorker<Resource>, buildId: string): readonly Resource[] {
  const isIt = (of: ManagedWorker<Resource>, build: string) => build === buildId && isSamePlace(of.worker, now.worker);
  const restored = earlier.restored.find((one) => isIt(one.of, one.buildId));
  const managed = earlier.managed.find((one) => isIt(one, one.buildId));
  if (restored || !managed) return restored?.objects ?? [];
  return copiesOf({ ...versionOf(earlier.intent, managed), connection: now.connection });
}

export function capture(objects: readonly Resource[], now: ManagedWorker<Resource>): Resource[] {
  const own = (marks: Strings = {}) =>
    Object.fromEntries(Object.entries(marks).filter(([key]) => !ADDED_LATER.test(key)));
  const captured = objects.map(({ name, annotations, value }) => {
    // A Job may be keeping it awake just now.
    const woken = SCALER_ANNOTATION.toZero in annotations && { [SCALER_ANNOTATION.active]: undefined };
    const metadata = {
      name,
      labels: { ...own(value.metadata.labels), [LABEL.sync]: undefined },
      annotations: { ...withoutNeverRemove(own(annotations)), [WAVE]: undefined, ...woken, ...placeOf(now) },
    };
    // A version that was stopped is restored in order to run, and an autoscaler's count is only that of the moment.
    const isUnsized = valueAt(value, ['spec', 'replicas']) === 0 || isScaled(objects, name);
    const spec = isUnsized && isMapping(value.spec) ? { ...value.spec, replicas: undefined } : value.spec;
    return createResource({ ...value, metadata, spec, status: undefined });
  });
  // What a hotfix edits comes first.
  return captured.toSorted((a, b) => Number(b.kind === 'Deployment') - Number(a.kind === 'Deployment'));
}
