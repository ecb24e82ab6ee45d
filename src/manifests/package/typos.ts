import { COPY_ANNOTATION, GROUP } from '../../core/names.js';
import { API_VERSION, isCopy, isEmitted, MARK } from '../../core/package.js';
import type { Problem } from '../../core/problem.js';
import { NAMESPACE_ANNOTATION } from '../../kinds/namespace/types.js';
import { isControllerWorker, WORKER_KINDS } from '../../kinds/worker/manifest/controller.js';
import { isManaged } from '../../kinds/worker/manifest/managed.js';
import {
  eachString,
  groupOf,
  isBookkeeping,
  isLocalConfig,
  isMapping,
  LOCAL_CONFIG,
  OWN_KINDS,
  problemAt,
  type Resource,
} from '../krm/index.js';
import type { Context } from '../sync/context.js';
import { entryKey } from '../sync/fields.js';
import { didYouMean, validate } from '../sync/validate.js';

// A worker or namespace that a slip of the keyboard hides would look like one that left Git, and be deleted.

const CLOUD = 'cloud.temporal.io';

/** The kinds of other groups that declare a worker or a namespace. */
const DECLARING = new Map([
  ['temporal.io', [...WORKER_KINDS, 'TemporalNamespace']],
  [CLOUD, ['Namespace']],
]);

export function checkKinds(resources: readonly Resource[]): Problem[] {
  return resources.flatMap((resource) => {
    const { kind } = resource;
    const group = groupOf(resource);
    const kinds = group === GROUP ? OWN_KINDS : DECLARING.get(group);
    if (kinds && !kinds.includes(kind)) {
      const mend = didYouMean(kind, kinds) ?? (group === GROUP ? `Use ${kinds.join(' or ')}.` : undefined);
      if (mend) return problemAt(resource, ['kind'], `is not a kind of ${group}.`, mend);
    }
    const meant = meantVersion(resource);
    if (meant === undefined || meant === resource.apiVersion) return [];
    return problemAt(resource, ['apiVersion'], 'is not a version that this release knows.', `Use ${meant}.`);
  });
}

/** The `apiVersion` that a resource should have, unless its own reader checks that or it is another project's. */
function meantVersion(resource: Resource): string | undefined {
  const { apiVersion, kind, annotations } = resource;
  if (kind === 'TemporalSync') return API_VERSION;
  const group = groupOf(resource);
  if (group === GROUP || DECLARING.get(group)?.includes(kind)) return undefined;
  const isNear = (wanted: string) => /temp|gitops/i.test(apiVersion) && didYouMean(group || apiVersion, [wanted]);
  // A custom resource's group has a dot in it.
  const isNobodys = !group.includes('.');
  if (isNear(GROUP) || (kind === 'TemporalNamespace' && (isNobodys || /gitops|temporal\.\w+$/.test(group)))) {
    return API_VERSION;
  }
  if (WORKER_KINDS.includes(kind) && (isNobodys || isNear('temporal.io'))) return 'temporal.io/v1alpha1';
  if (kind === 'Namespace' && (isNear(CLOUD) || NAMESPACE_ANNOTATION.managed in annotations))
    return `${CLOUD}/v1alpha1`;
  return undefined;
}

const KNOWN_ANNOTATIONS: readonly string[] = [MARK, COPY_ANNOTATION, NAMESPACE_ANNOTATION].flatMap(Object.values);

