import { formatTime, HOUR } from '../model/duration.js';
import type { Version } from '../model/facts.js';
import type { Item } from '../model/item.js';
import { isCountable } from '../model/names.js';
import type { Proof } from '../model/proof.js';
import { nameQueues } from './evidence.js';
import { explainHold } from './manager.js';
import { doubtAbout } from './needs.js';
import { copiesOf, deleteCopies, restorePods, stopPods } from './pods.js';
import { unpolled, unusedVersion, versionGone } from './proofs.js';
import { hasPassed } from './server-time.js';
import { PARKED, type View } from './view.js';

/** When a version that no longer serves may lose its pods, and when its record. */
interface Schedule {
  readonly scaleAt: number;
  readonly deleteAt: number;
  /** Such as `Drained since …`. */
  readonly state: string;
  readonly waiting: 'sunset-delay' | 'inactive-delay';
}

/** `kept`: it is among the `keep` most recently Current. `early`: the cap makes `keep` and the delete delays yield. */
export type Urgency = 'normal' | 'kept' | 'early';

const OVERDUE = HOUR;

export interface Judgement {
  readonly item: Item;
  /** Set if only time or `keep` holds it, so that the cap may judge it again. */
  readonly heldBy?: 'delay' | 'keep';
  /** Set if nothing needs it and its delays have passed. Only pollers or another manager can still hold it. */
  readonly spent?: Proof;
}

/** The fate of one record. `drained` is evidence that its own record says Drained, where the list does not. */
export function judgeVersion(view: View, version: Version, urgency: Urgency, drained: Proof): Judgement {
  const { buildId } = version;
  const needed = whyNeeded(view, buildId, version);
  const schedule = needed ? undefined : scheduleOf(view, version);
  if (!schedule) {
    const why = needed ?? unknown(`Its state (${version.status}) lacks the times that it should have`);
    return { item: protect(view, buildId, why) };
  }

  const idle = hasPassed(view, schedule.scaleAt);
  const due = urgency === 'early' ? idle : urgency === 'normal' && hasPassed(view, schedule.deleteAt);
  const deleting = due && !view.worker.follower;
  const heldBy = urgency === 'kept' ? 'keep' : 'delay';
  const waiting: Judgement = { item: waitingItem(view, buildId, schedule, urgency), heldBy };
  // A version with pods is checked on every pass, because work can be pinned to it at any time.
  if (!deleting && copiesOf(view, buildId).length === 0) return waiting;

  const proof = [...drained, ...unusedVersion(view, buildId)];
  const doubt = doubtAbout(view.context, proof);
  if (doubt) return { item: doubt.kind === 'busy' ? protect(view, buildId, doubt.item) : doubt.item };
  const stop = idle ? stopPods(view, buildId, `${schedule.state}, with no pinned work.`) : undefined;
  if (stop) return { item: { ...stop, proof } };
  return deleting ? { item: deleteRecord(view, buildId, proof, schedule), spent: proof } : waiting;
}

/**
 * The fate of a build that we know of, but that Temporal does not list. `since` is when that was first seen.
 * Undefined once it is gone and has no copies left.
 */
export function judgeUnregistered(view: View, buildId: string, since: number): Item | undefined {
  const { context, entry } = view;
  const copies = copiesOf(view, buildId);
  const needed = whyWanted(view, buildId) || copies.length > 0 ? whyNeeded(view, buildId) : undefined;
  if (needed) return protect(view, buildId, needed);
  if (copies.length > 0 && copies.every(({ terminating }) => terminating)) return deleteCopies(view, buildId);

  const proof = versionGone(view, buildId, since, copies.length > 0);
  const doubt = doubtAbout(context, proof);
  if (doubt) return doubt.kind === 'busy' ? protect(view, buildId, doubt.item) : doubt.item;
  if (copies.length === 0) return undefined;
  const atOnce = entry?.condemned?.includes(buildId) || (view.found === 'no-namespace' && view.origin !== 'git');
  const deleteAt = atOnce ? 0 : since + view.worker.sunset.inactiveDelay;
  const step =
    stopPods(view, buildId, 'its build has no record in Temporal.') ??
    (context.now >= deleteAt ? deleteCopies(view, buildId) : undefined);
  const message = `It has no record in Temporal; its objects are deleted at ${formatTime(deleteAt)}.`;
  return step ? { ...step, proof } : { reason: 'inactive-delay', message, until: deleteAt };
}

function protect(view: View, buildId: string, why: Item): Item {
  return restorePods(view, buildId, why.message) ?? why;
}

function unknown(why: string): Item {
  return { reason: 'unknown-state', message: `${why}, so it is kept.` };
}

