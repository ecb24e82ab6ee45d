import { formatDuration, formatTime } from '../../../core/duration.js';
import { checkProof } from '../../../core/proof.js';
import { doubtAbout, requirePresent } from '../../../core/require-fact.js';
import { count } from '../../../core/words.js';
import { anyRecent, hasPassed } from '../deployment/clock.js';
import type { Queue, QueueRef, VersionQueue } from '../deployment/facts.js';
import {
  isRetiredQueue,
  isSameQueue,
  nameQueues,
  pollersOf,
  queueRead,
  routesElsewhere,
} from '../deployment/queues.js';
import type { WorkerState } from '../deployment/state.js';
import { type Evidence, type Item, type Proof, type Read, showsIdle } from '../types.js';
import type { Feed } from './facts.js';

// What the queues of a removed worker's Current must show before it stops serving them.

/** Whether another deployment or unversioned workers take the queue's new work. */
export function isHandedOver(state: WorkerState, queue: Queue): boolean {
  return routesElsewhere(state, queue) || anyRecent(state, pollersOf(state, queue, undefined));
}

export function handedOver(state: WorkerState, queue: QueueRef): Evidence {
  const message = `The retirement waits, because the workers that had taken over ${nameQueues([queue])} no longer serve it.`;
  return showsIdle(queueRead(state, queue), `task queue ${queue.queue}`, (live) =>
    isHandedOver(state, live) ? undefined : { reason: 'retire-busy', message },
  );
}

/** No task waits on the queues, and no workflow that needs Current is running. */
export function noOpenWork(state: WorkerState, current: string, queues: readonly QueueRef[]): Proof {
  if (queues.length === 0) return [];
  const { connection, namespace } = state.ref;
  const busy = (what: string): Item => ({
    reason: 'retire-busy',
    message: `${current} stays Current because of ${what}, until that ends or other workers take over its task queues.`,
  });
  const hasTasks = (all: readonly VersionQueue[]) => {
    // No count of workflows covers a queue that serves only other queues' workflows, so recent tasks stand for them.
    // Nor does one cover Nexus calls.
    const isCounted = (one: QueueRef) =>
      one.queueType !== 'nexus' && all.some(({ queue, queueType }) => queue === one.queue && queueType === 'workflow');
    const used = all
      .filter((one) => queues.some((queue) => isSameQueue(queue, one)))
      .filter((one) => one.backlog > 0 || (one.addRate > 0 && !isCounted(one)));
    return used.length > 0 ? busy(`work on ${nameQueues(used)}`) : undefined;
  };
  return [
    showsIdle({ type: 'version', ...state.ref, buildId: current }, `version ${current}`, hasTasks),
    ...workflowQueues(queues).map((one) =>
      showsIdle(
        { type: 'unpinned', connection, namespace, queue: one.queue },
        `the workflows on ${one.queue}`,
        (running) => (running > 0 ? busy(`work on ${nameQueues([one])}`) : undefined),
      ),
    ),
    showsIdle({ type: 'pinned', ...state.ref, buildId: current }, `the workflows pinned to ${current}`, (pinned) =>
      pinned > 0 ? busy(count(pinned, 'running workflow')) : undefined,
    ),
  ];
}

interface Quiet {
  /** Since when the queues have been found idle, where a wait is counted from that. */
  readonly since?: number | undefined;
  readonly wait?: Item | undefined;
  readonly proof: Proof;
}

