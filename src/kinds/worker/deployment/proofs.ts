import { isCountable } from '../../../core/names.js';
import { showsGone } from '../../../core/proof.js';
import { count } from '../../../core/words.js';
import { type Evidence, type Item, type Proof, showsIdle } from '../types.js';
import type { Build, Queue, QueueRef, VersionQueue } from './facts.js';
import { isRetiredQueue, nameQueues, pollersOf, queueRead, totalBacklog } from './queues.js';
import type { WorkerState } from './state.js';

// The reads that the destructive steps for a worker rest on, each with what it must show.

/** The queues that a version is known to have. Until it has been read there are none, and its own evidence fails. */
function knownQueues({ context, ref }: WorkerState, buildId: string): readonly VersionQueue[] {
  const fact = context.look({ type: 'version', ...ref, buildId });
  return fact.state === 'known' ? fact.value : [];
}

/** The deployment exists, and its routing is what the plan was made for. */
export function sameRouting({ ref, deployment }: WorkerState): Evidence {
  return showsIdle({ type: 'deployment', ...ref }, `Worker Deployment ${ref.deployment}`, ({ current, ramp }) =>
    current === deployment.current && ramp?.buildId === deployment.ramp?.buildId
      ? undefined
      : {
          reason: 'unknown-state',
          message: 'It is kept for now, because the routing changed while it was being read.',
        },
  );
}

function noPinnedWork({ ref }: WorkerState, buildId: string): Evidence {
  return showsIdle({ type: 'pinned', ...ref, buildId }, `the workflows pinned to ${buildId}`, (pinned) => {
    const message = `${buildId} is kept until its ${count(pinned, 'pinned workflow')} ${pinned > 1 ? 'end' : 'ends'}.`;
    return pinned > 0 ? { reason: 'pinned-work', message, pinnedWorkflows: pinned } : undefined;
  });
}

function noBacklog({ ref }: WorkerState, buildId: string): Evidence {
  const ghost: Item = {
    reason: 'ghost-version',
    message: `${buildId} is kept, because the Worker Deployment lists it but Temporal cannot describe it. If that lasts, upgrade the server past 1.31 and delete ${buildId} with "temporal worker deployment delete-version".`,
  };
  const objection = (queues: readonly VersionQueue[]): Item | undefined => {
    const backlog = totalBacklog(queues);
    const message = `${buildId} is kept until its workers have done its backlog of ${count(backlog, 'task')}.`;
    return backlog > 0 ? { reason: 'backlog', message } : undefined;
  };
  return showsIdle({ type: 'version', ...ref, buildId }, `version ${buildId}`, objection, ghost);
}

/**
 * A version's pods have no work that Temporal's counts miss. A worker's heartbeat shows how many activities it runs. A
 * moved workflow shows its own, and whether it has just come back, which a ledger that is old or lost cannot tell.
 */
export function noUncountedWork({ ref }: WorkerState, buildId: string): Proof {
  const running = (busy: number): Item | undefined => {
    const message = `The pods of ${buildId} keep running, because its workers have ${count(busy, 'activity', 'activities')} in progress.`;
    return busy > 0 ? { reason: 'activities-running', message } : undefined;
  };
  const cameBack: Item = {
    reason: 'kept-for-move',
    message: `The pods of ${buildId} keep running, because moved workflows have just come back to it.`,
  };
  return [
    showsIdle({ type: 'busy-slots', ...ref, buildId }, `the heartbeats of ${buildId}`, running),
    showsIdle({ type: 'moved-off', ...ref, buildId }, `the workflows that were moved off ${buildId}`, (moved) =>
      moved.returned > 0 ? cameBack : running(moved.activities),
    ),
  ];
}

function routesTo({ ref }: WorkerState, { current, ramp }: Queue, buildId: string): boolean {
  const isIt = (build: Build | undefined) => build?.deployment === ref.deployment && build.buildId === buildId;
  return isIt(current) || isIt(ramp);
}

