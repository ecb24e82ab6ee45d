import type { Action, ObjectId } from '../model/action.js';
import { formatTime, MINUTE } from '../model/duration.js';
import type { LiveResource, VersionQueue } from '../model/facts.js';
import type { KindRef } from '../model/intent.js';
import type { Item, ReasonCode } from '../model/item.js';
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
import { explainHold } from './manager.js';
import { need } from './needs.js';
import { copiesOf } from './pods.js';
import { refOf, routes, serverOf } from './subjects.js';
import { PARKED, routingWrite, type View } from './view.js';

/** A server that has just restarted lists no pollers, so one reading proves nothing. */
const POLLERLESS = 2 * MINUTE;

/** A version with one of these has no work and is past its delays. */
const SPENT: readonly ReasonCode[] = ['pollers', 'pollers-overdue', 'delete-drained', 'delete-inactive'];

export interface Retirement {
  readonly item: Item;
  readonly pollerlessSince?: number | undefined;
}

/** The next step for a worker that left Git. `versions` are the items of its versions, which drain and go by the usual rules. */
export function planRetirement(view: View, versions: readonly Item[]): Retirement {
  const { worker, deployment, authority } = view;
  const left = count(versions.length, 'version');
  const draining: Item = { reason: 'retire-draining', message: `It is being retired, and goes once its ${left} can.` };
  if (worker.follower) return { item: view.copies.length > 0 ? draining : RETIRED };
  if (authority.heldBy)
    return { item: { reason: 'cleanup-held', message: `It left Git, but is not retired. ${explainHold(view)}` } };

  const live =
    worker.resource && view.resource && need(view.resource, `${worker.resource.kind} ${worker.resource.name}`);
  const object = worker.resource && live && !live.terminating ? idOf(worker.resource, live) : undefined;
  if (object && !live?.manual) {
    const message = `Sets ${object.kind} ${object.name} to Manual, so that the controller does not undo its retirement.`;
    return { item: { reason: 'retire-routing', message, action: { type: 'pause-controller', object } } };
  }
  if (deployment.ramp) {
    return {
      item: {
        reason: 'retire-routing',
        message: 'Clears its ramp.',
        action: { type: 'clear-ramp', ...routingWrite(view) },
      },
    };
  }
  if (deployment.current !== undefined && deployment.current !== PARKED)
    return retireCurrent(view, deployment.current, live !== undefined);

  // The controller's finalizer deletes every version, drained or not.
  if (object && versions.every(({ buildId, reason }) => buildId === PARKED || SPENT.includes(reason))) {
    const message = `Deletes ${object.kind} ${object.name} and its pods: no version of it has work.`;
    return { item: { reason: 'retire-resource', message, action: deleteResource(object) } };
  }
  if (deployment.current === PARKED && deployment.versions.length === 1) return { item: unsetCurrent(view) };
  if (versions.length > 0) return { item: draining };
  if (view.found === 'deployment') {
    const action = { type: 'delete-deployment', ...view.ref, identity: authority.identity } as const;
    return {
      item: { reason: 'retire-deployment', message: 'Deletes the Worker Deployment: it has no versions left.', action },
    };
  }
  return { item: clearResource(view, live) };
}

const RETIRED: Item = { reason: 'retired', message: 'It is retired: nothing is left of it.' };

/** In the foreground, because the controller's finalizer cannot delete a version until its pods have gone. */
export function deleteResource(object: ObjectId): Action {
  return { type: 'delete-object', object, foreground: true };
}

function idOf({ apiVersion, kind, name }: KindRef, { uid }: LiveResource) {
  return { apiVersion, kind, name, uid };
}

function unsetCurrent(view: View): Item {
  const message = `Unsets Current, so that ${view.deployment.current} drains.`;
  return { reason: 'retire-routing', message, action: { type: 'unset-current', ...routingWrite(view) } };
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

function retireCurrent(view: View, current: string, controlled: boolean): Retirement {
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

/** The queues of the Current versions of the workers that stay in Git, in the same Temporal namespace. */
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

/** Once Temporal holds nothing: waits for the controller resource to go, then deletes its connection if nothing needs it. */
function clearResource({ worker, context, resource }: View, live: LiveResource | undefined): Item {
  if (!worker.resource) return RETIRED;
  const name = `${worker.resource.kind} ${worker.resource.name}`;
  if (!resource) return { reason: 'retire-draining', message: `Only a pass with --cluster can delete ${name}.` };
  if (live) return { reason: 'terminating', message: `${name} is being deleted.` };
  const { connection } = worker.resource;
  const isIt = (other?: { kind: string; name: string }) =>
    other?.kind === connection.kind && other.name === connection.name;
  if (context.intent.connections.some(({ resource }) => isIt(resource))) return RETIRED;
  const claims = context.look({ type: 'claims', kubernetesNamespace: context.intent.namespace });
  const found = need(context.look({ type: 'resource', ...connection }), `${connection.kind} ${connection.name}`);
  if (
    !found?.ours ||
    found.terminating ||
    need(claims, 'the controller’s resources')?.some((claim) => isIt(claim.connection))
  )
    return RETIRED;
  const message = `Deletes ${connection.kind} ${connection.name}: it left Git, and no worker uses it.`;
  return { reason: 'retire-resource', message, action: { type: 'delete-object', object: idOf(connection, found) } };
}
