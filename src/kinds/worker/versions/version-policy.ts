import { formatTime, HOUR } from '../../../core/duration.js';
import { isCountable } from '../../../core/names.js';
import { doubtAbout } from '../../../core/require-fact.js';
import { count, isOrAre } from '../../../core/words.js';
import { hasPassed } from '../deployment/clock.js';
import type { Version } from '../deployment/facts.js';
import { explainHold } from '../deployment/manager.js';
import { notesOn } from '../deployment/notes.js';
import { isWayBack } from '../deployment/probation.js';
import { noUncountedWork, unpolled, unusedVersion, versionGone } from '../deployment/proofs.js';
import { nameQueues } from '../deployment/queues.js';
import { PARKED, type WorkerState } from '../deployment/state.js';
import { keptForMove, noMovedRuns, untilChecked, whyMovesNeedPods } from '../moves/plan/needed-versions.js';
import { copiesOf, deleteCopies, restorePods, stopPods } from '../pods/plan.js';
import { askForRemoval, restoredOf, stopUnusedPods } from '../restored/plan.js';
import type { Item, Proof } from '../types.js';
import { drainingItem, type Need } from './pinned-work.js';
import { isServing, isSuspended, refuseSuspension, suspensionOf } from './suspension.js';

/** When a version that no longer serves may lose its pods, and when its record. */
interface SunsetTimes {
  readonly scaleAt: number;
  readonly deleteAt: number;
  /** The start of a sentence, such as `has been drained since …`. */
  readonly description: string;
  /** False for a version that never took traffic, to which `inactiveDelay` applies. */
  readonly hasServed: boolean;
}

/** `kept`: it is among the `keep` most recently Current. `early`: the cap overrides `keep` and the delete delays. */
export type Urgency = 'normal' | 'kept' | 'early';

const OVERDUE = HOUR;

const AWAITS_DRAINAGE: Item = {
  reason: 'draining',
  message:
    'It never took traffic, but Temporal has seen a run on it. It can be deleted once Temporal calls it drained.',
};

export interface Judgement {
  readonly item: Item;
  /** Set if only time or `keep` holds it, so that the cap may judge it again. */
  readonly heldBy?: 'delay' | 'keep';
  /** Set if nothing needs it and its delays have passed. Only pollers or another manager can still hold it. */
  readonly deletable?: Proof;
}

/** Decides what happens to one listed version. `drained` is evidence that its own record says Drained, where the list does not. */
export function judgeVersion(state: WorkerState, version: Version, urgency: Urgency, drained: Proof): Judgement {
  const { buildId } = version;
  const needed = whyNeeded(state, buildId, version);
  const times = needed ? undefined : sunsetTimesOf(state, version);
  if (!times) {
    const why = needed ?? unknown(`Temporal reports it as ${version.status} but does not say since when`);
    return { item: protect(state, buildId, why) };
  }

  const idle = hasPassed(state, times.scaleAt);
  const due = urgency === 'early' ? idle : urgency === 'normal' && hasPassed(state, times.deleteAt);
  const move = keptForMove(state, buildId);
  const isRestored = restoredOf(state, buildId) !== undefined;
  const deleting = due && !state.worker.follower && !move && !isRestored;
  const heldBy = urgency === 'kept' ? 'keep' : 'delay';
  const waiting: Judgement = move ? { item: move } : { item: waitingItem(state, buildId, times, urgency), heldBy };
  // A version with pods is checked on every pass, because work can be pinned to it at any time.
  if (!deleting && !isRestored && copiesOf(state, buildId).length === 0) return waiting;

  // Its stops are rescued before it goes. Asked for together with its queues, its notes cost no call of their own.
  if (deleting && state.origin === 'git') notesOn(state, buildId);
  const proof = [...drained, ...unusedVersion(state, buildId)];
  const doubt = doubtAbout(state.context, proof);
  if (doubt) return { item: doubt.kind === 'busy' ? protect(state, buildId, doubt.item) : doubt.item };
  if (isSuspended(state, buildId) && stopPods(state, buildId, ''))
    return { item: protect(state, buildId, waiting.item) };
  const stop = idle ? stopUnusedPods(state, buildId, `it ${times.description} and has no pinned work`) : undefined;
  if ((stop || deleting) && state.moving?.isPutOff) return { item: untilChecked(buildId) };
  // Under a controller, it is deleting a removed worker's resource that stops the pods.
  if (stop || (deleting && state.worker.resource && state.origin !== 'git')) {
    proof.push(...noUncountedWork(state, buildId));
    const busy = doubtAbout(state.context, proof);
    if (busy) return { item: busy.item };
  }
  if (stop) return { item: { ...stop, proof } };
  if (!deleting) return waiting;
  if (version.status === 'Draining') return { item: AWAITS_DRAINAGE };
  // The next proof describes every moved run, which must not be repeated for as long as someone leaves old workers running.
  const isBare = state.origin === 'git' && copiesOf(state, buildId).length === 0;
  const early = isBare && state.tenancy.note?.moves ? deleteRecord(state, buildId, proof, times, urgency) : undefined;
  if (early && !early.action) return { item: early };
  proof.push(...noMovedRuns(state, buildId));
  const moved = doubtAbout(state.context, proof);
  return moved ? { item: moved.item } : { item: deleteRecord(state, buildId, proof, times, urgency), deletable: proof };
}

