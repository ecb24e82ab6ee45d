import type { Context } from '../../../core/context.js';
import { DAY, HOUR, SECOND } from '../../../core/duration.js';
import { type Fact, known } from '../../../core/facts.js';
import type { Item } from '../../../core/item.js';
import type { Strings } from '../../../core/labels.js';
import { NAMESPACE_ANNOTATION } from '../../../core/labels.js';
import type { Progress } from '../../../core/operation.js';
import { isLagging, LAG, newToken, nextPoll, recentFailure } from '../../../core/operation.js';
import { isSomeoneElses, policyOf } from '../../../core/ownership.js';
import type { NamespaceEntry } from '../entry.js';
import type { NamespaceState } from '../summary.js';
import type { NamespaceWork, OurNamespace } from '../types.js';
import { markChange, mayTakeFrom, namespaceLender, onlyAdditions } from './borrowing.js';
import { type Change, cloudChanges, retentionCut, selfHostedChanges } from './changes.js';
import { type Decision, unreadable } from './decision.js';
import { keyOf, ownerMark } from './entry.js';
import { identify, isBlank, isKnown, mayBeCreated } from './identity.js';
import { countWork, errorOf, type Live, type NamespaceLookup } from './lookup.js';
import { dispatch, follow, nextPollOf } from './operation.js';

const DEFAULT_RETENTION = 72 * HOUR;
/** For this long a self-hosted server's caches may still send a name to a deleted namesake, which loses workflows. */
export const CACHE_REFRESH = 5 * SECOND;
const RETRY_MARK_AFTER = DAY;

const IN_TRANSIT: readonly NamespaceState[] = ['Activating', 'Updating', 'Deleting'];
const UNUSABLE: readonly NamespaceState[] = ['ActivationFailed', 'Suspended', 'Expired', 'Deleted'];

function settling(name: string, why: string, until: number): Item {
  return { reason: 'namespace-settling', message: `Namespace ${name} ${why}.`, until };
}

/** A namespace that Git wants to exist. */
export function planDeclared(
  context: Context,
  namespace: OurNamespace,
  stored: NamespaceEntry,
  lookup: NamespaceLookup,
): Decision {
  const { entry, progress } = follow(context, {
    ...stored,
    leftAt: undefined,
    missingSince: undefined,
    absent: undefined,
  });
  const { name } = entry;
  // A blank entry is not worth storing: its address may be a typo.
  const forget = isBlank(entry);
  const only = (item: Item): Decision => ({ entry, forget, lookup, items: [item] });

  if (lookup.state === 'failed') return only(unreadable('namespace-unreadable', entry, lookup.error));
  if (lookup.state === 'unconnected') return only(unreadable('namespace-unreadable', entry, 'it has no connection'));
  if (progress.state === 'unreadable') return only(unreadable('namespace-unreadable', entry, progress.error));
  if (progress.state === 'running') {
    const waiting = only(settling(name, 'is being changed by Cloud', progress.until));
    const live = lookup.state === 'live' ? lookup.live : undefined;
    if (live?.id === undefined || !isKnown(entry, live, progress)) return waiting;
    // Recorded now, while the namespace names our operation: Cloud may not remember that once it has ended.
    return { ...waiting, entry: { ...identify(entry, live, live.id, progress), operation: entry.operation } };
  }
  const failure = recentFailure(context, progress);
  if (failure !== undefined && entry.operation?.type !== 'delete-cloud-namespace') {
    return only({ reason: 'namespace-change-failed', message: `Cloud could not change namespace ${name}: ${failure}` });
  }
  if (lookup.state === 'live') return { ...planLive(context, namespace, entry, lookup.live, progress), lookup };

  if (namespace.backend === 'cloud' && isNew(context, entry) && entry.operation?.type !== 'delete-cloud-namespace') {
    return only(settling(name, 'is new, and Cloud does not always show it yet', nextPoll(context)));
  }
  const created = entry.operation?.type === 'create-cloud-namespace' && progress.state === 'ended';
  const deleted = entry.operation?.type === 'delete-cloud-namespace' && progress.state === 'ended';
  if (created && isLagging(context, progress)) {
    return only(settling(name, 'is created, but Cloud does not show it yet', nextPoll(context)));
  }
  const existed = created ? progress.result.state !== 'failed' : entry.identity && !deleted;
  if (lookup.state === 'hidden' && existed) return only(unreadable('namespace-unreadable', entry, lookup.error));
  const policy = entry.policy ?? 'delete';
  return { ...planCreate(context, namespace, entry, progress), lookup, summary: { policy, acquired: undefined } };
}

