import { MINUTE, SECOND } from '../../../core/duration.js';
import { anyRecent, hasPassed } from '../deployment/clock.js';
import { describeQueues, nameQueues, pollersOf, queuesOf, routesElsewhere } from '../deployment/queues.js';
import { routingWrite, type WorkerState } from '../deployment/state.js';
import type { Item } from '../types.js';
import { readinessOf } from './readiness.js';

/** How long after a promotion its queues are looked at. It spans the default sweep's interval. */
const WATCH = 15 * MINUTE;
const RECLAIM_AFTER = 30 * SECOND;
const STUCK_AFTER = MINUTE;

/** Checks that the queues which Current polls really route to it. */
export function verifyRouting(state: WorkerState, current: string): Item[] {
  const isOlderThan = (age: number) => hasPassed(state, (state.deployment.currentChangedAt ?? 0) + age);
  const leaving = leavingDeployments(state);
  const isWatched = leaving.size > 0 || !isOlderThan(WATCH);
  if (!isWatched && !state.deployment.propagating) return [];
  const [queues = []] = queuesOf(state, [current]);
  const misrouted = describeQueues(state, queues).filter(
    (queue) =>
      (routesElsewhere(state, queue) || queue.current?.buildId !== current) &&
      anyRecent(state, pollersOf(state, queue, current)),
  );
  if (misrouted.length === 0) return [];
  if (!isWatched) {
    const message = `${current} is Current, but Temporal has still not routed ${nameQueues(misrouted)} to it. Check the queue with "temporal task-queue describe".`;
    return [{ reason: 'still-routed', message }];
  }

  // The deployment whose Current was set last wins a queue, so setting ours again takes it back.
  const lost = misrouted.filter(({ current }) => (current ? leaving.has(current.deployment) : true));
  if (lost.length > 0 && isOlderThan(RECLAIM_AFTER) && !state.authority.heldBy) {
    const message = `Sets ${current} as Current again, because ${nameQueues(lost)} does not route to it.`;
    const action = { type: 'reclaim-queues', ...routingWrite(state), buildId: current } as const;
    return [
      readinessOf(state, current, { goingBack: true, fullSize: false }).blocker ?? {
        reason: 'reclaim-queues',
        message,
        action,
      },
    ];
  }
  const late = misrouted.filter((queue) => lost.includes(queue) || !routesElsewhere(state, queue));
  if (late.length === 0) {
    const others = [...new Set(misrouted.map(({ current }) => current?.deployment))].join(', ');
    return [
      {
        reason: 'queue-shared',
        message: `${current} polls ${nameQueues(misrouted)}, but new work there goes to Worker Deployment ${others}. Poll each task queue from one Worker Deployment only.`,
      },
    ];
  }
  const message = `${current} is Current, but ${nameQueues(late)} does not route to it yet.`;
  return [{ reason: isOlderThan(STUCK_AFTER) ? 'routing-stuck' : 'propagating', message }];
}

/** The deployments beside this one that have left Git. */
function leavingDeployments({ context, server, ref }: WorkerState): Set<string> {
  const names = Object.values(context.ledger.workers)
    .filter(
      (entry) =>
        entry.server === server && entry.temporalNamespace === ref.namespace && entry.deletionPolicy === 'delete',
    )
    .map(({ deploymentName }) => deploymentName);
  const leaving = new Set(names);
  for (const worker of context.intent.workers)
    if (worker.temporalNamespace === ref.namespace) leaving.delete(worker.deploymentName);
  return leaving;
}