/**
 * Decides what happens to a build that we know of, but that Temporal does not list. `since` is when that was first seen.
 * Undefined once it is gone and has no copies left.
 */
export function judgeUnregistered(state: WorkerState, buildId: string, since: number): Item | undefined {
  const { context, entry } = state;
  const copies = copiesOf(state, buildId);
  const needed = whyWanted(state, buildId) || copies.length > 0 ? whyNeeded(state, buildId) : undefined;
  if (needed) return protect(state, buildId, needed);
  if (copies.length > 0 && copies.every(({ terminating }) => terminating)) {
    const wait = deleteCopies(state, buildId);
    return wait && { reason: wait.reason, message: wait.message };
  }

  const hasWorkers = stopPods(state, buildId, '') !== undefined && state.found !== 'no-namespace';
  const proof = [
    ...versionGone(state, buildId, since, copies.length > 0),
    ...(hasWorkers ? noUncountedWork(state, buildId) : []),
  ];
  const doubt = doubtAbout(context, proof);
  if (doubt) return doubt.kind === 'busy' ? protect(state, buildId, doubt.item) : doubt.item;
  if (copies.length === 0) return undefined;
  const isRestored = restoredOf(state, buildId) !== undefined;
  const atOnce = entry?.condemned?.includes(buildId) || (state.found === 'no-namespace' && state.origin !== 'git');
  const deleteAt = atOnce ? 0 : since + state.worker.sunset.inactiveDelay;
  const step =
    stopUnusedPods(state, buildId, 'Temporal has no such version') ??
    (context.now >= deleteAt && !isRestored ? deleteCopies(state, buildId) : undefined);
  if (isRestored && !step) return askForRemoval(buildId, 'Temporal has no such version');
  const message = `Temporal has no version ${buildId}, so its Kubernetes objects are deleted at ${formatTime(deleteAt)}.`;
  return step ? { ...step, proof } : { reason: 'inactive-delay', message, until: deleteAt };
}

/** Keeps a version, with pods for its work unless Git has suspended it. */
function protect(state: WorkerState, buildId: string, need: Need): Item {
  const { awaitsDrainage, ...why } = need;
  const restore = restorePods(state, buildId, whyPodsAreNeeded(need));
  if (!isSuspended(state, buildId)) return restore ?? why;
  return isServing(state, buildId) ? (restore ?? refuseSuspension(why)) : suspensionOf(state, buildId, why);
}

/** Turns the reason to keep a version into a clause that follows "because". */
function whyPodsAreNeeded({ message, pinnedWorkflows = 0, awaitsDrainage }: Need): string {
  if (pinnedWorkflows > 0)
    return `${count(pinnedWorkflows, 'workflow')} ${isOrAre(pinnedWorkflows)} still pinned to it`;
  if (awaitsDrainage) return 'Temporal has not yet confirmed that its last pinned workflow has ended';
  return `the version is still needed. ${message.replace(/\.$/, '')}`;
}

function unknown(why: string): Item {
  return { reason: 'unknown-state', message: `It is kept to be safe, because ${why}.` };
}

/** The reasons to keep a version whatever its delays say. */
function whyNeeded(state: WorkerState, buildId: string, version?: Version): Need | undefined {
  const { current, ramp } = state.deployment;
  if (buildId === current) return { reason: 'current', message: 'It is the Current version.' };
  if (ramp && buildId === ramp.buildId)
    return { reason: 'ramping', message: `It takes ${ramp.percentage}% of new work.` };
  const wanted = whyWanted(state, buildId);
  if (wanted && !version)
    return {
      reason: 'target',
      message: `${wanted} Temporal does not list it yet, which it does once one of its workers polls.`,
    };
  if (wanted) {
    const draining =
      version?.status === 'Draining' && !version.isUnrouted ? drainingItem(state, version, true) : undefined;
    return { ...draining, reason: 'target', message: draining ? `${wanted} ${draining.message}` : wanted };
  }
  if (!isCountable(`${state.ref.deployment}:${buildId}`)) {
    return unknown(
      'Temporal may miscount the workflows of a version whose name is very long, or has a quote, a backslash or an invisible character',
    );
  }
  switch (version?.status) {
    case 'Draining':
      return version.isUnrouted ? undefined : drainingItem(state, version, false);
    case 'Current':
    case 'Ramping':
      return unknown(`Temporal reports it as ${version.status} but routes no traffic to it`);
    case 'Unknown':
      return unknown('Temporal gives it a status that this release of temporal-gitops does not know');
    default:
      return undefined;
  }
}

