import type { ObjectId } from '../../../core/action.js';
import { formatTime } from '../../../core/duration.js';
import type { KindRef } from '../../../core/kind-ref.js';
import { isCountable } from '../../../core/names.js';
import { GONE_AFTER } from '../../../core/proof.js';
import { doubtAbout, requireFact } from '../../../core/require-fact.js';
import { count } from '../../../core/words.js';
import { explainHold } from '../deployment/manager.js';
import { deploymentGone, nothingRunning, sameRouting } from '../deployment/proofs.js';
import { PARKED, routingWrite, servingBuild, type WorkerState } from '../deployment/state.js';
import { resourceRead } from '../deployment/subjects.js';
import { deleteResource, type LiveResource } from '../pods/facts.js';
import { type Item, type Proof, showsIdle, type Unproven } from '../types.js';
import type { VersionsPlan } from '../versions/index.js';
import { type Retirement, retireCurrent, unsetCurrent } from './current.js';

const RETIRED: Item = { reason: 'retired', message: 'This worker is retired, and nothing is left of it.' };

/** The next step for a worker that left Git. Its versions drain and go by the usual rules. */
export function planRetirement(state: WorkerState, versions: VersionsPlan): Retirement {
  const { worker, authority } = state;
  if (worker.follower) return state.copies.length > 0 ? draining(versions) : { item: RETIRED, finished: [] };
  if (authority.heldBy)
    return {
      item: {
        reason: 'cleanup-held',
        message: `This worker left Git, but cannot be retired yet. ${explainHold(state)}`,
      },
    };

  const live =
    worker.resource && state.resource && requireFact(state.resource, `${worker.resource.kind} ${worker.resource.name}`);
  const object = worker.resource && live && !live.terminating ? idOf(worker.resource, live) : undefined;
  if (state.found !== 'deployment') return retireMissing(state, versions, live, object);
  if (!isCountable(state.ref.deployment)) {
    const message =
      'This worker left Git, but is kept, because Temporal may miscount the workflows of a Worker Deployment with such a name. Check them, and delete it with the temporal CLI.';
    return { item: { reason: 'unknown-state', message } };
  }
  const step = retireDeployment(state, versions, live, object);
  // While its Current only waits, the resource is left as Git had it, so that a revert has nothing to undo.
  const isWaiting = !step.item.action && servingBuild(state) !== undefined;
  if (!object || live?.manual || isWaiting) return step;
  const message = `Sets the strategy of ${object.kind} ${object.name} to Manual, so that the controller does not route traffic back to a worker that left Git.`;
  return { ...step, item: { reason: 'retire-routing', message, action: { type: 'pause-controller', object } } };
}

function draining({ items }: VersionsPlan): Retirement {
  const message = `This worker is being retired. That ends once its ${count(items.length, 'version')} can be deleted.`;
  return { item: { reason: 'retire-draining', message } };
}

/** Gives the step if its proof holds, and otherwise what stands against it. */
function proven({ context }: WorkerState, item: Unproven, proof: Proof): Retirement {
  return { item: doubtAbout(context, proof)?.item ?? { ...item, proof } };
}

function retireDeployment(
  state: WorkerState,
  versions: VersionsPlan,
  live: LiveResource | undefined,
  object: ObjectId | undefined,
): Retirement {
  const { deployment, ref } = state;
  if (deployment.ramp) {
    const action = { type: 'clear-ramp', ...routingWrite(state) } as const;
    return {
      item: { reason: 'retire-routing', message: 'Clears the ramp, because this worker is being retired.', action },
    };
  }
  const serving = servingBuild(state);
  if (serving !== undefined) return retireCurrent(state, serving, live !== undefined);

  // The list can leave a version out, so the deployment's workflows are counted apart from it.
  const idle = [sameRouting(state), nothingRunning(state, true)];
  // The controller's finalizer deletes every version, drained or not.
  if (object && versions.allDeletable)
    return awaitSecondList(state) ?? proven(state, resourceDeletion(object), [...idle, ...versions.allDeletable]);
  const others = versions.items.filter(({ buildId }) => buildId !== PARKED);
  if (deployment.current === PARKED && others.length === 0)
    return awaitSecondList(state) ?? proven(state, unsetCurrent(state, idle), idle);
  if (versions.items.length > 0) return draining(versions);
  const deletion: Unproven = {
    reason: 'retire-deployment',
    message: 'Deletes the Worker Deployment, because it is not in Git and has no versions left.',
    action: { type: 'delete-deployment', destructive: true, ...ref, identity: state.authority.identity },
    removes: { type: 'deployment', ...ref },
  };
  return proven(state, deletion, idle);
}

