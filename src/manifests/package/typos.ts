import { CLOUD_GROUP, GROUP, NAMESPACE_ANNOTATION } from '../../core/labels.js';
import type { Problem } from '../../core/problem.js';
import { KINDS } from '../../kinds/registry.js';
import { groupOf, problemAt, type Resource } from '../krm/index.js';
import { API_VERSION, COPY_ANNOTATION, isCopy, isEmitted, MARK } from '../labels.js';
import { WORKER_KINDS } from '../sync/connections.js';
import { didYouMean } from '../sync/validate.js';

// A worker or namespace that a slip of the keyboard hides would look like one that left Git, and be deleted.

const OWN_KINDS = ['TemporalSync', ...KINDS.flatMap(({ manifest }) => manifest.resourceKinds ?? [])];

/** The kinds of other groups that declare a worker or a namespace. */
const DECLARING = new Map([
  ['temporal.io', [...WORKER_KINDS, 'TemporalNamespace']],
  [CLOUD_GROUP, ['Namespace']],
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
  // The temporal-operator has kinds of the same names as ours.
  const isStray = isNobodys || (group !== 'temporal.io' && /gitops|temporal\.\w+$/.test(group));
  if (isNear(GROUP) || (OWN_KINDS.includes(kind) && isStray)) {
    return API_VERSION;
  }
  if (WORKER_KINDS.includes(kind) && (isNobodys || isNear('temporal.io'))) return 'temporal.io/v1alpha1';
  if (kind === 'Namespace' && (isNear(CLOUD_GROUP) || NAMESPACE_ANNOTATION.managed in annotations))
    return `${CLOUD_GROUP}/v1alpha1`;
  return undefined;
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
