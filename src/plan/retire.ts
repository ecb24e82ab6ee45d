import type { Action, ObjectId } from '../model/action.js';
import type { LiveResource } from '../model/facts.js';
import type { KindRef } from '../model/intent.js';
import type { Item, ReasonCode } from '../model/item.js';
import { count } from '../model/words.js';
import { explainHold } from './manager.js';
import { need } from './needs.js';
import { type Retirement, retireCurrent, unsetCurrent } from './retire-current.js';
import { PARKED, routingWrite, type View } from './view.js';

/** A version with one of these has no work and is past its delays. */
const SPENT: readonly ReasonCode[] = ['pollers', 'pollers-overdue', 'delete-drained', 'delete-inactive'];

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
