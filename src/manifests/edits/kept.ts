// What versions share, and what the Jobs need, is never pruned by the engine, so the Jobs remove it once it has left Git and nothing needs it.
// This is what the render writes for that, and what the Jobs read.
import { sortedBy } from '../../core/canonical.js';
import { groupBy } from '../../core/groups.js';
import type { KindRef } from '../../core/kind-ref.js';
import { GROUP, type Strings } from '../../core/labels.js';
import type { Resource } from '../krm/index.js';
import { MARK } from '../labels.js';
import type { CommonPackage } from '../sync/package.js';
import { type Changes, isKeptByUser, neverRemove, withoutNeverRemove } from './marks.js';
import { isClusterWide } from './needs.js';

/** Stored in users' clusters: these keys, and the form of their values, never change. */
export const KEPT = {
  /** On a record, which is the Role that lets the Jobs delete some kept objects: which they are. */
  objects: `${GROUP}/kept-objects`,
  /** On the intent's ConfigMap: the names of the records that Git has now, with commas between. */
  records: `${GROUP}/kept-records`,
} as const;

/** Gives an object `marks` that keep it. Unless the user keeps it too, it is the Jobs' to remove later. */
export function keep(
  { intent }: CommonPackage,
  changes: Changes,
  resource: Resource,
  marks: (own: Strings) => Strings,
) {
  const { annotations } = changes.apply(resource);
  const keptFor = MARK.keptFor in annotations || !isKeptByUser(annotations) ? intent.name : undefined;
  changes.annotate(resource, { ...marks(annotations), [MARK.keptFor]: keptFor });
}

/** Takes off what an earlier render in place has put on an object. */
export function release(changes: Changes, resource: Resource): void {
  if (!(MARK.keptFor in resource.annotations)) return;
  const left = withoutNeverRemove(resource.annotations);
  const marks = Object.keys(neverRemove({}, false)).map((key) => [key, left[key]]);
  changes.annotate(resource, { ...Object.fromEntries(marks), [MARK.keptFor]: undefined });
}

/** The right to read or delete a Secret gives its data away, and Git cannot put back what a claim holds. */
export function isOpaque({ apiVersion, kind }: KindRef): boolean {
  return apiVersion === 'v1' && (kind === 'Secret' || kind === 'PersistentVolumeClaim');
}

export function mayJobsDelete(object: KindRef): boolean {
  return !isOpaque(object) && !isClusterWide(object);
}

/** As RBAC and a path name a kind. The plural is guessed as kubectl does it. */
export function resourceOfKind({ apiVersion, kind }: KindRef): { group: string; plural: string } {
  const plural = `${kind
    .toLowerCase()
    .replace(/s$/, 'se')
    .replace(/([^aeiou])y$/, '$1ie')}s`;
  return { group: apiVersion.split('/').slice(0, -1).join(), plural };
}

/** Such as `{"v1 ServiceAccount":["orders"]}`. */
export function encodeKept(objects: readonly KindRef[]): string {
  const kinds = [...groupBy(objects, ({ apiVersion, kind }) => `${apiVersion} ${kind}`)];
  const named = kinds.map(([kind, some]) => [kind, some.map(({ name }) => name).sort()] as const);
  return JSON.stringify(Object.fromEntries(sortedBy(named, ([kind]) => kind)));
}

export function decodeKept(text: string): KindRef[] {
  return Object.entries<string[]>(JSON.parse(text)).flatMap(([key, names]) => {
    const [apiVersion = '', kind = ''] = key.split(' ');
    return names.map((name) => ({ apiVersion, kind, name }));
  });
}
