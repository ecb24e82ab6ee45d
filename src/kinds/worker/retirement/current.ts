import { addressOf } from '../../../core/context.js';
import { formatTime, MINUTE } from '../../../core/duration.js';
import { ledgerKey } from '../../../core/ledger.js';
import { doubtAbout, requireFact } from '../../../core/require-fact.js';
import type { QueueRef, VersionQueue } from '../deployment/facts.js';
import { sameRouting, unpolled } from '../deployment/proofs.js';
import {
  describeQueues,
  isSameQueue,
  type LiveQueue,
  nameQueues,
  queuesOf,
  routesElsewhere,
} from '../deployment/queues.js';
import { PARKED, routingWrite, unlessParked, type WorkerState } from '../deployment/state.js';
import { isAtZero, refOf, routes } from '../deployment/subjects.js';
import type { WorkerEntry } from '../entry.js';
import { copiesOf } from '../pods/plan.js';
import type { Item, Proof } from '../types.js';
import { awaitQuiet, handedOver, isHandedOver, noOpenWork } from './quiet-queues.js';

/** A server that has just restarted lists no pollers, so one reading proves nothing. */
const POLLERLESS = 2 * MINUTE;

export interface Retirement {
  readonly item: Item;
  readonly memory?: Pick<WorkerEntry, 'quietSince' | 'pollerlessSince' | 'formerCurrent' | 'builds'>;
  /** Set once nothing is left of the worker. It is empty if nothing was known of it that needs proving gone. */
  readonly finished?: Proof;
}

export function unsetCurrent(state: WorkerState, proof: Proof): Item {
  const message = `Unsets the Current version, because this worker is being retired. ${state.deployment.current} then gets no new work, and drains.`;
  return {
    reason: 'retire-routing',
    message,
    action: { type: 'unset-current', destructive: true, ...routingWrite(state) },
    proof,
  };
}

/** Whether the Current of a worker that left Git may stop serving yet, and how. `controlled`: a controller runs its pods. */
export function retireCurrent(state: WorkerState, current: string, controlled: boolean): Retirement {
  const { context } = state;
  const [own] = queuesOf(state, [current]);
  if (!own) {
    const message = `${current} stays Current, because Temporal cannot describe it, so nothing shows that it is idle.`;
    return { item: { reason: 'missing', message } };
  }
  const queues = describeQueues(state, own);
  const taken = queues.filter(
    (queue) => routesElsewhere(state, queue) || (isHandedOver(state, queue) && !hasOlderCurrent(state, queue)),
  );
  const ours = queues.filter((queue) => !taken.includes(queue));
  const proof = [
    sameRouting(state),
    ...taken.map((queue) => handedOver(state, queue)),
    ...noOpenWork(state, current, ours),
  ];
  const busy = doubtAbout(context, proof);
  if (busy) return { item: busy.item };

  const quiet = awaitQuiet(state, current, ours);
  const memory: Retirement['memory'] = { quietSince: quiet.since };
  if (quiet.wait) return { item: quiet.wait, memory };
  proof.push(...quiet.proof);

  if (controlled || copiesOf(state, current, 'pods').length > 0) {
    const successor = ours.length > 0 ? pendingSuccessor(state) : undefined;
    if (successor !== undefined) {
      const message = `${current} stays Current until worker ${successor}, which may be taking over its task queues, has a Current version.`;
      return { item: { reason: 'retire-busy', message }, memory };
    }
  } else {
    const polled = (queue: QueueRef): Item => ({
      reason: 'retire-polled',
      message: `${current} stays Current while its workers poll ${nameQueues([queue])}. To finish the retirement, stop them.`,
    });
    proof.push(...unpolled(state, current, polled));
    const pollers = doubtAbout(context, proof);
    if (pollers) return { item: pollers.item, memory };
    memory.pollerlessSince = state.entry?.pollerlessSince ?? context.now;
    const until = memory.pollerlessSince + POLLERLESS;
    if (context.now < until) {
      const message = `No worker of ${current} polls. It stops being Current if that is still so at ${formatTime(until)}.`;
      return { item: { reason: 'retire-polled', message, until }, memory };
    }
  }
  // Once other workers have one of its queues, making it Current again would take that queue back from them.
  if (taken.length === 0) memory.formerCurrent = current;
  if (!sharesQueues(state)) return { item: unsetCurrent(state, proof), memory };
  // A parked Current is unset once no other version is left, so the ledger must know them all before it is parked.
  const listed = state.deployment.versions.map(({ buildId }) => buildId);
  memory.builds = [...new Set([...(state.entry?.builds ?? []), ...listed, current])];
  return { item: park(state, proof), memory };
}