function notRouted(state: WorkerState, buildId: string, queue: QueueRef): Evidence {
  const message = `${buildId} is kept, because task queue ${nameQueues([queue])} still sends new work to it.`;
  return showsIdle(queueRead(state, queue), `task queue ${queue.queue}`, (live) =>
    routesTo(state, live, buildId) ? { reason: 'still-routed', message } : undefined,
  );
}

/** No new work goes to a version by these queues of its own. It may still have work from before. */
export function noNewWork(state: WorkerState, buildId: string, queues: readonly QueueRef[]): Proof {
  const live = queues.filter((queue) => !isRetiredQueue(state, queue));
  return [sameRouting(state), ...live.map((queue) => notRouted(state, buildId, queue))];
}

/** Nothing needs a listed version: no workflow is pinned to it, no task waits for it, and no queue routes to it. */
export function unusedVersion(state: WorkerState, buildId: string): Proof {
  const queues = knownQueues(state, buildId).filter((queue) => !isRetiredQueue(state, queue));
  return [
    sameRouting(state),
    noPinnedWork(state, buildId),
    noBacklog(state, buildId),
    ...queues.map((queue) => notRouted(state, buildId, queue)),
  ];
}

export function unpolled(state: WorkerState, buildId: string, objection: (queue: QueueRef) => Item): Proof {
  return knownQueues(state, buildId).map((queue) =>
    showsIdle(queueRead(state, queue), `task queue ${queue.queue}`, (live) =>
      pollersOf(state, live, buildId).length > 0 ? objection(queue) : undefined,
    ),
  );
}

/** No workflow runs on any version of the deployment, whether or not its description lists that version. */
export function nothingRunning({ ref }: WorkerState, pinnedOnly: boolean): Evidence {
  return showsIdle({ type: 'running', ...ref, pinnedOnly }, `the workflows of ${ref.deployment}`, (running) => {
    const message = `Temporal counts ${count(running, 'running workflow')} on a version of ${ref.deployment} that it does not list, so nothing is removed.`;
    return running > 0 ? { reason: 'missing', message } : undefined;
  });
}

/** When Temporal first lacked the deployment. The finalizer of a controller resource that we deleted counts as us. */
export function missingSince({ context, entry, resource }: WorkerState): number {
  return resource?.state === 'absent' && resource.deleted ? 0 : (entry?.missingSince ?? context.now);
}

/**
 * The deployment is gone, and not only missing. `pinnedOnly` is enough for forgetting it. Its pods need more: without
 * a description, nothing shows that an unpinned workflow has anywhere else to run.
 */
export function deploymentGone(state: WorkerState, pinnedOnly: boolean): Proof {
  const { context, ref, entry, found, origin } = state;
  const read = { type: 'deployment', ...ref } as const;
  const what = `Worker Deployment ${ref.deployment}`;
  if (entry?.namespaceDeleted && origin !== 'git') return [{ shows: 'deleted', read, what }];
  const running = nothingRunning(state, pinnedOnly);
  const gone = showsGone(read, what, missingSince(state));
  if (pinnedOnly && !isCountable(ref.deployment)) return [gone];
  // If the namespace is missing, the count must say so too. If it answers after all, it must be 0.
  const isUncountable = found === 'no-namespace' && context.look(running.read).state === 'absent';
  return isUncountable ? [gone, showsGone(running.read, running.what, missingSince(state))] : [running, gone];
}

/** A build that the deployment does not list is gone. `since` is when that was first seen. */
export function versionGone(state: WorkerState, buildId: string, since: number, hasCopies: boolean): Proof {
  const gone = showsGone({ type: 'version', ...state.ref, buildId }, `version ${buildId}`, since);
  if (state.found === 'deployment')
    return [sameRouting(state), ...(hasCopies ? [noPinnedWork(state, buildId)] : []), gone];
  if (state.found === 'no-namespace') return deploymentGone(state, false);
  return [noPinnedWork(state, buildId), ...deploymentGone(state, false)];
}