function isNew({ now }: Context, { activeAt }: NamespaceEntry): boolean {
  return activeAt !== undefined && now < activeAt + LAG;
}

function planCreate(context: Context, namespace: OurNamespace, entry: NamespaceEntry, progress: Progress): Decision {
  const { name } = namespace;
  const fate = namespace.policy === 'retain' ? 'It stays' : 'It is deleted';
  const item: Item = { reason: 'namespace-create', message: `Namespace ${name} is created. ${fate} if it leaves Git.` };
  if (namespace.backend === 'cloud') {
    const request = { type: 'create-cloud-namespace', namespace: name, spec: namespace.spec } as const;
    return dispatch(context, entry, progress, request, item);
  }
  const creation = entry.creation ?? newToken(context, keyOf(entry), 'create');
  const action = {
    type: 'create-namespace',
    connection: namespace.connection,
    namespace: name,
    spec: { ...namespace.spec, retention: namespace.spec.retention ?? DEFAULT_RETENTION },
    owner: ownerMark('self-hosted', context.intent.identity),
    creation,
  } as const;
  return { entry: { ...entry, creation }, items: [{ ...item, action }] };
}

function planLive(
  context: Context,
  namespace: OurNamespace,
  before: NamespaceEntry,
  live: Live,
  progress: Progress,
): Decision {
  const { name } = namespace;
  if (live.id === undefined) {
    const item = IN_TRANSIT.includes(live.state)
      ? settling(name, `is ${live.state}`, nextPollOf(context, live))
      : unreadable('namespace-unreadable', before, 'the server gives it no identity');
    return { entry: before, items: [item] };
  }
  const ours = ownerMark(live.backend, context.intent.identity);
  const identified = identify(before, live, live.id, progress);
  const borrowedFrom = namespaceLender(identified, live, ours, namespace.takeOverFrom);
  const entry = { ...remember(context, namespace, identified, live, ours), borrowedFrom };
  if (IN_TRANSIT.includes(live.state)) {
    return { entry, items: [settling(name, `is ${live.state}`, nextPollOf(context, live))] };
  }
  if (UNUSABLE.includes(live.state)) {
    const message = `Namespace ${name} is ${live.state}, so workers cannot use it.`;
    return { entry, items: [{ reason: 'namespace-unusable', message }] };
  }
  const work = countWork(context, entry, live);
  const isTaken = isSomeoneElses(entry, live, ours) && !mayTakeFrom(live.backend, namespace.takeOverFrom, live.owner);
  if (entry.owner !== undefined && isTaken) {
    const how = live.borrowedFrom === ours ? 'is borrowed by' : 'now belongs to';
    const message = `Namespace ${name} ${how} ${live.owner}, so this package neither changes nor deletes it.`;
    return { entry, work, summary: { policy: 'retain' }, items: [{ reason: 'namespace-shared', message }] };
  }

  // Our mark on a namespace that the ledger lacks: this may be a plan that was not given the ledger.
  const unsure =
    !before.identity && entry.identity?.acquired === 'adopted' && live.owner === ours && mayBeCreated(live);
  const fate = describeFate(entry, unsure);
  const allowed = borrowedFrom === undefined ? namespace : onlyAdditions(namespace, live);
  const summary = {
    ...(unsure && borrowedFrom === undefined && { acquired: undefined, policy: entry.policy }),
    retentionCut: live.state === 'Unknown' ? undefined : retentionCut(allowed, live),
  };
  const changes =
    live.state === 'Unknown'
      ? []
      : [...marking(context, entry, live, ours, fate), ...fieldChanges(context, allowed, entry, live)];
  const first = changes.find(({ request }) => request);
  const rest = [
    ...changes.filter((change) => change !== first).map(({ request: _, ...item }) => item),
    ...readiness(context, entry, live, work),
    ...(borrowedFrom === undefined ? [] : [borrowed(name, borrowedFrom)]),
  ];
  if (first?.request) {
    const sent = dispatch(context, entry, progress, first.request, { reason: first.reason, message: first.message });
    return { entry: sent.entry, work, summary, items: [...sent.items, ...rest] };
  }
  const inSync: Item = { reason: 'namespace-in-sync', message: `Namespace ${name} is as Git declares it.` };
  return { entry: { ...entry, operation: undefined }, work, summary, items: rest.length > 0 ? rest : [inSync] };
}

function borrowed(name: string, lender: string): Item {
  const message = `Namespace ${name} belongs to ${lender}, so this package only borrows it: it never deletes it, shortens its retention or replaces a setting. If the name is a mistake, correct it. To own it, annotate it ${NAMESPACE_ANNOTATION.takeOverFrom}: "${lender}".`;
  return { reason: 'namespace-borrowed', message };
}

