// The engine never prunes what pods may need. It prunes a stand-in, and the cleanup deletes the object once nothing needs it.
// This is what the render writes for that, and what the cleanup reads.
import { sortedBy } from '../core/canonical.js';
import { groupBy } from '../core/groups.js';
import type { KindRef } from '../core/kind-ref.js';
import { GROUP } from '../core/labels.js';
import { groupOf } from '../manifests/krm/index.js';

/** Stored in users' clusters: these keys, and the form of their values, never change. */
export const KEPT = {
  /** On a record, which is the Role that lets the cleanup delete some kept objects: which they are. */
  objects: `${GROUP}/kept-objects`,
  /** On the intent: the names of the records that Git has now, with commas between. Unset if the package has no Roles of ours. */
  records: `${GROUP}/kept-records`,
  /** On the cleanup's CronJob, if our marks may have been committed. Git may then go on applying them after the package has gone. */
  inPlace: `${GROUP}/in-place`,
} as const;

/** Git cannot put its data back. And a person who has marked it in the cluster to be kept cannot be told from us. */
export function holdsData({ apiVersion, kind }: KindRef): boolean {
  return apiVersion === 'v1' && kind === 'PersistentVolumeClaim';
}

/** Such an object has no field that names another. */
export function namesNothing({ apiVersion, kind }: KindRef): boolean {
  return apiVersion === 'v1' && kind !== 'ServiceAccount';
}

/** As RBAC and a path name a kind. The plural is guessed as kubectl does it. */
export function resourceOfKind({ apiVersion, kind }: KindRef): { group: string; plural: string } {
  const plural = `${kind
    .toLowerCase()
    .replace(/s$/, 'se')
    .replace(/([^aeiou])y$/, '$1ie')}s`;
  return { group: groupOf({ apiVersion }), plural };
}

/** Such as `{"v1 Secret *":["precious"],"v1 ServiceAccount":["orders"]}`, where the star is for what stays for good. */
export function encodeKept(objects: readonly Omit<Recorded, 'isGranted'>[]): string {
  const kinds = groupBy(objects, (one) => `${one.apiVersion} ${one.kind}${one.isForGood ? ' *' : ''}`);
  const named = [...kinds].map(([kind, some]) => [kind, some.map(({ name }) => name).sort()] as const);
  return JSON.stringify(Object.fromEntries(sortedBy(named, ([kind]) => kind)));
}

export interface Rule {
  readonly resources: readonly string[];
  readonly resourceNames?: readonly string[];
}

export interface Recorded extends KindRef {
  readonly isForGood: boolean;
  /** Whether the record's rules reach it. kustomize spoils the rule for a Secret that has the name of a ConfigMap that it generates. */
  readonly isGranted: boolean;
}

export function decodeKept(text: string, rules: readonly Rule[]): Recorded[] {
  return Object.entries<string[]>(JSON.parse(text)).flatMap(([key, names]) => {
    const [apiVersion = '', kind = '', star] = key.split(' ');
    const { plural } = resourceOfKind({ apiVersion, kind, name: '' });
    const ofKind = rules.filter(({ resources }) => resources.includes(plural));
    const isWhole = ofKind.some(({ resourceNames }) => !resourceNames);
    const granted = new Set(isWhole ? names : ofKind.flatMap(({ resourceNames = [] }) => resourceNames));
    return names.map((name) => ({
      apiVersion,
      kind,
      name,
      isForGood: star !== undefined,
      isGranted: granted.has(name),
    }));
  });
}