/** A step that rests on the list of versions being whole waits until that has been read twice, two minutes apart. */
function awaitSecondList({ context, entry }: WorkerState): Retirement | undefined {
  const until = (entry?.leftAt ?? context.now) + GONE_AFTER;
  const message = `This worker is being retired. Its versions are listed once more at ${formatTime(until)}, because Temporal sometimes leaves one out.`;
  return context.now < until ? { item: { reason: 'retire-draining', message, until } } : undefined;
}

/** Temporal does not show the deployment. What is left of it goes once it is proven gone. */
function retireMissing(
  state: WorkerState,
  versions: VersionsPlan,
  live: LiveResource | undefined,
  object: ObjectId | undefined,
): Retirement {
  if (object) return proven(state, resourceDeletion(object), deploymentGone(state, false));
  if (versions.items.length > 0) return draining(versions);
  if (live) {
    const { kind, name } = state.worker.resource ?? {};
    return { item: { reason: 'terminating', message: `Kubernetes is still deleting ${kind} ${name}.` } };
  }
  const finished = state.entry ? deploymentGone(state, true) : [];
  const doubt = state.entry && doubtAbout(state.context, finished);
  const item = doubt?.item ?? clearConnection(state);
  return item ? { item } : { item: RETIRED, finished };
}

function resourceDeletion(object: ObjectId): Unproven {
  return {
    reason: 'retire-resource',
    message: `Deletes ${object.kind} ${object.name} and its pods, because it left Git and none of its versions has work.`,
    action: deleteResource(object),
    removes: resourceRead(object),
  };
}

function idOf({ apiVersion, kind, name }: KindRef, { uid }: LiveResource) {
  return { apiVersion, kind, name, uid };
}

/** Once the controller's resource has gone, deletes its connection if nothing needs that. */
function clearConnection({ worker, context, resource }: WorkerState): Item | undefined {
  if (!worker.resource) return undefined;
  const { kind, name, connection } = worker.resource;
  if (!resource)
    return { reason: 'retire-draining', message: `To delete ${kind} ${name} too, run apply with --cluster.` };
  // Workers in other Kubernetes namespaces may use a ClusterConnection, and the Jobs cannot see those.
  if (connection.kind === 'ClusterConnection') return undefined;
  const isIt = (other?: { kind: string; name: string }) =>
    other?.kind === connection.kind && other.name === connection.name;
  if (context.intent.connections.some(({ resource }) => isIt(resource))) return undefined;
  const unused = showsIdle(
    { type: 'claims', kubernetesNamespace: context.intent.namespace },
    'the controller’s resources',
    (claims) => (claims.some((claim) => isIt(claim.connection)) ? RETIRED : undefined),
  );
  const found = requireFact(context.look({ type: 'resource', ...connection }), `${connection.kind} ${connection.name}`);
  if (!found?.ours || found.terminating || doubtAbout(context, [unused])) return undefined;
  const message = `Deletes ${connection.kind} ${connection.name}, because it left Git and no worker uses it.`;
  const action = { type: 'delete-object', destructive: true, object: idOf(connection, found) } as const;
  return { reason: 'retire-resource', message, action, proof: [unused] };
}