export function checkAnnotations({ written, problems }: Context): void {
  for (const resource of written) {
    const at = (key: string, message: string, mend?: string) =>
      problems.push(problemAt(resource, ['metadata', 'annotations', key], message, mend));
    if (MARK.worker in resource.annotations) {
      if (isManaged(resource) || isControllerWorker(resource)) {
        validate(entryKey, resource, ['metadata', 'annotations', MARK.worker], problems);
      } else if (resource.kind !== 'ConfigMap' && /\bcontainers["']?:/.test(resource.text)) {
        // Common annotations put it on Services and the like too, where it does no harm.
        at(MARK.worker, 'works only on an apps/v1 Deployment.', 'Correct the kind, or make the worker external.');
      }
    } else if (resource.kind === 'Deployment' || isControllerWorker(resource)) {
      for (const key of Object.keys(resource.annotations).filter(isMeantForWorker)) {
        at(key, 'is not a known annotation.', `Did you mean "${MARK.worker}"?`);
      }
      if (resource.text.includes(MARK.worker)) checkPlace(resource, [MARK.worker], problems);
    }
  }
}

function isMeantForWorker(key: string): boolean {
  if (key.startsWith(`${GROUP}/`)) return !KNOWN_ANNOTATIONS.includes(key);
  if (isBookkeeping(key)) return false;
  return key.length > GROUP.length && Boolean(didYouMean(key.slice(-7), ['/worker']) && didYouMean(key, [MARK.worker]));
}

/** Finds these annotations anywhere else: among labels, wrongly indented, or indented with no-break spaces. */
function checkPlace(resource: Resource, keys: readonly string[], problems: Problem[]): void {
  eachString(resource.value, (_, path) => {
    const isInPlace = path.length === 3 && path[0] === 'metadata' && path[1] === 'annotations';
    if (isInPlace || !keys.includes(String(path.at(-1)).trim())) return;
    const mend = `Move it to the ${resource.kind}’s own metadata.annotations, indented with plain spaces.`;
    problems.push(problemAt(resource, path, 'has no effect here.', mend));
  });
}

const TOP_FIELDS = ['apiVersion', 'kind', 'metadata', 'spec', 'status'];
const METADATA_FIELDS = `name namespace labels annotations finalizers ownerReferences uid resourceVersion generation
  creationTimestamp managedFields`.split(/\s+/);

/** No API server ever sees a namespace of ours, to refuse a stray field. And a lost `retain` is a delete. */
export function checkLayout(resource: Resource, problems: Problem[]): void {
  const before = problems.length;
  const levels = [
    [[], resource.value, TOP_FIELDS, 'Move it under spec or metadata, or remove it.'],
    [['metadata'], resource.value.metadata, METADATA_FIELDS, 'Move it under annotations, or remove it.'],
  ] as const;
  for (const [path, value, fields, otherwise] of levels) {
    for (const key of Object.keys(isMapping(value) ? value : {}).filter((key) => !fields.includes(key))) {
      problems.push(problemAt(resource, [...path, key], 'is not a known field.', didYouMean(key, fields) ?? otherwise));
    }
  }
  if (problems.length === before) checkPlace(resource, Object.values(NAMESPACE_ANNOTATION), problems);
}

export function withheldControllers(resources: readonly Resource[]): Problem[] {
  const message = 'is local-config, so its worker counts as having left Git.';
  return resources
    .filter((resource) => isControllerWorker(resource) && isLocalConfig(resource))
    .map((resource) => problemAt(resource, [], message, `If that is not meant, remove ${LOCAL_CONFIG}.`));
}

/** A render drops its earlier output, and would take with it an object that the user made from a piece of that. */
export function checkDerived(resources: readonly Resource[]): Problem[] {
  return resources.flatMap((resource) => {
    const { name, annotations } = resource;
    const isRenamedCopy = isCopy(resource) && !/-[\da-f]{8}/.test(name);
    const isRenamedPart = isEmitted(resource) && !name.includes(`-temporal-${annotations[MARK.emitted]}`);
    if (!isRenamedCopy && !isRenamedPart) return [];
    const path = ['metadata', 'annotations', isRenamedCopy ? COPY_ANNOTATION.source : MARK.emitted];
    const mend = `To keep it as your own, remove its ${GROUP} annotations and labels.`;
    return problemAt(resource, path, 'marks it as output of temporal-gitops, which a render would drop.', mend);
  });
}