/** Whether another of our deployments has a Current on the queue. That, and no unversioned worker, gets it once we let go. */
function hasOlderCurrent({ context, server, ref }: WorkerState, queue: QueueRef): boolean {
  return Object.values(context.ledger.workers)
    .filter((entry) => entry.server === server && entry.temporalNamespace === ref.namespace)
    .filter(({ deploymentName }) => deploymentName !== ref.deployment)
    .some(({ deploymentName: deployment }) => {
      const other = { ...ref, deployment };
      const fact = context.look({ type: 'deployment', ...other });
      const buildId = requireFact(fact, `Worker Deployment ${deployment}`)?.current;
      if (buildId === undefined) return false;
      const queues = requireFact(context.look({ type: 'version', ...other, buildId }), `version ${buildId}`);
      return queues?.some((one) => isSameQueue(one, queue));
    });
}

/** A worker beside it whose first build is not serving yet. After a rename, the old name must serve until that one does. */
function pendingSuccessor({ context, server, ref }: WorkerState): string | undefined {
  if (context.teardown) return undefined;
  return context.intent.workers
    .filter(
      ({ connection, temporalNamespace }) =>
        temporalNamespace === ref.namespace && addressOf(context.intent, connection) === server,
    )
    .filter((worker) => (routes(worker) || worker.resource) && !isAtZero(worker))
    .map((worker) => ({ worker, fact: context.look({ type: 'deployment', ...refOf(worker) }) }))
    .find(({ worker, fact }) => {
      const deployment = requireFact(fact, `Worker Deployment ${worker.deploymentName}`);
      return unlessParked(deployment?.current) === undefined;
    })?.worker.key;
}

/** Where a record is missing, the queues count as shared: parking Current is safe either way. */
function sharesQueues(state: WorkerState): boolean {
  const builds = new Set([...state.deployment.versions.map(({ buildId }) => buildId), state.deployment.current ?? '']);
  const own = queuesOf(state, [...builds]);
  const neighbours = neighbourQueues(state);
  if ([...own, ...neighbours].includes(undefined)) return true;
  const queues = own.flatMap((list) => list ?? []);
  // Another deployment may have an older Current, which takes a queue once ours lets go, even if nothing polls it now.
  const isShared = (queue: LiveQueue) =>
    routesElsewhere(state, queue) ||
    queue.pollers.some(({ build }) => build && build.deployment !== state.ref.deployment);
  return (
    describeQueues(state, queues).some(isShared) ||
    neighbours.some((list) => list?.some((other) => queues.some((queue) => isSameQueue(queue, other))))
  );
}

/**
 * The queues of the Current of each worker that stays in Git, or undefined where Temporal lacks a record that it had.
 * On any server: two addresses may be one.
 */
function neighbourQueues({ context, ref }: WorkerState): (readonly VersionQueue[] | undefined)[] {
  const { intent, ledger, look } = context;
  return (context.teardown ? [] : intent.workers)
    .filter(({ temporalNamespace }) => temporalNamespace === ref.namespace)
    .map(refOf)
    .map((other) => [other, look({ type: 'deployment', ...other })] as const)
    .map(([other, fact]) => {
      const deployment = requireFact(fact, `Worker Deployment ${other.deployment}`);
      const entry = ledger.workers[ledgerKey(addressOf(intent, other.connection), other.namespace, other.deployment)];
      if (!deployment) return entry?.createdAt === undefined ? [] : undefined;
      const buildId = deployment.current;
      return buildId === undefined
        ? []
        : requireFact(look({ type: 'version', ...other, buildId }), `version ${buildId}`);
    });
}

/**
 * Unsetting Current after another deployment took a queue makes the server route that queue to unversioned workers at
 * random, until our versions are gone. A Current with no queues drains the old one just as well, and disturbs nothing.
 */
function park(state: WorkerState, proof: Proof): Item {
  const message = `Makes the empty placeholder version ${PARKED} Current, so that ${state.deployment.current} drains without disturbing the Worker Deployment that shares its task queues.`;
  return {
    reason: 'retire-routing',
    message,
    action: { type: 'park-current', destructive: true, ...routingWrite(state), buildId: PARKED },
    proof,
  };
}
