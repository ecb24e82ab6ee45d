import type { Context } from '../../../core/context.js';
import { formatTime } from '../../../core/duration.js';
import type { Item } from '../../../core/item.js';
import type { Progress } from '../../../core/operation.js';
import { isLagging, LAG, nextPoll, recentFailure } from '../../../core/operation.js';
import { isSomeoneElses, policyOf } from '../../../core/ownership.js';
import type { NamespaceEntry } from '../entry.js';
import { blockersIn } from './blockers.js';
import { markChange, mayTakeFrom, namespaceLender } from './borrowing.js';
import { clearControllers } from './controllers.js';
import { connectionGone, type Decision, describeLoss, unreadable } from './decision.js';
import { ownerMark } from './entry.js';
import { planGone } from './gone.js';
import { stillBlocked, stillNeeded, stillServing } from './guards.js';
import { identify, isKnown } from './identity.js';
import { countWork, type Live, lookUp, readOf } from './lookup.js';
import { dispatch, follow, nextPollOf } from './operation.js';
import { idleNamespace, sameNamespace, whyBusy } from './proofs.js';

/** A namespace that left Git, or that Git marks `absent`. */
interface Removal {
  readonly entry: NamespaceEntry;
  readonly absentId?: string | undefined;
  readonly takeOverFrom?: string | undefined;
}

export function planRemoval(context: Context, removal: Removal): Decision {
  const { entry: stored, absentId } = removal;
  const { name } = stored;
  if (!context.removals) {
    const message = `Namespace ${name} is removed by a later sync or sweep, once this commit has been applied.`;
    return { entry: stored, items: [{ reason: 'namespace-deferred', message }] };
  }
  const left = { ...stored, leftAt: stored.leftAt ?? context.now };
  const dueAt = context.teardown ? context.now : left.leftAt + context.intent.namespaceDeletion.deleteAfter;
  if (absentId === undefined && left.borrowedFrom !== undefined) return giveBack(context, left, left.borrowedFrom);
  if (absentId === undefined && policyOf(left) === 'retain') return retain(context, left, dueAt);

  const lookup = lookUp(context, left);
  if (lookup.state === 'unconnected') return { entry: left, dueAt, items: [connectionGone(left, left.server)] };
  const { entry, progress } = follow(context, left);
  const only = (item: Item): Decision => ({ entry, lookup, items: [item] });
  const deleting = entry.operation?.type === 'delete-cloud-namespace';
  const failed = (error: string) => ({ ...only(unreadable('namespace-removal-unreadable', entry, error)), dueAt });

  if (lookup.state === 'failed') return failed(lookup.error);
  if (progress.state === 'unreadable') return failed(progress.error);
  if (progress.state === 'running') {
    const message = `Cloud is ${deleting ? 'deleting' : 'still changing'} namespace ${name}.`;
    return { ...only({ reason: 'namespace-deleting', message, until: progress.until }), ...(!deleting && { dueAt }) };
  }
  if (lookup.state === 'live') {
    const found = { ...removal, entry: { ...entry, missingSince: undefined } };
    return { ...planLive(context, found, lookup.live, progress, dueAt), lookup };
  }

  const created = entry.operation?.type === 'create-cloud-namespace' && progress.state === 'ended';
  const isNew = created ? isLagging(context, progress) : !deleting && context.now < (entry.activeAt ?? -LAG) + LAG;
  if (entry.backend === 'cloud' && isNew) {
    const message = `Namespace ${name} is so new that Cloud may not show it yet.`;
    return { ...only({ reason: 'namespace-deleting', message, until: nextPoll(context) }), dueAt };
  }
  const deleted = deleting && progress.state === 'ended' && progress.result.state === 'fulfilled';
  const existed = entry.identity || absentId !== undefined || (created && progress.result.state !== 'failed');
  if (lookup.state === 'hidden' && existed && !deleted) return failed(lookup.error);
  if (!existed && entry.creation === undefined) {
    return { ...only({ reason: 'namespace-gone', message: `Namespace ${name} does not exist.` }), forget: true };
  }
  const gone = planGone(context, entry, deleted);
  // Where Cloud hides what is missing, the finished operation is the only proof, and `absent` asks again every pass.
  const forget = gone.forget && (lookup.state === 'missing' || absentId === undefined);
  return { ...gone, lookup, forget, ...(!gone.forget && { dueAt }) };
}

/** The entry outlasts `deleteAfter`, so that a namespace which comes back in time is not taken for someone else's. */
function retain({ now }: Context, entry: NamespaceEntry, dueAt: number): Decision {
  const why = entry.policy ? 'its policy is retain' : 'it was adopted, not created';
  const item: Item = { reason: 'namespace-retained', message: `Namespace ${entry.name} stays, because ${why}.` };
  return { entry, forget: now >= dueAt, items: [item] };
}

