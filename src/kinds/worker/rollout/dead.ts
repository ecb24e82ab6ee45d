// Whether a build's workers are dead. Pollers alone cannot tell: a saturated worker ages like a dead one, a worker that
// crashes at each start polls for a moment, and a Temporal that has just restarted lists none.
import { MINUTE, SECOND } from '../../../core/duration.js';
import { itemsIn } from '../../../core/facts.js';
import { catchMissingFact } from '../../../core/require-fact.js';
import { count } from '../../../core/words.js';
import { anyRecent, serverNow } from '../deployment/clock.js';
import type { Poller, VersionQueue } from '../deployment/facts.js';
import { rampEpochOf } from '../deployment/notes.js';
import { probationOf } from '../deployment/probation.js';
import {
  describeQueues,
  isRetiredQueue,
  type LiveQueue,
  nameQueues,
  pollersOf,
  queuesOfListed,
  routesElsewhere,
  totalBacklog,
} from '../deployment/queues.js';
import type { WorkerState } from '../deployment/state.js';
import type { WorkerEntry } from '../entry.js';
import { copiesOf, sleepersOf } from '../pods/plan.js';
import type { Item } from '../types.js';

/** How often a build that has traffic on trial is looked at. */
export const LOOK_EVERY = 10 * SECOND;
/** Time enough to replace an evicted pod. */
const LONG_WAIT = MINUTE;
/** A worker with a free slot takes a task at once. */
const SHORT_WAIT = 15 * SECOND;
/** Time enough for KEDA to see work, and for a node and a pod to start. */
const WAKING = 5 * MINUTE;
/** A pod that has run for this long since its last crash has recovered. */
const RECOVERED = MINUTE;
/** After an outage, the kubelet may wait five minutes before it starts a container again. */
const LONGEST_BACKOFF = 6 * MINUTE;
/** After an outage, one build's workers may come back this much later than another's. */
const CONFIRM_AFTER = 30 * SECOND;

const UNPOLLED = 'none of its workers polls';

/** Why a build's workers look dead, as a clause, if they do. With `ahead`, as they will that much later if none stirs. */
export function whyDead(state: WorkerState, buildId: string, ahead = 0): string | undefined {
  return whyCrashing(state, buildId) ?? describeWaiting(unservedQueues(state, buildId, ahead), UNPOLLED);
}

/** Why nobody does the work that waits for a build, if nobody does. With none waiting, this reads only its queues. */
export function whyWorkWaits(state: WorkerState, buildId: string): string | undefined {
  return waitingQueues(state, buildId, SHORT_WAIT).length > 0 ? whyDead(state, buildId) : undefined;
}

/** For a build that has no excuse: a task waits, however briefly, on a queue that it does not poll. */
export function whyUnpolled(state: WorkerState, buildId: string): string | undefined {
  return describeWaiting(unpolledQueues(state, buildId, 0), UNPOLLED);
}

function unpolledQueues(state: WorkerState, buildId: string, age: number, ahead = 0): LiveQueue[] {
  return waitingQueues(state, buildId, age).filter(
    (queue) => !anyRecent(state, pollersOf(state, queue, buildId), ahead),
  );
}

function unservedQueues(state: WorkerState, buildId: string, ahead: number): LiveQueue[] {
  const age = maySleep(state, buildId) ? WAKING : LONG_WAIT;
  return unpolledQueues(state, buildId, age, ahead).filter((queue) => !isSaturated(state, buildId, queue, ahead));
}

/** Whether KEDA may have held a build at zero until its work arrived. One with traffic on trial was awake before it got any. */
export function maySleep(state: WorkerState, buildId: string): boolean {
  return sleepersOf(state, buildId).some(({ sleep }) => sleep === 'allowed' || !isOnTrial(state, buildId));
}

function isOnTrial(state: WorkerState, buildId: string): boolean {
  const { current, ramp } = state.deployment;
  return buildId === ramp?.buildId || (buildId === current && probationOf(state) !== undefined);
}

/** Whether work has waited for longer than KEDA takes to see it, while one of the build's Deployments is at zero. */
export function isUnwoken(state: WorkerState, buildId: string): boolean {
  const isAsleep = copiesOf(state, buildId, 'pods').some(({ replicas }) => replicas === 0);
  return isAsleep && waitingQueues(state, buildId, LONG_WAIT).length > 0;
}

/** Why a build does not keep up with its work, if it does not. It may only be saturated, or have died a moment ago. */
export function whyBehind(state: WorkerState, buildId: string): string | undefined {
  const isFresh = ({ lastSeenAt }: Poller) => serverNow(state.context, state.ref) - lastSeenAt < SHORT_WAIT;
  const stalled = waitingQueues(state, buildId, SHORT_WAIT).filter(
    (queue) => !pollersOf(state, queue, buildId).some(isFresh),
  );
  return describeWaiting(stalled, 'its workers take nothing from');
}

/** Pods that crash at every start are Ready for a moment, and poll too, so the build only seems able to serve. */
export function awaitNoCrashes(state: WorkerState, buildId: string): Item | undefined {
  const cause = whyCrashing(state, buildId);
  return cause === undefined
    ? undefined
    : { reason: 'awaiting-target', message: `Traffic waits for ${buildId}: ${cause}.` };
}

/**
 * One bad node is not the build's fault, so half of a Deployment's pods must crash, and both of two. Pods that cannot be
 * read show nothing.
 */
