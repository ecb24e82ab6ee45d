import { shortHash } from '../../../../core/hash.js';
import { GROUP, LABEL, type Strings } from '../../../../core/labels.js';
import { labelValue } from '../../../../core/names.js';
import { neverRemove, withoutNeverRemove } from '../../../../manifests/edits/marks.js';
import { isBookkeeping, LOCAL_CONFIG, type Mapping, type Resource } from '../../../../manifests/krm/index.js';
import { BUILD_LABEL, COPY_ANNOTATION, HELM_HOOK, HOOK, MARK } from '../../../../manifests/labels.js';
import type { Intent, ManagedWorker, Worker } from '../../types.js';
import { DEPLOYMENT_LABEL, deploymentLabel } from '../copies.js';

// Names and selectors are a stored format: a change would leave two Deployments for one version.

export const VERSION_LABEL = `${GROUP}/version`;

/** What KEDA leaves of 63 characters, after the prefix of the HPA that it makes. */
const NAME_LIMIT = 54;

const NOT_COPIED = new Set<string>([
  LOCAL_CONFIG,
  MARK.template,
  MARK.keptFor,
  MARK.worker,
  'argocd.argoproj.io/tracking-id',
  'deployment.kubernetes.io/revision',
  'internal.kpt.dev/upstream-identifier',
  'kubectl.kubernetes.io/last-applied-configuration',
]);

function isCopied(key: string, value: string): boolean {
  // A hook is made only at its events, and may be deleted, but a version needs its objects for as long as it runs.
  const makesHook = key.startsWith(HELM_HOOK) || (key.startsWith(HOOK) && value !== 'Skip');
  return !makesHook && !NOT_COPIED.has(key) && !isBookkeeping(key) && !key.startsWith('kustomize.config.k8s.io/');
}

/** How the copies of one version are named and marked. */
export interface Version extends ManagedWorker<Resource> {
  /** They select this version's pods, and no other's. */
  readonly labels: Strings;
  nameOf(source: Resource): string;
  metadataOf(source: Resource): Mapping & { readonly annotations: Strings };
}

/** Whether a teardown retires the worker before its package is deleted. */
export function isTornDown({ teardown }: Intent, { deletionPolicy }: Worker): boolean {
  return teardown && deletionPolicy !== 'retain';
}

/** The value of a version's `VERSION_LABEL`, and the names of its copies. */
export function namingOf({ worker, buildId, connection }: ManagedWorker<Resource>) {
  // The same build under another deployment, namespace or server is another version, with pinned work of its own.
  const id = JSON.stringify([connection.hostPort, worker.temporalNamespace, worker.deploymentName, buildId]);
  function nameOf({ name }: Pick<Resource, 'name'>): string {
    const hash = shortHash(`${id}${name}`, 8);
    const readable = `${name}-${buildId}`.toLowerCase().replace(/[^a-z\d]+/g, '-');
    return `${readable.slice(0, NAME_LIMIT - hash.length - 1).replace(/-$/, '')}-${hash}`;
  }
  return { label: shortHash(id, 16), nameOf };
}

export function versionOf(intent: Intent, managed: ManagedWorker<Resource>): Version {
  const { worker, buildId, connection } = managed;
  const { temporalNamespace, deploymentName } = worker;
  const { label, nameOf } = namingOf(managed);
  const labels = {
    [DEPLOYMENT_LABEL]: deploymentLabel(intent.namespace, deploymentName),
    [BUILD_LABEL]: labelValue(buildId),
    [VERSION_LABEL]: label,
  };
  function metadataOf(source: Resource) {
    // A render in place has left its marks on an original that is applied too.
    const own =
      source.annotations[MARK.keptFor] === intent.name ? withoutNeverRemove(source.annotations) : source.annotations;
    const kept = Object.entries(own).filter(([key, value]) => isCopied(key, value));
    return {
      name: nameOf(source),
      namespace: source.namespace,
      labels: { ...source.value.metadata.labels, ...labels, [LABEL.sync]: intent.name },
      annotations: {
        ...Object.fromEntries(kept),
        ...neverRemove(own, isTornDown(intent, worker)),
        [COPY_ANNOTATION.server]: connection.hostPort,
        [COPY_ANNOTATION.temporalNamespace]: temporalNamespace,
        [COPY_ANNOTATION.deploymentName]: deploymentName,
        [COPY_ANNOTATION.buildId]: buildId,
        [COPY_ANNOTATION.source]: source.name,
      },
    };
  }
  return { ...managed, labels, nameOf, metadataOf };
}