export function whyWanted(state: WorkerState, buildId: string): string | undefined {
  const { worker, target, resource, authority, origin, recalled } = state;
  if (buildId === recalled) return 'New work waits for it.';
  if (buildId === target) return 'It is the build in Git.';
  if (buildId === authority.emergency?.buildId) return 'An emergency rollback routes traffic to it.';
  if (isWayBack(state, buildId)) return `Traffic goes back to it if ${state.deployment.current} is backed out.`;
  const forMoves = whyMovesNeedPods(state, buildId);
  if (forMoves) return forMoves;
  if (!worker.resource || origin !== 'git') return undefined;
  const prefix = worker.resource.buildPrefix;
  if (resource?.state === 'known' && resource.value.targetBuildId === buildId)
    return 'It is the controller’s target version.';
  if (prefix !== undefined) return buildId.startsWith(prefix) ? 'It is a build of the image in Git.' : undefined;
  return target === undefined
    ? 'It is kept, because it may be the controller’s target version, which is not known.'
    : undefined;
}

function sunsetTimesOf({ worker }: WorkerState, version: Version): SunsetTimes | undefined {
  const { scaledownDelay, deleteDelay, inactiveDelay } = worker.sunset;
  const { status, drainedAt, createdAt, firstActivatedAt, lastCurrentAt, isUnrouted } = version;
  if (status === 'Drained' && drainedAt !== undefined && !isUnrouted) {
    const description = `has been drained since ${formatTime(drainedAt)}`;
    if (version.buildId === PARKED) return { scaleAt: 0, deleteAt: 0, description, hasServed: true };
    return {
      scaleAt: drainedAt + scaledownDelay,
      deleteAt: drainedAt + scaledownDelay + deleteDelay,
      description,
      hasServed: true,
    };
  }
  const neverServed =
    (status === 'Inactive' || status === 'Created' || isUnrouted) && (firstActivatedAt ?? lastCurrentAt) === undefined;
  if (!neverServed || createdAt === undefined) return undefined;
  const description = `has taken no traffic since it appeared at ${formatTime(createdAt)}`;
  return { scaleAt: 0, deleteAt: createdAt + inactiveDelay, description, hasServed: false };
}

function waitingItem(
  state: WorkerState,
  buildId: string,
  { scaleAt, deleteAt, description, hasServed }: SunsetTimes,
  urgency: Urgency,
): Item {
  const stopping = copiesOf(state, buildId, 'pods').length > 0 && !hasPassed(state, scaleAt);
  const pods = stopping ? ` Its pods stop at ${formatTime(scaleAt)}.` : '';
  const until = stopping ? scaleAt : undefined;
  if (restoredOf(state, buildId)) return { ...askForRemoval(buildId, `It ${description}`), until };
  if (state.worker.follower)
    return {
      reason: 'follower',
      message: `It ${description}. ${state.tenancy.is === 'theirs' ? 'Another installation holds this worker, and' : 'This worker has follower: true, so another installation'} deletes the version.${pods}`,
      until,
    };
  if (urgency === 'kept') {
    const message = `It ${description}, and is kept for a rollback (keep: ${state.worker.sunset.keep}) until a later version drains.${pods}`;
    return { reason: 'kept-recent', message, until };
  }
  return {
    reason: hasServed ? 'sunset-delay' : 'inactive-delay',
    message: `It ${description}, and can be deleted at ${formatTime(deleteAt)}, when its sunset delays end.${pods}`,
    until: until ?? deleteAt,
  };
}

function deleteRecord(state: WorkerState, buildId: string, unused: Proof, times: SunsetTimes, urgency: Urgency): Item {
  if (state.authority.heldBy)
    return { reason: 'cleanup-held', message: `It is due to be deleted, but cannot be yet. ${explainHold(state)}` };
  const noPollers = unpolled(state, buildId, (queue) => ({
    reason: hasPassed(state, times.deleteAt + OVERDUE) ? 'pollers-overdue' : 'pollers',
    message: `It is due to be deleted, but Temporal still lists a worker of it on ${nameQueues([queue])}. Temporal forgets a worker about five minutes after it stops.`,
  }));
  const proof = [...unused, ...noPollers];
  const doubt = doubtAbout(state.context, proof);
  if (doubt) return doubt.item;
  const write = {
    action: { type: 'delete-version', destructive: true, ...state.ref, buildId, identity: state.authority.identity },
    removes: { type: 'version', ...state.ref, buildId },
    proof,
  } as const;
  const message = `Deletes ${buildId} from Temporal, because it ${times.description}, with no pinned work and no pollers.`;
  if (urgency === 'early') {
    const loss = hasPassed(state, times.deleteAt) ? 'It was kept for a rollback, but goes' : 'Its delays are cut short';
    return {
      reason: 'delete-for-headroom',
      message: `${message} ${loss} to make room under the version cap.`,
      ...write,
    };
  }
  return { reason: times.hasServed ? 'delete-drained' : 'delete-inactive', message, ...write };
}
