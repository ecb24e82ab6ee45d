import { anyRecent } from '../deployment/clock.js';
import type { VersionQueue } from '../deployment/facts.js';
import {
  describeQueues,
  isRetiredQueue,
  isSameQueue,
  nameQueues,
  pollersOf,
  queuesInUse,
  queuesOf,
  queuesOfListed,
  routesElsewhere,
} from '../deployment/queues.js';
import { servingBuild, versionOf, type WorkerState } from '../deployment/state.js';
import { podsBeforeTraffic } from '../pods/plan.js';
import type { Item } from '../types.js';

/** The default of the server's `matching.maxDeployments`. No API reports the value in force. */
const DEFAULT_DEPLOYMENT_CAP = 100;

interface Readiness {
  /** Set while the build must take no traffic: what it waits for, or the step that gets it there. */
  readonly blocker?: Item | undefined;
  /** A queue of Current's that the build does not poll was excused. */
  readonly excused: boolean;
  /** Unversioned workers poll one of its queues. */
  readonly unversioned: boolean;
}

interface Demand {
  /** An earlier build is known not to poll what was added since, so that others still poll such a queue does not matter. */
  readonly goingBack: boolean;
  /** Whether its pods must have reached Current's size. */
  readonly fullSize: boolean;
}

/** Whether a build can serve. The server would route to one whose workers died minutes ago. */
export function readinessOf(state: WorkerState, buildId: string, { goingBack, fullSize }: Demand): Readiness {
  const serving = servingBuild(state);
  const [own = []] = queuesOf(state, versionOf(state, buildId) ? [buildId] : []);
  // Without Current's queues, nothing shows what the build has to poll.
  const inherited = serving === undefined ? [] : queuesOfListed(state, serving);
  const isOwn = (queue: VersionQueue) => own.some((other) => isSameQueue(queue, other));
  const all = describeQueues(state, [
    ...inherited,
    ...own.filter((queue) => !inherited.some((other) => isSameQueue(queue, other))),
  ]);

  const unpolled = all.filter((queue) => !anyRecent(state, pollersOf(state, queue, buildId)));
  const wanted = unpolled.filter(
    (queue) => !isRetiredQueue(state, queue) && (isOwn(queue) || !routesElsewhere(state, queue)),
  );
  const alive = own.length > 0 && unpolled.length < all.length;
  // A queue is idle only if nothing polls it either: else its new worker may just be slower to start than the others.
  const quiet = wanted.filter(
    (queue) => alive && ((goingBack && !isOwn(queue)) || (queue.addRate === 0 && !anyRecent(state, queue.pollers))),
  );
  const inUse = queuesInUse(state, quiet);
  const missing = wanted.filter((queue) => !quiet.includes(queue) || inUse.includes(queue));

  const pods = podsBeforeTraffic(state, buildId, fullSize);
  const silent =
    missing.length > 0
      ? `it has no recent poller on ${nameQueues(missing)}`
      : 'it has no recent poller on any task queue';
  const gaps = [...pods.gaps, ...(missing.length > 0 || !alive ? [silent] : [])];
  const hint =
    alive && missing.some((queue) => !isOwn(queue))
      ? ' If this build drops a task queue on purpose, list the queue in rollout.retiredQueues.'
      : '';
  const waiting: Item = {
    reason: 'awaiting-target',
    message: `Traffic waits for ${buildId}: ${gaps.join('; ')}.${hint}${deploymentCapHint(state)}`,
  };
  return {
    blocker: pods.scaleUp ?? (gaps.length > 0 ? waiting : undefined),
    excused: unpolled.length > 0,
    unversioned: all.some((queue) => isOwn(queue) && anyRecent(state, pollersOf(state, queue, undefined))),
  };
}

/** At its cap, the server refuses the polls that would make a new Worker Deployment, and tells only the worker. */
function deploymentCapHint({ found, context, ref: { connection, namespace, deployment } }: WorkerState): string {
  if (found !== 'no-deployment') return '';
  const listed = context.look({ type: 'deployments', connection, namespace });
  if (listed.state !== 'known' || listed.value.length < DEFAULT_DEPLOYMENT_CAP) return '';
  return ` Namespace ${namespace} has ${listed.value.length} Worker Deployments, and Temporal's default cap is ${DEFAULT_DEPLOYMENT_CAP}, so it may be refusing to create ${deployment}. Delete those that are unused, or raise matching.maxDeployments on the server.`;
}
