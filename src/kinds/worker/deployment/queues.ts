import { matchesGlob } from '../../../core/glob.js';
import { requireFact, requirePresent } from '../../../core/require-fact.js';
import type { Read } from '../types.js';
import { anyRecent } from './clock.js';
import type { Queue, QueueRef, VersionQueue } from './facts.js';
import type { WorkerState } from './state.js';

/** Each build's queues; undefined for one with no record. */
export function queuesOf(state: WorkerState, buildIds: readonly string[]): (readonly VersionQueue[] | undefined)[] {
  return buildIds
    .map((buildId) => [buildId, state.context.look({ type: 'version', ...state.ref, buildId })] as const)
    .map(([buildId, fact]) => requireFact(fact, `version ${buildId}`));
}

/** The queues of a build that the deployment names, and that must therefore have a record. */
export function queuesOfListed({ context, ref }: WorkerState, buildId: string): readonly VersionQueue[] {
  return requirePresent(context.look({ type: 'version', ...ref, buildId }), `version ${buildId}`);
}

export type LiveQueue<Q extends QueueRef = VersionQueue> = Q & Queue;

export function queueRead({ ref }: WorkerState, { queue, queueType }: QueueRef): Read<'queue'> {
  return { type: 'queue', connection: ref.connection, namespace: ref.namespace, queue, queueType };
}

/** The given queues with their pollers and routing. */
export function describeQueues<Q extends QueueRef>(state: WorkerState, queues: readonly Q[]): LiveQueue<Q>[] {
  return queues
    .map((one) => [one, state.context.look(queueRead(state, one))] as const)
    .map(([one, fact]) => ({ ...one, ...requirePresent(fact, `task queue ${one.queue}`) }));
}

/** The queues that work depends on for whatever is Current: tasks are waiting, or unpinned workflows are running. */
export function queuesInUse<Q extends VersionQueue>({ context, ref }: WorkerState, queues: readonly Q[]): Q[] {
  const scope = { connection: ref.connection, namespace: ref.namespace };
  return queues
    .map((one) => {
      const counted = one.backlog === 0 && one.queueType === 'workflow';
      return [one, counted ? context.look({ type: 'unpinned', ...scope, queue: one.queue }) : undefined] as const;
    })
    .filter(([one, count]) => one.backlog > 0 || (count && requirePresent(count, `the workflows on ${one.queue}`) > 0))
    .map(([one]) => one);
}

/** A build's pollers or, with no `buildId`, the unversioned ones. */
export function pollersOf(state: WorkerState, { pollers }: Queue, buildId: string | undefined): Queue['pollers'] {
  return pollers.filter(({ build }) =>
    build ? build.deployment === state.ref.deployment && build.buildId === buildId : buildId === undefined,
  );
}

export function isPolled(state: WorkerState, buildId: string): boolean {
  const queues = describeQueues(state, queuesOfListed(state, buildId));
  return queues.some((queue) => anyRecent(state, pollersOf(state, queue, buildId)));
}

/** Whether new work on the queue goes to another deployment's Current. */
export function routesElsewhere(state: WorkerState, { current }: Queue): boolean {
  return current !== undefined && current.deployment !== state.ref.deployment;
}

export function isRetiredQueue({ worker, entry, origin }: WorkerState, { queue }: QueueRef): boolean {
  return (
    (origin === 'git' ? worker.routing?.rollout : entry)?.retiredQueues?.some((glob) => matchesGlob(glob, queue)) ??
    false
  );
}

export function totalBacklog(queues: readonly VersionQueue[]): number {
  return queues.reduce((sum, { backlog }) => sum + backlog, 0);
}

export function isSameQueue(a: QueueRef, b: QueueRef): boolean {
  return a.queue === b.queue && a.queueType === b.queueType;
}

/** Such as `orders (workflow, activity), mail (activity)`. */
export function nameQueues(queues: readonly QueueRef[]): string {
  const types = new Map<string, Set<string>>();
  for (const { queue, queueType } of queues) types.set(queue, (types.get(queue) ?? new Set()).add(queueType));
  return [...types].map(([queue, kinds]) => `${queue} (${[...kinds].join(', ')})`).join(', ');
}