/** Leaves time to revert a removal that was a slip: the queues must have been idle for `scaledownDelay`, and be fed by nothing. */
export function awaitQuiet(state: WorkerState, current: string, idle: readonly QueueRef[]): Quiet {
  const { context, entry, worker } = state;
  const queues = context.teardown ? [] : idle.filter((queue) => !isRetiredQueue(state, queue));
  if (queues.length === 0) return { proof: [] };
  const delay = worker.sunset.scaledownDelay;
  const since = delay > 0 ? (entry?.quietSince ?? context.now) : undefined;
  const { connection, namespace } = state.ref;
  const waitUntil = (until: number): Item => ({
    reason: 'retire-quiet',
    message: `This worker left Git, but ${current} stays Current until its task queues have been idle for ${formatDuration(delay)} (${formatTime(until)} at the earliest). If the removal was a mistake, revert it before then.${unseenEndpoints(state, queues)}`,
    until,
  });

  // A workflow that starts and ends between two passes shows only in its close time, which is on Temporal's clock.
  const closes = (delay > 0 ? workflowQueues(queues) : []).map(({ queue }) => {
    const read = { type: 'last-closed', connection, namespace, queue } as const;
    return { read, what: `the workflows on ${queue}`, fact: context.look(read) };
  });
  const lastWork = Math.max(since ?? 0, ...closes.map(({ fact, what }) => requirePresent(fact, what)));
  if (since !== undefined && context.now < since + delay)
    return { since, wait: waitUntil(lastWork + delay), proof: [] };
  const noRecentWork = closes.map(({ read, what }) =>
    showsIdle(read, what, (closedAt) => (hasPassed(state, closedAt + delay) ? undefined : waitUntil(lastWork + delay))),
  );
  const recent = noRecentWork.length > 0 ? doubtAbout(context, noRecentWork) : undefined;
  if (recent) return { since, wait: recent.item, proof: [] };

  const unfed = nothingFeeds(state, current, queues);
  return { since, wait: whyFed(state, current, unfed), proof: [...noRecentWork, ...unfed] };
}

/** Waiting for a list that will never be given would keep the worker for ever, so the person is told instead. */
function unseenEndpoints(
  { context, ref: { connection, namespace } }: WorkerState,
  queues: readonly QueueRef[],
): string {
  const nexus = queues.filter(({ queueType }) => queueType === 'nexus');
  const fact = nexus.length > 0 ? context.look({ type: 'nexus-endpoints', connection, namespace }) : undefined;
  return fact?.state === 'known' && fact.value === 'denied'
    ? ` These credentials may not list Nexus endpoints, so check that none targets ${nameQueues(nexus)}.`
    : '';
}

function workflowQueues(queues: readonly QueueRef[]): QueueRef[] {
  return queues.filter(({ queueType }) => queueType === 'workflow');
}

const FEEDS = [
  { type: 'schedules', queueType: 'workflow', noun: 'Schedule', remedy: 'pause or delete the Schedule' },
  {
    type: 'nexus-endpoints',
    queueType: 'nexus',
    noun: 'Nexus endpoint',
    remedy: 'delete the endpoint or change its target',
  },
] as const;

function nothingFeeds(
  { ref: { connection, namespace } }: WorkerState,
  current: string,
  queues: readonly QueueRef[],
): Proof {
  return FEEDS.filter((kind) => queues.some(({ queueType }) => queueType === kind.queueType)).map(
    ({ type, queueType, noun, remedy }) => {
      const read: Read<typeof type> = { type, connection, namespace };
      return showsIdle(read, `the ${noun}s of ${namespace}`, (feeds: readonly Feed[] | 'denied') => {
        if (feeds === 'denied') return undefined;
        const feed = feeds.find(({ queue }) => queues.some((one) => isSameQueue(one, { queue, queueType })));
        const message = `This worker left Git, but ${current} stays Current while ${noun} ${feed?.name} sends work to ${feed?.queue}. To finish the retirement, ${remedy}.`;
        return feed && { reason: 'retire-fed', message };
      });
    },
  );
}

/** Credentials that were enough for an earlier release may not be allowed to list Schedules, so a failure only waits. */
function whyFed({ context }: WorkerState, current: string, proof: Proof): Item | undefined {
  const doubt = proof.length > 0 ? checkProof(proof, context.look, context.now) : undefined;
  if (doubt?.kind !== 'unreadable') return doubt?.item;
  const message = `This worker left Git, but ${current} stays Current until ${doubt.what} can be listed: ${doubt.error ?? 'not read yet'}`;
  return { reason: 'retire-fed', message };
}