function whyCrashing(state: WorkerState, buildId: string, within = RECOVERED): string | undefined {
  const { context, worker } = state;
  const ofController = `temporal.io/deployment-name=${worker.resource?.name},temporal.io/build-id=${buildId}`;
  const sets = state.resource
    ? [{ selector: ofController }]
    : copiesOf(state, buildId, 'pods').flatMap(({ name, replicas }) => (replicas > 0 ? { name } : []));
  return sets.flatMap((set) => {
    const fact = context.look({ type: 'crashes', ...set });
    const { pods = 0, loops = [] } = fact.state === 'known' ? fact.value : {};
    const crashing = loops.filter(({ at = context.now }) => context.now - at < within);
    const least = pods === 2 ? 2 : pods / 2;
    return crashing[0] && crashing.length >= least ? `its pods keep crashing: ${crashing[0].cause}` : [];
  })[0];
}

/** The backlog of a build that takes new work may be the whole queue's. Any other build's is pinned to it. */
function waitingQueues(state: WorkerState, buildId: string, age: number): LiveQueue[] {
  const isPinned = buildId !== state.deployment.current && buildId !== state.deployment.ramp?.buildId;
  const waiting = queuesOfListed(state, buildId).filter(
    (queue) => queue.backlog > 0 && queue.backlogAge >= age && (isPinned || !isRetiredQueue(state, queue)),
  );
  // A queue's ramp may be ours although its Current is another deployment's, as after a rename and its revert.
  const rampsHere = ({ ramp }: LiveQueue) => ramp?.deployment === state.ref.deployment && ramp.buildId === buildId;
  return describeQueues(state, waiting).filter(
    (queue) => isPinned || rampsHere(queue) || !routesElsewhere(state, queue),
  );
}

function describeWaiting(queues: readonly VersionQueue[], lead: string): string | undefined {
  if (queues.length === 0) return undefined;
  return `${lead} ${nameQueues(queues)}, where the backlog is ${count(totalBacklog(queues), 'task')}`;
}

/** Whether the workers that have stopped polling a queue show some other sign of life. */
function isSaturated(state: WorkerState, buildId: string, silent: LiveQueue, ahead: number): boolean {
  const last = pollersOf(state, silent, buildId);
  const takesLong = silent.queueType !== 'workflow';
  const elsewhere = describeQueues(state, queuesOfListed(state, buildId)).flatMap((queue) =>
    pollersOf(state, queue, buildId).filter(({ identity }) =>
      // Temporal forgets a poller after five minutes, and an activity may take longer.
      last.length > 0 ? last.some((one) => one.identity === identity) : takesLong && queue.queue === silent.queue,
    ),
  );
  if (anyRecent(state, elsewhere, ahead)) return true;
  if (!takesLong) return false;
  const beats = itemsIn(state.context.look({ type: 'last-beats', ...state.ref, buildId }));
  const busy = beats.filter(({ queue, isBusy }) => isBusy && queue === silent.queue);
  if (beats.length > 0) return anyRecent(state, busy, ahead);
  // With no heartbeats, only its pods can speak for a worker that has a single queue.
  const pods = copiesOf(state, buildId, 'pods');
  return pods.length > 0 && pods.every(({ readyReplicas }) => readyReplicas > 0);
}

/** What a look at a build's workers comes to. With neither `cause` nor `wait`, they are alive. */
export interface Pulse {
  /** They are dead, and that is the build's own fault. */
  readonly cause?: string | undefined;
  /** They look dead, but it does not count against the build, or not yet. */
  readonly wait?: Item | undefined;
  /** For the ledger. */
  readonly silent?: WorkerEntry['silent'];
}

/**
 * A build is dead only if it stays so while the workers of `other` live on, which rules out an outage. With no `other`
 * those are the unversioned ones. What cannot be read counts neither against it nor for it.
 */
export function pulseOf(state: WorkerState, buildId: string, other: string | undefined): Pulse {
  return catchMissingFact(
    (): Pulse => {
      // The time of the confirmation runs beside the end of the silence, and not after it.
      const suspicion = whyDead(state, buildId, CONFIRM_AFTER);
      if (suspicion === undefined) return {};
      const wait = (rest: string): Item => ({
        reason: 'target-silent',
        message: `${buildId} may be down: ${suspicion}. ${rest}`,
        recheckAfter: LOOK_EVERY,
      });
      const polls = describeQueues(state, queuesOfListed(state, other ?? buildId)).flatMap((queue) =>
        pollersOf(state, queue, other),
      );
      const excuse: Item = {
        ...wait(`That does not count against it, because ${other ?? 'the unversioned worker'} is in trouble too.`),
        health: 'Degraded',
      };
      if (!anyRecent(state, polls) || (other !== undefined && unservedQueues(state, other, CONFIRM_AFTER).length > 0))
        return { wait: excuse };
      const [now, epoch, seen] = [
        serverNow(state.context, state.ref),
        rampEpochOf(state.deployment),
        state.entry?.silent,
      ];
      const silent = seen?.buildId === buildId && seen.epoch === epoch ? seen : { buildId, epoch, since: now };
      // Crashes of a build that goes on serving excuse this one only until its pods have had time to start again.
      const within = now - silent.since < LONGEST_BACKOFF ? LONGEST_BACKOFF : RECOVERED;
      if (other !== undefined && whyCrashing(state, other, within)) return { wait: excuse, silent };
      const isSure = now - silent.since >= CONFIRM_AFTER && polls.some(({ lastSeenAt }) => lastSeenAt > silent.since);
      const cause = isSure ? whyDead(state, buildId) : undefined;
      return cause ? { cause, silent } : { wait: wait('If that lasts, it loses its traffic.'), silent };
    },
    () => ({ silent: state.entry?.silent }),
  );
}
