// What is particular to a namespace. `kinds/owned` decides when each write is made.

import { HOUR, SECOND } from '../../../core/duration.js';
import { nextPoll } from '../../../core/operation.js';
import type { Found, OwnedKind } from '../../owned/types.js';
import type { NamespaceEntry } from '../entry.js';
import { changesTo, isMarkTag, matchesMark, ownerMark, toData, toTags } from '../marks.js';
import type { OurNamespace } from '../spec.js';
import type { NamespaceState } from '../summary.js';
import type { Context, Item, NamespaceTypes } from '../types.js';
import { fieldChanges, retentionCut } from './changes.js';
import { contentsOf, planDelete } from './delete.js';
import { entryOf, isNamesake, keyOf } from './entry.js';
import { findNamespace, inTransit, isNew, settling } from './find.js';
import { countWork, readOf } from './lookup.js';

const DEFAULT_RETENTION = 72 * HOUR;
/** For this long a self-hosted server's caches may still send a name to a deleted namesake, which loses workflows. */
export const CACHE_REFRESH = 5 * SECOND;

const UNUSABLE: readonly NamespaceState[] = ['ActivationFailed', 'Suspended', 'Expired', 'Deleted'];

export const owned: OwnedKind<NamespaceTypes> = {
  table: 'namespaces',
  type: 'namespace',
  noun: 'namespace',
  limitField: 'namespaces.maxDeletes',
  servesAsItIs: true,
  limits: ({ namespaceDeletion }) => namespaceDeletion,
  specs: ({ namespaces }) => namespaces.filter((one) => one.manager === 'temporal-gitops'),
  entries({ intent, ledger }) {
    const operated = intent.namespaces.filter((one) => one.manager !== 'temporal-gitops');
    const isOurs = (entry: NamespaceEntry) => !entry.operator && !operated.some((one) => isNamesake(one, entry));
    return Object.fromEntries(Object.entries(ledger.namespaces).filter(([, entry]) => isOurs(entry)));
  },
  entryOf,
  keyOf,
  markOf: ({ backend }, identity) => ownerMark(backend, identity),
  matchesMark: ({ backend }, glob, mark) => matchesMark(backend, glob, mark),
  readOf,
  find: findNamespace,
  operationsOf: ({ look }, { backend, name: namespace }) =>
    backend === 'cloud'
      ? {
          resultOf: (operationId) => look({ type: 'cloud-namespace-operation', namespace, operationId }),
          failed: { change: 'namespace-change-failed', delete: 'namespace-delete-failed' },
        }
      : undefined,
  identify: ({ identity, ...entry }, { fullName }) => ({
    ...entry,
    identity: identity && { ...identity, fullName },
    activeAt: identity?.acquired === 'created' ? undefined : 0,
    tags: undefined,
  }),
  remember,
  differences: (context, namespace, found) => fieldChanges(context, namespace, found).flatMap(({ what }) => what ?? []),
  // With no mark it may still be another package's, whose key cannot write one. No revert brings back expired history.
  whatIsCut(namespace, live) {
    const cut = retentionCut(namespace, live);
    return cut && `keeps closed workflows for ${cut.from}, which Git would cut to ${cut.to}`;
  },
  whyNotWritten(context, { entry: { name }, live }, isLeaving) {
    const { state } = live;
    if (!isLeaving && UNUSABLE.includes(state))
      return { reason: 'namespace-unusable', message: `Namespace ${name} is ${state}, so workers cannot use it.` };
    // A suspended or broken namespace gets no objection to its delete, because the server decides whether that can be done.
    if (state !== 'Unknown') return inTransit(context, name, live, isLeaving);
    return isLeaving
      ? { reason: 'namespace-state-unknown', message: `Namespace ${name} is in an unknown state, so it stays.` }
      : { reason: 'namespace-degraded', message: `Namespace ${name} is ${state}.` };
  },
  create(_, { name: namespace, ...declared }, marks) {
    // Tags take an administrator's key, so Cloud gets its marks in a write of their own, which may be refused.
    if (declared.backend === 'cloud') return { type: 'create-cloud-namespace', namespace, spec: declared.spec };
    const spec = { ...declared.spec, retention: declared.spec.retention ?? DEFAULT_RETENTION };
    return { type: 'create-namespace', connection: declared.connection, namespace, spec, marks: toData(marks) };
  },
  mark(_, live, wanted) {
    const namespace = live.fullName;
    if (live.backend === 'self-hosted') {
      const marks = changesTo(toData(wanted), toData(live.marks));
      return marks && { type: 'mark-namespace', connection: live.connection, namespace, marks };
    }
    const { tags = {} } = live.spec;
    const marks = changesTo(
      toTags(wanted, tags),
      Object.fromEntries(Object.entries(tags).filter(([key]) => isMarkTag(key))),
    );
    return live.state === 'Active' ? marks && { type: 'mark-cloud-namespace', namespace, marks } : undefined;
  },
  changes: (context, namespace, found) => [
    ...fieldChanges(context, namespace, found).map(({ what: _, ...item }) => item),
    ...readiness(context, found),
  ],
  contents: contentsOf,
  remove: planDelete,
};

function remember({ now }: Context, namespace: OurNamespace, { entry, live }: Found<NamespaceTypes>): NamespaceEntry {
  const declaredTags = namespace.backend === 'cloud' ? Object.keys(namespace.spec.tags ?? {}) : [];
  const lingering = entry.tags?.filter((key) => live.backend === 'cloud' && Object.hasOwn(live.spec.tags ?? {}, key));
  const tags = [...new Set([...declaredTags, ...(lingering ?? [])])].sort();
  const cameUp = entry.identity?.acquired === 'created' && live.state === 'Active';
  return { ...entry, activeAt: entry.activeAt ?? (cameUp ? now : undefined), tags: tags.length > 0 ? tags : undefined };
}

function readiness(context: Context, { entry, live }: Found<NamespaceTypes>): Item[] {
  const { name, activeAt } = entry;
  if (live.state !== 'Active')
    return [{ reason: 'namespace-degraded', message: `Namespace ${name} is ${live.state}.` }];
  if (activeAt === undefined || !isNew(context, entry)) return [];
  if (live.backend === 'self-hosted' && context.now < activeAt + CACHE_REFRESH) {
    return [settling(name, 'is new, and the server’s caches need a moment to learn of it', activeAt + CACHE_REFRESH)];
  }
  const work = countWork(context, entry, live);
  const silent = work?.state === 'absent' || (live.backend === 'cloud' && work?.state === 'failed');
  return silent ? [settling(name, 'is new, and does not answer yet', nextPoll(context))] : [];
}
