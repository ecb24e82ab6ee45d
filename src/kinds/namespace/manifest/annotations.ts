import { formatTime } from '../../../core/duration.js';
import { GROUP, NAMESPACE_ANNOTATION as KEY } from '../../../core/labels.js';
import type { Problem } from '../../../core/problem.js';
import type { Resource } from '../../../manifests/krm/index.js';
import { annotationProblem, checkAnnotationKeys, HARMLESS } from '../../../manifests/sync/annotations.js';
import type { NamespaceKind } from '../spec.js';

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/i;
const RFC_3339 = /^\d{4}-\d\d-\d\dT\d\d:\d\d:\d\d(\.\d+)?(Z|[+-]\d\d:\d\d)$/i;

export function readFlag(resource: Resource, key: string, problems: Problem[]): boolean {
  const value = resource.annotations[key]?.toLowerCase() ?? 'false';
  if (value !== 'true' && value !== 'false') {
    problems.push(annotationProblem(resource, key, 'is neither true nor false.', 'Write "true", or remove it.'));
  }
  return value === 'true';
}

export function checkOurKeys(resource: Resource, backend: NamespaceKind, problems: Problem[]): void {
  const known = Object.values(KEY).filter(
    (key) => backend === 'cloud' || (key !== KEY.managed && key !== KEY.connection),
  );
  checkAnnotationKeys(resource, known, problems);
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