/** A borrowed namespace that left Git gets its owner's mark back, whatever its policy here. */
function giveBack(context: Context, stored: NamespaceEntry, lender: string): Decision {
  const { name } = stored;
  const lookup = lookUp(context, stored);
  const { entry, progress } = follow(context, stored);
  if (lookup.state === 'missing') return { ...planGone(context, entry, false), lookup };
  const stuck = (why: string): Decision => {
    const message = `Namespace ${name} stays, but cannot get the mark of ${lender} back: ${why}.`;
    return { entry, lookup, items: [{ reason: 'namespace-borrowed', message }] };
  };
  if (lookup.state !== 'live')
    return stuck('error' in lookup ? lookup.error : `the package has no connection to ${entry.server}`);
  const { live } = lookup;
  const ours = ownerMark(live.backend, context.intent.identity);
  if (!isKnown(entry, live) || live.owner === undefined || isSomeoneElses(entry, live, ours)) {
    const message = `Namespace ${name} stays, because it was borrowed from ${lender}.`;
    return { entry, lookup, forget: true, items: [{ reason: 'namespace-retained', message }] };
  }
  if (live.markDenied) return stuck('our credentials may not write it');
  const found = { ...entry, missingSince: undefined };
  if (progress.state === 'running') {
    const message = `Cloud is still changing namespace ${name}.`;
    return { entry: found, lookup, items: [{ reason: 'namespace-deleting', message, until: progress.until }] };
  }
  const message = `Namespace ${name} was borrowed and left Git, so it gets the mark of ${lender} back.`;
  const { request, ...item } = markChange(
    live,
    { owner: lender, borrowedFrom: '' },
    { reason: 'namespace-return', message },
  );
  return { lookup, ...(request ? dispatch(context, found, progress, request, item) : { entry: found, items: [item] }) };
}

function planLive(
  context: Context,
  { entry: before, absentId, takeOverFrom }: Removal,
  live: Live,
  progress: Progress,
  dueAt: number,
): Decision {
  const { name } = before;
  const { id } = live;
  if (id === undefined) {
    const item = unreadable('namespace-removal-unreadable', before, 'the server gives it no identity');
    return { entry: before, dueAt, items: [item] };
  }
  const leave = (why: string): Decision => ({
    // `absent` stays in Git, so what the ledger knew stays too. Its clock starts anew once the manifest is right.
    entry: { ...before, leftAt: undefined },
    forget: absentId === undefined,
    summary: { policy: 'retain' },
    items: [
      {
        reason: absentId === undefined ? 'namespace-not-ours' : 'namespace-absent-refused',
        message: `Namespace ${name} is left alone, because ${why}.`,
      },
    ],
  });
  if (absentId !== undefined && absentId !== id) return leave(`its id is ${id}, and Git names ${absentId}`);
  if (absentId === undefined && !isKnown(before, live, progress)) {
    return leave(
      before.identity
        ? 'it is not the one that this package had'
        : 'this package has no record of creating or adopting it',
    );
  }
  const ours = ownerMark(live.backend, context.intent.identity);
  if (isSomeoneElses(before, live, ours) && !mayTakeFrom(live.backend, takeOverFrom, live.owner)) {
    return leave(`it now belongs to ${live.owner}`);
  }
  const lender = namespaceLender(before, live, ours, takeOverFrom);
  if (lender !== undefined) return leave(`it is borrowed from ${lender}`);
  const entry = identify(before, live, id, progress);
  if (live.state === 'Deleting') {
    const message = `Cloud is deleting namespace ${name}.`;
    return { entry, items: [{ reason: 'namespace-deleting', message, until: nextPollOf(context, live) }] };
  }

  const work = countWork(context, entry, live);
  const idle = idleNamespace(context, entry, live);
  const proof = [...sameNamespace(context, entry, live), ...idle];
  const loss = describeLoss(work);
  const blockers = blockersIn(context, entry, { state: 'live', live });
  const instead =
    stateObjection(context, entry, live, progress) ??
    delay(context, name, dueAt, loss) ??
    stillNeeded(context, entry, live) ??
    whyBusy(context, entry, proof) ??
    stillServing(context, entry, live) ??
    (work || entry.deleteRunningWorkflows ? undefined : connectionGone(entry, entry.connection?.hostPort ?? name)) ??
    stillBlocked(entry, blockers, loss, clearControllers(context, entry, live, proof, loss));
  if (instead) return { entry, work, blockers, dueAt, items: [instead] };

  const why = absentId !== undefined ? 'is marked absent' : context.teardown ? 'is torn down' : 'left Git';
  const item: Item = {
    reason: 'namespace-delete',
    message: `Namespace ${name} ${why}, so it is deleted. ${loss}`,
    proof,
    removes: readOf(context, entry),
  };
  const namespace = live.fullName;
  if (live.backend === 'self-hosted') {
    const action = { type: 'delete-namespace', connection: live.connection, namespace, id } as const;
    return { entry, work, blockers, dueAt, items: [{ ...item, action }] };
  }
  const request = { type: 'delete-cloud-namespace', namespace, resourceVersion: live.resourceVersion } as const;
  const sent = dispatch(context, entry, progress, request, item);
  return { ...sent, work, blockers, ...(sent.items[0]?.action && { dueAt }) };
}

/** A suspended or broken namespace gets no objection here, because the server decides whether it can be deleted. */
function stateObjection(
  context: Context,
  { name, operation }: NamespaceEntry,
  live: Live,
  progress: Progress,
): Item | undefined {
  const failure = operation?.type === 'delete-cloud-namespace' ? recentFailure(context, progress) : undefined;
  if (failure !== undefined) {
    return { reason: 'namespace-delete-failed', message: `Cloud could not delete namespace ${name}: ${failure}` };
  }
  if (live.state === 'Unknown') {
    return { reason: 'namespace-state-unknown', message: `Namespace ${name} is in an unknown state, so it stays.` };
  }
  if (live.state !== 'Activating' && live.state !== 'Updating') return undefined;
  const message = `Namespace ${name} is ${live.state}, and can be deleted only once it is Active.`;
  return { reason: 'namespace-deleting', message, until: nextPollOf(context, live) };
}

function delay({ now }: Context, name: string, dueAt: number, loss: string): Item | undefined {
  if (now >= dueAt) return undefined;
  const message = `Namespace ${name} is deleted at ${formatTime(dueAt)}, unless Git declares it again. ${loss}`;
  return { reason: 'namespace-delay', message, until: dueAt };
}
