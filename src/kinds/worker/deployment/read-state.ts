import { requireFact } from '../../../core/require-fact.js';
import { copiesFor } from '../pods/copies.js';
import { withoutLapsed } from '../rollout/records.js';
import type { Context, LedgerEdit } from '../types.js';
import { formerEntries } from './address.js';
import { newestTimeIn } from './clock.js';
import type { Deployment } from './facts.js';
import { historyOf } from './history.js';
import { authorityOf } from './manager.js';
import type { Authority, WorkerState } from './state.js';
import { refOf, resourceRead, type Subject } from './subjects.js';
import { withTenancy } from './tenancy.js';
import { withNotedHistory } from './version-notes.js';

const NO_DEPLOYMENT: Deployment = { conflictToken: '', versions: [] };

/** The state of a worker in Git, with what the ledger holds under earlier addresses, and the edits that drop those. */
export function readStateWithFormer(context: Context, subject: Subject): [WorkerState, LedgerEdit[]] {
  const former = formerEntries(context, subject);
  // One NOT_FOUND at a new address leaves an entry that knows nothing, and that must not hide a rejection or a pause.
  const inherited = subject.entry?.createdAt === undefined ? (former[0]?.[1] ?? subject.entry) : subject.entry;
  const formerServers = former.flatMap(([, entry]) => [entry.server, ...(entry.formerServers ?? [])]);
  const entry = inherited && {
    ...inherited,
    ...(inherited !== subject.entry && {
      rejected: [...(inherited.rejected ?? []), ...(subject.entry?.rejected ?? [])],
      pauses: [...(inherited.pauses ?? []), ...(subject.entry?.pauses ?? [])],
    }),
    formerServers: [...new Set([...(inherited.formerServers ?? []), ...formerServers])],
  };
  return [readState(context, { ...subject, entry }), former.map(([key]) => ({ table: 'workers', key }))];
}

export function readState(context: Context, subject: Subject): WorkerState {
  const { worker } = subject;
  const ref = refOf(worker);
  const answer = context.look({ type: 'deployment', ...ref });
  // Temporal Cloud may refuse calls to a deleted namespace, or stop resolving its host name.
  const isDeleted = answer.state === 'failed' && subject.origin !== 'git' && subject.entry?.namespaceDeleted;
  const fact: typeof answer = isDeleted ? { state: 'absent', namespace: true } : answer;
  const resource = context.cluster && worker.resource ? context.look(resourceRead(worker.resource)) : undefined;
  const copies = copiesFor(context, subject);
  const deployment = requireFact(fact, `Worker Deployment ${ref.deployment}`) ?? NO_DEPLOYMENT;
  const found = fact.state !== 'absent' ? 'deployment' : fact.namespace ? 'no-namespace' : 'no-deployment';

  const live = resource?.state === 'known' && resource.value.statusIsCurrent ? resource.value.targetBuildId : undefined;
  // Until the sync has applied the resource, its status is current but describes the commit before.
  const fromStatus =
    subject.origin === 'git' && live?.startsWith(worker.resource?.buildPrefix ?? '') ? live : undefined;
  const authority = authorityOf(worker, context.intent.identity, deployment.manager);
  // Asked for together with its notes, Current's queues cost no call of their own.
  if (deployment.current !== undefined && !context.command)
    context.look({ type: 'version', ...ref, buildId: deployment.current });
  const state: WorkerState = {
    ...subject,
    entry: subject.entry && found === 'deployment' ? withoutLapsed(subject.entry, deployment) : subject.entry,
    context,
    ref,
    deployment,
    found,
    copies: copies.filter(({ formerSync }) => formerSync === undefined || takesOver(subject, authority, formerSync)),
    history: historyOf(deployment, subject.entry),
    newestTime: newestTimeIn(deployment),
    resource,
    authority,
    tenancy: { is: 'moot' },
    target: worker.buildId ?? fromStatus,
  };
  return withTenancy({ ...state, history: withNotedHistory(state) });
}

/** After a `TemporalSync` is renamed, `takeOverFrom` makes the old one's copies ours. They stay ours once it is removed. */
function takesOver({ worker, entry }: Subject, { heldBy, emergency }: Authority, formerSync: string): boolean {
  if (entry?.formerSyncs?.includes(formerSync)) return true;
  return worker.takeOverFrom.length > 0 && !worker.follower && (heldBy === undefined || emergency !== undefined);
}
