// What versions share, and what the Jobs need, is never pruned by the engine, so the Jobs remove it once it has left Git and nothing needs it.
// This is what the render writes for that, and what the Jobs read.
import { sortedBy } from '../../core/canonical.js';
import { groupBy } from '../../core/groups.js';
import type { KindRef } from '../../core/kind-ref.js';
import { GROUP, type Strings } from '../../core/labels.js';
import { groupOf, type Resource } from '../krm/index.js';
import { MARK } from '../labels.js';
import type { CommonPackage } from '../sync/package.js';
import { type Changes, isKeptByUser } from './marks.js';
import { isClusterWide } from './needs.js';

/** Stored in users' clusters: these keys, and the form of their values, never change. */
export const KEPT = {
  /** On a record, which is the Role that lets an account delete some kept objects: which they are. */
  objects: `${GROUP}/kept-objects`,
  /** On the intent and the sweep: the names of the records that Git has now, with commas between. Unset if it makes none. */
  records: `${GROUP}/kept-records`,
} as const;

/** The value of `MARK.keptFor` on what stays for good, as when the user keeps it too. No Job removes that, but it may name something that a Job does. */
export const FOR_GOOD = '*';

/** Gives an object the `marks` that keep it. After a render in place only `MARK.keptFor` tells them from the user's own. */
export function keep(
  { intent }: CommonPackage,
  changes: Changes,
  resource: Resource,
  marks: (own: Strings) => Strings,
) {
  const { annotations } = changes.apply(resource);
  const before = annotations[MARK.keptFor];
  const isUsers = before === undefined ? isKeptByUser(annotations) : before === FOR_GOOD;
  changes.annotate(resource, { ...marks(annotations), [MARK.keptFor]: isUsers ? FOR_GOOD : intent.name });
}

/** The accounts that delete kept objects. Each has its own records, which name it in `MARK.emitted`. */
export type Deleter = 'jobs' | 'cleanup';

/**
 * The right to delete a Secret gives its data away, so only the cleanup has it. Nobody deletes a volume claim, whose data Git
 * cannot put back, or a cluster-wide object, whose users in other namespaces cannot be seen.
 */
export function deleterOf(object: KindRef): Deleter | undefined {
  const core = object.apiVersion === 'v1' ? object.kind : undefined;
  if (core === 'PersistentVolumeClaim' || isClusterWide(object)) return undefined;
  return core === 'Secret' ? 'cleanup' : 'jobs';
}

/** As RBAC and a path name a kind. The plural is guessed as kubectl does it. */
export function resourceOfKind({ apiVersion, kind }: KindRef): { group: string; plural: string } {
  const plural = `${kind
    .toLowerCase()
    .replace(/s$/, 'se')
    .replace(/([^aeiou])y$/, '$1ie')}s`;
  return { group: groupOf({ apiVersion }), plural };
}

/** Such as `{"v1 ServiceAccount":["orders"]}`. */
export function encodeKept(objects: readonly KindRef[]): string {
  const kinds = [...groupBy(objects, ({ apiVersion, kind }) => `${apiVersion} ${kind}`)];
  const named = kinds.map(([kind, some]) => [kind, some.map(({ name }) => name).sort()] as const);
  return JSON.stringify(Object.fromEntries(sortedBy(named, ([kind]) => kind)));
}

interface Rule {
  readonly resources: readonly string[];
  readonly resourceNames?: readonly string[];
}

/**
 * A record's objects, and whether its `rules` reach each. After our transformer, kustomize adds a hash to what it has
 * generated. It changes that name in the rules, for any kind, but not in the text.
 */
export function decodeKept(text: string, rules: readonly Rule[]): (KindRef & { readonly isGranted: boolean })[] {
  return Object.entries<string[]>(JSON.parse(text)).flatMap(([key, names]) => {
    const [apiVersion = '', kind = ''] = key.split(' ');
    const { plural } = resourceOfKind({ apiVersion, kind, name: '' });
    const granted = rules.flatMap((rule) => (rule.resources.includes(plural) && rule.resourceNames) || []);
    const isGenerated = kind === 'Secret' || kind === 'ConfigMap';
    const hashed = new Map(isGenerated ? granted.map((name) => [name.replace(/-\w{10}$/, ''), name]) : []);
    return names
      .map((name) => (granted.includes(name) ? name : (hashed.get(name) ?? name)))
      .map((name) => ({ apiVersion, kind, name, isGranted: granted.includes(name) }));
  });
}
