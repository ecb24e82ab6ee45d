import { formatTime, HOUR } from '../model/duration.js';
import type { Version } from '../model/facts.js';
import type { Item } from '../model/item.js';
import { isQueryable } from '../model/names.js';
import { count } from '../model/words.js';
import { describeQueues, nameQueues, pollersOf, type Work, workOf } from './evidence.js';
import { explainHold } from './manager.js';
import { copiesOf, deleteCopies, restorePods, stopPods } from './pods.js';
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

/** The fate of one record. */
export function judgeVersion(view: View, version: Version, urgency: Urgency): Item {
  const { buildId } = version;
  const { now } = view.context;
  const needed = whyNeeded(view, buildId, version);
  const schedule = needed ? undefined : scheduleOf(view, version);
  if (!schedule)
    return protect(
      view,
      buildId,
      needed ?? unknown(`Its state (${version.status}) lacks the times that it should have`),
    );

  const idle = now >= schedule.scaleAt;
  const due = urgency === 'early' ? idle : urgency === 'normal' && now >= schedule.deleteAt;
  const deleting = due && !view.worker.follower;
  const waiting = waitingItem(view, buildId, schedule, urgency);
  // A version with pods is checked on every pass, because work can be pinned to it at any time.
  if (!deleting && copiesOf(view, buildId).length === 0) return waiting;

  const work = workOf(view, buildId);
  const busy = whyBusy(work);
  if (busy) return protect(view, buildId, busy);
  const stop = idle ? stopPods(view, buildId, `${schedule.state}, with no pinned work.`) : undefined;
  return stop ?? (deleting ? deleteRecord(view, buildId, work, schedule) : waiting);
}

/** The fate of a build that has copies, or is the target, but has no record. `since` is when that was first seen. */
export function judgeUnregistered(view: View, buildId: string, since: number): Item {
  const needed = whyNeeded(view, buildId);
  if (needed) return protect(view, buildId, needed);
  const work = workOf(view, buildId);
  const busy = work.queues ? unknown('Temporal describes it but does not list it') : whyBusy(work);
  if (busy) return protect(view, buildId, busy);
  const atOnce = view.entry?.condemned?.includes(buildId) || (view.found === 'no-namespace' && view.origin !== 'git');
  const deleteAt = atOnce ? 0 : since + view.worker.sunset.inactiveDelay;
  const message = `It has no record in Temporal; its objects are deleted at ${formatTime(deleteAt)}.`;
  return (
    stopPods(view, buildId, 'its build has no record in Temporal.') ??
    (view.context.now >= deleteAt ? deleteCopies(view, buildId) : undefined) ?? {
      reason: 'inactive-delay',
      message,
      until: deleteAt,
    }
  );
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
  if (!isQueryable(buildId) || !isQueryable(view.ref.deployment)) {
    return unknown('Its name holds a quote or a backslash, which makes Temporal miscount its workflows');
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

function whyWanted({ worker, target, resource, authority, origin }: View, buildId: string): string | undefined {
  if (buildId === target) return 'It is the build in Git.';
  if (buildId === authority.emergency?.buildId) return 'An emergency rollback holds it.';
  if (!worker.resource || origin !== 'git') return undefined;
  const prefix = worker.resource.buildPrefix;
  if (resource?.state === 'known' && resource.value.targetBuildId === buildId) return 'It is the controller’s target.';
  if (prefix !== undefined) return buildId.startsWith(prefix) ? 'It is a build of the image in Git.' : undefined;
  return target === undefined ? 'The controller’s target is not known, and may be this build.' : undefined;
}

function whyBusy({ pinned, backlog }: Work): Item | undefined {
  if (pinned > 0)
    return {
      reason: 'pinned-work',
      message: `It stays until its ${count(pinned, 'pinned workflow')} ${pinned > 1 ? 'end' : 'ends'}.`,
    };
  if (backlog > 0)
    return { reason: 'backlog', message: `It stays until its backlog of ${count(backlog, 'task')} is done.` };
  return undefined;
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
  const stopping = view.context.now < scaleAt && copiesOf(view, buildId, 'pods').length > 0;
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

function deleteRecord(view: View, buildId: string, work: Work, schedule: Schedule): Item {
  const { now } = view.context;
  if (view.authority.heldBy) return { reason: 'cleanup-held', message: `Its delete is due. ${explainHold(view)}` };
  const polled = describeQueues(view, work.queues ?? []).filter((queue) => pollersOf(view, queue, buildId).length > 0);
  if (polled.length > 0) {
    const message = `${schedule.state}; it is deleted once Temporal lists no poller of it on ${nameQueues(polled)}.`;
    return { reason: now > schedule.deleteAt + OVERDUE ? 'pollers-overdue' : 'pollers', message };
  }
  const action = { type: 'delete-version', ...view.ref, buildId, identity: view.authority.identity } as const;
  const message = `${schedule.state}, with no pinned work and no pollers.`;
  if (now < schedule.deleteAt)
    return { reason: 'delete-for-headroom', message: `${message} It goes early to make room under the cap.`, action };
  return { reason: schedule.waiting === 'sunset-delay' ? 'delete-drained' : 'delete-inactive', message, action };
}
