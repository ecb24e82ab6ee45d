import { GROUP, LABEL } from '../../../core/labels.js';
import { InputError } from '../../../core/problem.js';
import { neverRemove, SYNC_OPTIONS } from '../../../manifests/edits/marks.js';
import {
  createResource,
  deepCopy,
  identityOf,
  LOCAL_CONFIG,
  problemAt,
  type Resource,
  setAt,
  valueAt,
} from '../../../manifests/krm/index.js';
import { COPY_ANNOTATION, WAVE } from '../../../manifests/labels.js';
import { SCALER_ANNOTATION } from '../pods/facts.js';
import { isScaler, scalesToZero } from '../pods/manifest/attachments.js';
import { isTornDown, versionOf } from '../pods/render/version.js';
import { type PodSpec, versionPod } from '../pods/render/worker-pod.js';
import type { Intent, Package, RestoredVersion } from '../types.js';
import { codeDigest, ofKind } from './objects.js';

const REPLICAS = ['spec', 'replicas'];
const POD = ['spec', 'template', 'spec'];
const LIST_KEYS = new Map([
  ['env', 'name'],
  ['ports', 'containerPort'],
  ['imagePullSecrets', 'name'],
  ['hostAliases', 'ip'],
]);

/** The copies of the builds in Git, with those of the restored versions. */
export function withRestoredCopies({ intent, restored }: Package, ofGit: readonly Resource[]): Resource[] {
  const copies = new Map(ofGit.map((copy) => [identityOf(copy), copy]));
  for (const version of restored) {
    // A revert to a restored build must not undo its hotfix, but the worker's own manifests size it again.
    const isInGit = version.buildId === version.of.buildId;
    const isWanted = (object: Resource) =>
      isInGit ? ['Deployment', 'ConfigMap'].includes(object.kind) : version.stored.autoscaled || !isScaler(object);
    for (const object of version.objects.filter(isWanted)) {
      const identity = identityOf({ ...object, namespace: namespaceOf(version) });
      const namesake = copies.get(identity);
      if (namesake && !isInGit) {
        const message = 'is the name of an object of the build in Git.';
        throw new InputError(problemAt(object, ['metadata', 'name'], message, 'Keep the name that restore wrote.'));
      }
      copies.set(identity, copyOf(intent, version, object, valueAt(namesake?.value, REPLICAS)));
    }
  }
  return [...copies.values()];
}

function namespaceOf({ of }: RestoredVersion<Resource>): string | undefined {
  return of.deployments[0]?.deployment.namespace;
}

/** With no `replicas`, the Jobs can size it, and the engine does not undo that. */
function copyOf(intent: Intent, version: RestoredVersion<Resource>, object: Resource, replicas: unknown): Resource {
  const { of, buildId, objects, isEdited } = version;
  const { annotations } = object;
  const marks = neverRemove(annotations, isTornDown(intent, of.worker));
  const metadata = {
    ...object.value.metadata,
    namespace: namespaceOf(version),
    labels: { ...object.value.metadata.labels, [LABEL.sync]: intent.name },
    annotations: {
      ...annotations,
      ...marks,
      [SCALER_ANNOTATION.toZero]: scalesToZero(object) ? 'true' : undefined,
      [WAVE]: undefined,
      [LOCAL_CONFIG]: undefined,
    },
  };
  const value = deepCopy({ ...object.value, metadata }) as Resource['value'];
  if (object.kind !== 'Deployment') return createResource(value);
  setAt(value, REPLICAS, replicas);
  const options = marks[SYNC_OPTIONS];
  // A client-side apply resets `replicas` if the last one stated it. The server leaves a field that a Job owns too.
  if (replicas === undefined && !/ServerSideApply=/.test(`${options}`) && !hasRepeats(valueAt(value, POD)))
    setAt(value, ['metadata', 'annotations', SYNC_OPTIONS], `${options},ServerSideApply=true`);
  // Whatever an edit says, its pods poll as this version and no other.
  setAt(value, POD, versionPod(valueAt(value, POD) as PodSpec, versionOf(intent, { ...of, buildId })));
  if (isEdited && ofKind(objects, 'ConfigMap').length > 0) {
    // A ConfigMap keeps its name, so nothing else would restart the pods for an edit to it.
    const path = ['spec', 'template', 'metadata'];
    const own = valueAt(value, [...path, 'annotations']) ?? {};
    const marked = { ...own, [`${GROUP}/hotfix`]: codeDigest(objects) };
    setAt(value, path, { ...(valueAt(value, path) ?? {}), annotations: marked });
  }
  return createResource(value);
}

/** Whether a pod spec has a key twice in a list, which only a client-side apply accepts. */
function hasRepeats(value: unknown): boolean {
  if (typeof value !== 'object' || value === null) return false;
  return Object.entries(value).some(([field, inner]) => {
    const key = LIST_KEYS.get(field);
    const keys = key && Array.isArray(inner) ? inner.map((entry) => valueAt(entry, [key])) : [];
    return new Set(keys).size < keys.length || hasRepeats(inner);
  });
}

/** An old version whose pods cannot start must not keep the sync hook from moving traffic. */
export function isRestoredDeployment({ kind, name, annotations }: Resource, { restored }: Package): boolean {
  if (kind !== 'Deployment') return false;
  const old = restored.filter(
    ({ of, buildId }) => buildId === annotations[COPY_ANNOTATION.buildId] && buildId !== of.buildId,
  );
  return old.some(({ objects }) => objects.some((object) => object.name === name));
}
