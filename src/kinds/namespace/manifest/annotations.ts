import { formatTime } from '../../../core/duration.js';
import { GROUP, NAMESPACE_ANNOTATION as KEY } from '../../../core/names.js';
import type { DeletionPolicy } from '../../../core/ownership.js';
import { MARK } from '../../../core/package.js';
import type { Problem } from '../../../core/problem.js';
import { problemAt, type Resource } from '../../../manifests/krm/index.js';
import { didYouMean } from '../../../manifests/sync/validate.js';
import type { NamespaceKind } from '../types.js';

const CLOUD_GROUP = 'cloud.temporal.io';
/** From kustomize's `commonAnnotations`, and from an in-place render. */
const HARMLESS: readonly string[] = [MARK.worker, MARK.template];
const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/i;

export function annotationProblem(resource: Resource, key: string, message: string, mend: string): Problem {
  return problemAt(resource, ['metadata', 'annotations', key], message, mend);
}

/** The cloud-operator takes a policy's key and value in any letter case, and so do we. */
export function readPolicy(resource: Resource, problems: Problem[]): DeletionPolicy | undefined {
  let policy: DeletionPolicy | undefined;
  for (const [key, written] of Object.entries(resource.annotations)) {
    if (!isPolicyKey(key)) continue;
    const value = written.toLowerCase();
    if (value !== 'delete' && value !== 'retain') {
      problems.push(annotationProblem(resource, key, 'is not a deletion policy.', 'Use delete, or retain.'));
    } else if (policy !== undefined && policy !== value) {
      problems.push(annotationProblem(resource, key, 'contradicts another deletion policy.', 'Keep one of them.'));
    } else {
      policy = value;
    }
  }
  return policy;
}

function isPolicyKey(key: string): boolean {
  return key.toLowerCase() === KEY.policy || key.toLowerCase() === KEY.cloudPolicy;
}

export function readFlag(resource: Resource, key: string, problems: Problem[]): boolean {
  const value = resource.annotations[key]?.toLowerCase() ?? 'false';
  if (value !== 'true' && value !== 'false') {
    problems.push(annotationProblem(resource, key, 'is neither true nor false.', 'Write "true", or remove it.'));
  }
  return value === 'true';
}

export function readTakeOver(resource: Resource, problems: Problem[]): string | undefined {
  const glob = resource.annotations[KEY.takeOverFrom]?.trim();
  if (glob !== '') return glob;
  const mend = 'Give the identity of the package that owns the namespace, such as temporal-gitops/shop/shop.';
  problems.push(annotationProblem(resource, KEY.takeOverFrom, 'is empty.', mend));
  return undefined;
}

/** A mistyped key must not pass: a lost `retain` is a delete. */
export function checkOurKeys(resource: Resource, backend: NamespaceKind, problems: Problem[]): void {
  const known: string[] = Object.values(KEY).filter(
    (key) => backend === 'cloud' || (key !== KEY.managed && key !== KEY.connection),
  );
  for (const key of Object.keys(resource.annotations)) {
    if (known.includes(key) || isPolicyKey(key) || HARMLESS.includes(key)) continue;
    const [group, name = group] = key.toLowerCase().split('/');
    const nearPolicy = /^deletion-?policy$/.test(name ?? '') && (group === name || group?.includes('temporal'));
    if (group !== GROUP && group !== CLOUD_GROUP && !nearPolicy) continue;
    const mend =
      key === KEY.connection
        ? 'Set spec.connection instead.'
        : (didYouMean(key, known) ?? `Remove it. The annotations here are ${known.join(', ')}.`);
    problems.push(annotationProblem(resource, key, 'is not an annotation that temporal-gitops can honour.', mend));
  }
}

export function checkOperatorKeys(resource: Resource, backend: NamespaceKind, problems: Problem[]): void {
  const known: string[] = backend === 'cloud' ? [KEY.connection, KEY.managed] : [KEY.connection];
  const takeOver = backend === 'cloud' ? `set ${KEY.managed}: "true"` : `use a ${GROUP} TemporalNamespace`;
  for (const key of Object.keys(resource.annotations)) {
    if (!key.toLowerCase().startsWith(`${GROUP}/`) || known.includes(key) || HARMLESS.includes(key)) continue;
    const message = 'has no effect on a namespace that an operator manages.';
    problems.push(annotationProblem(resource, key, message, `Remove it, or ${takeOver}.`));
  }
}

/** The identity of the namespace that must not exist, if the manifest is marked `absent`. */
export function readAbsentId(resource: Resource, backend: NamespaceKind, problems: Problem[]): string | undefined {
  const absent = readFlag(resource, KEY.absent, problems);
  const id = resource.annotations[KEY.id];
  if (!absent) {
    if (id === undefined) return undefined;
    problems.push(annotationProblem(resource, KEY.id, `has no effect without ${KEY.absent}.`, 'Remove it.'));
    return undefined;
  }
  if (backend === 'self-hosted' && UUID.test(id ?? '')) return id?.toLowerCase();
  const time = RFC_3339.test(id ?? '') ? Date.parse(id ?? '') : Number.NaN;
  if (backend === 'cloud' && !Number.isNaN(time)) return formatTime(time);
  const wanted = backend === 'cloud' ? 'creation time, such as 2026-01-31T09:30:00Z' : 'UUID';
  const message = id === undefined ? 'is missing, and `absent` needs it.' : 'is not a namespace’s identity.';
  problems.push(annotationProblem(resource, KEY.id, message, `Give the namespace’s ${wanted}.`));
  return undefined;
}
