import { formatTime, MINUTE } from '../model/duration.js';
import type { VersionQueue } from '../model/facts.js';
import type { Item } from '../model/item.js';
import { count } from '../model/words.js';
import {
  anyRecent,
  describeQueues,
  isSameQueue,
  type LiveQueue,
  nameQueues,
  pollersOf,
  queuesInUse,
  queuesOf,
  routesElsewhere,
  workOf,
} from './evidence.js';
import { need } from './needs.js';
import { copiesOf } from './pods.js';
import { refOf, routes, serverOf } from './subjects.js';
import { PARKED, routingWrite, type View } from './view.js';

/** A server that has just restarted lists no pollers, so one reading proves nothing. */
const POLLERLESS = 2 * MINUTE;

export interface Retirement {
  readonly item: Item;
  readonly pollerlessSince?: number | undefined;
}

export function unsetCurrent(view: View): Item {
  const message = `Unsets Current, so that ${view.deployment.current} drains.`;
  return { reason: 'retire-routing', message, action: { type: 'unset-current', ...routingWrite(view) } };
}

/** Whether the Current of a worker that left Git may stop serving yet, and how. `controlled`: a controller runs its pods. */
export function retireCurrent(view: View, current: string, controlled: boolean): Retirement {
  const { now } = view.context;
  const work = workOf(view, current);
  if (!work.queues)
    return {
      item: { reason: 'unknown-state', message: `Temporal cannot describe its Current, ${current}, so it is kept.` },
    };
  const queues = describeQueues(view, work.queues);
  const ours = queues.filter(
    (queue) => !routesElsewhere(view, queue) && !anyRecent(view, pollersOf(view, queue, undefined)),
  );
  // No count of workflows covers a queue that serves only other queues' workflows, so recent tasks stand for them.
  const served = ours.filter(
    ({ queue, addRate }) => addRate > 0 && !queues.some((one) => one.queue === queue && one.queueType === 'workflow'),
  );
  const inUse = [...queuesInUse(view, ours), ...served];
  if (inUse.length > 0 || (ours.length > 0 && work.pinned > 0)) {
    const what = inUse.length > 0 ? `work on ${nameQueues(inUse)}` : count(work.pinned, 'running workflow');
    return {
      item: {
        reason: 'retire-busy',
        message: `${current} stays Current for ${what}, until that ends or other workers take its queues.`,
      },
    };
  }

  let pollerlessSince: number | undefined;
  if (controlled || copiesOf(view, current, 'pods').length > 0) {
    const heir = ours.length > 0 ? possibleHeir(view) : undefined;
    if (heir !== undefined) {
      const message = `${current} stays Current until worker ${heir}, which may be taking over its queues, has a Current.`;
      return { item: { reason: 'retire-busy', message } };
    }
  } else {
    const polled = queues.filter((queue) => pollersOf(view, queue, current).length > 0);
    if (polled.length > 0) {
      return {
        item: {
          reason: 'retire-polled',
          message: `${current} stays Current while its workers poll ${nameQueues(polled)}.`,
        },
      };
    }
    pollerlessSince = view.entry?.pollerlessSince ?? now;
    const until = pollerlessSince + POLLERLESS;
    if (now < until) {
      const message = `Nothing polls ${current}. Current is unset if that still holds at ${formatTime(until)}.`;
      return { item: { reason: 'retire-polled', message, until }, pollerlessSince };
    }
  }
  return { item: sharesQueues(view) ? park(view) : unsetCurrent(view), pollerlessSince };
}

/** A worker beside it whose first build is not serving yet. After a rename, the old name must serve until that one does. */
function possibleHeir({ context, server, ref }: View): string | undefined {
  if (context.teardown) return undefined;
  return context.intent.workers
    .filter(
      ({ connection, temporalNamespace }) =>
        temporalNamespace === ref.namespace && serverOf(context.intent, connection) === server,
    )
    .filter(
      (worker) =>
        (routes(worker) || worker.resource) && !worker.pods?.deployments.every(({ replicas }) => replicas === 0),
    )
    .map((worker) => [worker, context.look({ type: 'deployment', ...refOf(worker) })] as const)
    .find(
      ([{ deploymentName }, fact]) => (need(fact, `Worker Deployment ${deploymentName}`)?.current ?? PARKED) === PARKED,
    )?.[0].key;
}

function sharesQueues(view: View): boolean {
  const queues = queuesOf(
    view,
    view.deployment.versions.map(({ buildId }) => buildId),
  ).flatMap((queues) => queues ?? []);
  // Another deployment may have an older Current, which takes a queue once ours lets go, even if nothing polls it now.
  const isShared = (queue: LiveQueue) =>
    routesElsewhere(view, queue) ||
    queue.pollers.some(({ build }) => build && build.deployment !== view.ref.deployment);
  return (
    describeQueues(view, queues).some(isShared) ||
    neighbourQueues(view).some((other) => queues.some((queue) => isSameQueue(queue, other)))
  );
}

/** The queues of the Current versions of the workers that stay in Git. On any server: two addresses may be one. */
function neighbourQueues({ context, ref }: View): VersionQueue[] {
  return (context.teardown ? [] : context.intent.workers)
    .filter(({ temporalNamespace }) => temporalNamespace === ref.namespace)
    .map(refOf)
    .map((other) => [other, context.look({ type: 'deployment', ...other })] as const)
    .flatMap(([other, fact]) => {
      const buildId = need(fact, `Worker Deployment ${other.deployment}`)?.current;
      return buildId === undefined ? [] : [[buildId, context.look({ type: 'version', ...other, buildId })] as const];
    })
    .flatMap(([buildId, fact]) => need(fact, `version ${buildId}`) ?? []);
}

/**
 * Unsetting Current after another deployment took a queue makes the server route that queue to unversioned workers at
 * random, until our versions are gone. A Current with no queues drains the old one just as well, and disturbs nothing.
 */
function park(view: View): Item {
  const message = `Replaces Current with the empty version ${PARKED}, so that ${view.deployment.current} drains while another deployment serves its queues.`;
  return {
    reason: 'retire-routing',
    message,
    action: { type: 'park-current', ...routingWrite(view), buildId: PARKED },
  };
}
