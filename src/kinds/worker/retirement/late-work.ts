import { requirePresent } from '../../../core/require-fact.js';
import { anyRecent } from '../deployment/clock.js';
import {
  describeQueues,
  isRetiredQueue,
  type LiveQueue,
  nameQueues,
  pollersOf,
  queuesOf,
} from '../deployment/queues.js';
import { routingWrite, servingBuild, type WorkerState } from '../deployment/state.js';
import { routes } from '../deployment/subjects.js';
import { copiesOf } from '../pods/plan.js';
import { readinessOf } from '../rollout/readiness.js';
import type { Item } from '../types.js';
import { isHandedOver } from './quiet-queues.js';

/** The Current that a removal unset, for as long as nothing has taken its place. */
export function formerCurrentOf(state: WorkerState): string | undefined {
  const { found, entry, deployment, history } = state;
  if (found !== 'deployment') return entry?.formerCurrent;
  // The entry may be from an old ledger, or about an earlier Worker Deployment of the same name.
  const last = history.formerCurrents[0]?.buildId ?? entry?.formerCurrent;
  const isStale = entry?.createdAt !== deployment.createdAt || last !== entry?.formerCurrent;
  return servingBuild(state) === undefined && !isStale ? last : undefined;
}

/** A removal can be reverted after its Current was unset, to a commit whose build cannot take traffic yet. */
export function planLateWorkInGit(state: WorkerState, routing: readonly Item[]): Item | undefined {
  const { worker, target } = state;
  const isStuck = routes(worker) && !worker.follower && !routing.some(({ action }) => action);
  return isStuck && formerCurrentOf(state) !== target ? planLateWork(state) : undefined;
}

/** Makes a removed worker's last Current serve again, if work has arrived that nothing else takes and its pods still exist. */
export function planLateWork(state: WorkerState): Item | undefined {
  const { context, authority } = state;
  const buildId = formerCurrentOf(state);
  if (buildId === undefined || context.teardown || authority.heldBy) return undefined;
  if (state.found !== 'deployment') return undefined;
  const [own = []] = queuesOf(state, [buildId]);
  const queues = describeQueues(state, own);
  if (queues.some((queue) => isHandedOver(state, queue))) return undefined;
  const hasPods =
    copiesOf(state, buildId, 'pods').some(({ terminating }) => !terminating) ||
    queues.some((queue) => anyRecent(state, pollersOf(state, queue, buildId)));
  const waiting = hasPods
    ? queuesWithWork(
        state,
        queues.filter((queue) => !isRetiredQueue(state, queue)),
      )
    : [];
  if (waiting.length === 0) return undefined;

  const lead = state.origin === 'git' ? 'The build in Git cannot take traffic yet' : 'This worker left Git';
  const why = `${lead}, but new work waits on ${nameQueues(waiting)}`;
  const { blocker, excused } = readinessOf(state, buildId, { goingBack: true, fullSize: false });
  if (blocker?.action) return { ...blocker, buildId, concern: 'cleanup' };
  if (blocker) return { reason: 'retire-busy', message: `${why}. ${blocker.message}`, buildId };
  const action = { type: 'set-current', ...routingWrite(state), buildId, ignoreMissingQueues: excused } as const;
  return { reason: 'retire-undone', message: `${why}, so ${buildId} becomes Current again.`, buildId, action };
}

/** With no Current, new tasks wait for unversioned workers, so they are in the queue's backlog and not in the version's. */
function queuesWithWork(
  { context, ref: { connection, namespace } }: WorkerState,
  queues: readonly LiveQueue[],
): LiveQueue[] {
  return queues
    .map((one) => {
      const { queue, queueType, backlog } = one;
      return queueType === 'workflow'
        ? { one, own: 0, fact: context.look({ type: 'unpinned', connection, namespace, queue }) }
        : { one, own: backlog, fact: context.look({ type: 'backlog', connection, namespace, queue, queueType }) };
    })
    .filter(({ one, own, fact }) => requirePresent(fact, `the work on ${one.queue}`) > own)
    .map(({ one }) => one);
}