/** The reasons to keep a version that need no further read. */
function whyNeeded(view: View, buildId: string, version?: Version): Item | undefined {
  const { current, ramp } = view.deployment;
  if (buildId === current) return { reason: 'current', message: 'It is Current.' };
  if (ramp && buildId === ramp.buildId)
    return { reason: 'ramping', message: `It takes ${ramp.percentage}% of new work.` };
  const wanted = whyWanted(view, buildId);
  if (wanted) return { reason: 'target', message: version ? wanted : `${wanted} No worker of it has polled yet.` };
  if (!isCountable(`${view.ref.deployment}:${buildId}`)) {
    return unknown(
      'Its name is too long, or holds a quote, a backslash or an invisible character, so Temporal may miscount its workflows',
    );
  }
  switch (version?.status) {
    case 'Draining':
      return {
        reason: 'draining',
        message: 'It is draining; its delays start when Temporal finds no pinned workflow open.',
      };
    case 'Current':
    case 'Ramping':
      return unknown(`Its status is ${version.status} but the routing does not name it`);
    case 'Unknown':
      return unknown('Its status is not one that this release knows');
    default:
      return undefined;
  }
}

function whyWanted(
  { worker, target, resource, authority, origin, recalled }: View,
  buildId: string,
): string | undefined {
  if (buildId === recalled) return 'New work waits for it.';
  if (buildId === target) return 'It is the build in Git.';
  if (buildId === authority.emergency?.buildId) return 'An emergency rollback holds it.';
  if (!worker.resource || origin !== 'git') return undefined;
  const prefix = worker.resource.buildPrefix;
  if (resource?.state === 'known' && resource.value.targetBuildId === buildId) return 'It is the controller’s target.';
  if (prefix !== undefined) return buildId.startsWith(prefix) ? 'It is a build of the image in Git.' : undefined;
  return target === undefined ? 'The controller’s target is not known, and may be this build.' : undefined;
}

function scheduleOf({ worker }: View, version: Version): Schedule | undefined {
  const { scaledownDelay, deleteDelay, inactiveDelay } = worker.sunset;
  const { status, drainedAt, createdAt, firstActivatedAt, lastCurrentAt } = version;
  if (status === 'Drained' && drainedAt !== undefined) {
    const state = `Drained since ${formatTime(drainedAt)}`;
    if (version.buildId === PARKED) return { scaleAt: 0, deleteAt: 0, state, waiting: 'sunset-delay' };
    return {
      scaleAt: drainedAt + scaledownDelay,
      deleteAt: drainedAt + scaledownDelay + deleteDelay,
      state,
      waiting: 'sunset-delay',
    };
  }
  const neverServed =
    (status === 'Inactive' || status === 'Created') && (firstActivatedAt ?? lastCurrentAt) === undefined;
  if (!neverServed || createdAt === undefined) return undefined;
  const state = `Never took traffic since it appeared at ${formatTime(createdAt)}`;
  return { scaleAt: 0, deleteAt: createdAt + inactiveDelay, state, waiting: 'inactive-delay' };
}

function waitingItem(
  view: View,
  buildId: string,
  { scaleAt, deleteAt, state, waiting }: Schedule,
  urgency: Urgency,
): Item {
  const stopping = copiesOf(view, buildId, 'pods').length > 0 && !hasPassed(view, scaleAt);
  const pods = stopping ? ` Its pods stop at ${formatTime(scaleAt)}.` : '';
  const until = stopping ? scaleAt : undefined;
  if (view.worker.follower)
    return { reason: 'follower', message: `${state}; another installation deletes its record.${pods}`, until };
  if (urgency === 'kept') {
    const message = `${state}, and kept for a rollback (keep: ${view.worker.sunset.keep}) until a later version drains.${pods}`;
    return { reason: 'kept-recent', message, until };
  }
  return {
    reason: waiting,
    message: `${state}; its record is deleted at ${formatTime(deleteAt)} at the earliest.${pods}`,
    until: until ?? deleteAt,
  };
}

function deleteRecord(view: View, buildId: string, unused: Proof, schedule: Schedule): Item {
  if (view.authority.heldBy) return { reason: 'cleanup-held', message: `Its delete is due. ${explainHold(view)}` };
  const noPollers = unpolled(view, buildId, (queue) => ({
    reason: hasPassed(view, schedule.deleteAt + OVERDUE) ? 'pollers-overdue' : 'pollers',
    message: `${schedule.state}; it is deleted once Temporal lists no poller of it on ${nameQueues([queue])}.`,
  }));
  const proof = [...unused, ...noPollers];
  const doubt = doubtAbout(view.context, proof);
  if (doubt) return doubt.item;
  const write = {
    action: { type: 'delete-version', ...view.ref, buildId, identity: view.authority.identity },
    removes: { type: 'version', ...view.ref, buildId },
    proof,
  } as const;
  const message = `${schedule.state}, with no pinned work and no pollers.`;
  if (!hasPassed(view, schedule.deleteAt))
    return { reason: 'delete-for-headroom', message: `${message} It goes early to make room under the cap.`, ...write };
  return { reason: schedule.waiting === 'sunset-delay' ? 'delete-drained' : 'delete-inactive', message, ...write };
}