function remember(
  { now }: Context,
  namespace: OurNamespace,
  entry: NamespaceEntry,
  live: Live,
  ours: string,
): NamespaceEntry {
  const marked = live.owner === ours;
  const deniedAnew = live.markDenied && !isMarkDenied(entry, now);
  const declaredTags = namespace.backend === 'cloud' ? Object.keys(namespace.spec.tags ?? {}) : [];
  const lingering = entry.tags?.filter((key) => live.backend === 'cloud' && Object.hasOwn(live.spec.tags ?? {}, key));
  const tags = [...new Set([...declaredTags, ...(lingering ?? [])])].sort();
  const cameUp = entry.identity?.acquired === 'created' && live.state === 'Active';
  return {
    ...entry,
    activeAt: entry.activeAt ?? (cameUp ? now : undefined),
    owner: marked ? ours : entry.owner,
    markDeniedAt: marked ? undefined : deniedAnew ? now : entry.markDeniedAt,
    tags: tags.length > 0 ? tags : undefined,
  };
}

function isMarkDenied({ markDeniedAt }: NamespaceEntry, now: number): boolean {
  return markDeniedAt !== undefined && now < markDeniedAt + RETRY_MARK_AFTER;
}

function describeFate(entry: NamespaceEntry, unsure: boolean): string {
  if (entry.borrowedFrom !== undefined) return `Its mark goes back to ${entry.borrowedFrom} if it leaves Git.`;
  if (unsure && !entry.policy) {
    return 'If this package created it, taking it out of Git deletes it.';
  }
  return policyOf(entry) === 'delete' ? 'Taking it out of Git deletes it.' : 'It stays if it leaves Git.';
}

function marking({ now }: Context, entry: NamespaceEntry, live: Live, owner: string, fate: string): Change[] {
  const { name, borrowedFrom } = entry;
  if ((live.owner === owner && live.borrowedFrom === borrowedFrom) || isMarkDenied(entry, now)) return [];
  const previous = live.borrowedFrom ?? live.owner;
  const adopted = `exists, so it is ${borrowedFrom === undefined ? 'adopted' : 'borrowed'}${previous === undefined ? '' : ` from ${previous}`}`;
  const how =
    borrowedFrom === undefined && (entry.identity?.acquired === 'created' || entry.owner) ? 'is ours' : adopted;
  const message = `Namespace ${name} ${how}, and gets our owner mark if our credentials may write it. ${fate}`;
  const marks = live.borrowedFrom === borrowedFrom ? { owner } : { owner, borrowedFrom: borrowedFrom ?? '' };
  return [markChange(live, marks, { reason: 'namespace-adopt', message })];
}

function fieldChanges(context: Context, namespace: OurNamespace, entry: NamespaceEntry, live: Live): Change[] {
  if (namespace.backend === 'cloud') {
    const ourTags = entry.borrowedFrom === undefined ? (entry.tags ?? []) : [];
    return live.backend === 'cloud' ? cloudChanges(entry.name, namespace.spec, live, ourTags) : [];
  }
  if (live.backend === 'cloud') return [];
  const scope = { connection: live.connection, namespace: entry.name };
  const attributes: Fact<Strings> = namespace.spec.searchAttributes
    ? context.look({ type: 'namespace-attributes', ...scope })
    : known({});
  if (attributes.state === 'known') return selfHostedChanges(scope, namespace.spec, live, attributes.value);
  return attributes.state === 'absent' && isNew(context, entry)
    ? [settling(entry.name, 'is new, and does not answer yet', nextPoll(context))]
    : [unreadable('namespace-unreadable', entry, errorOf(attributes))];
}

function readiness(context: Context, entry: NamespaceEntry, live: Live, work: Fact<NamespaceWork> | undefined): Item[] {
  const { name, activeAt } = entry;
  if (live.state !== 'Active')
    return [{ reason: 'namespace-degraded', message: `Namespace ${name} is ${live.state}.` }];
  if (activeAt === undefined || !isNew(context, entry)) return [];
  if (live.backend === 'self-hosted' && context.now < activeAt + CACHE_REFRESH) {
    return [settling(name, 'is new, and the server’s caches need a moment to learn of it', activeAt + CACHE_REFRESH)];
  }
  const silent = work?.state === 'absent' || (live.backend === 'cloud' && work?.state === 'failed');
  return silent ? [settling(name, 'is new, and does not answer yet', nextPoll(context))] : [];
}
