import { nearestNames } from '../../../core/nearest.js';
import type { Item } from '../types.js';
import type { WorkerState } from './state.js';

/** A Job later in the sync may create the namespace. So this counts as part of the rollout, which `prepare` only warns of. */
export function unknownNamespace(namespace: string, server: string): Item {
  const message = `Temporal namespace "${namespace}" does not exist on ${server}. Unless a Job in the sync creates it, correct temporalNamespace or declare the namespace in the package.`;
  return { reason: 'unknown-namespace', message, concern: 'deploy' };
}

/** For a worker that runs in another namespace, a typo would start its retirement there. So `prepare` stops that sync. */
export function unknownNamespaceOf({ context, worker, server }: WorkerState): Item {
  const { key, temporalNamespace } = worker;
  const running = Object.values(context.ledger.workers).find(
    (entry) => entry.key === key && entry.temporalNamespace !== temporalNamespace && entry.createdAt !== undefined,
  );
  if (!running) return unknownNamespace(temporalNamespace, server);
  const message = `Temporal namespace "${temporalNamespace}" does not exist on ${server}, and this worker runs in "${running.temporalNamespace}". Correct temporalNamespace. To move the worker, declare the new namespace in the package or create it first.`;
  return { reason: 'unknown-namespace', message };
}

/** Nothing in the package creates an external worker's Worker Deployment, so a missing one may be a mistyped name. */
export function checkDeploymentName({ context, worker, found, ref }: WorkerState): Item[] {
  if (found !== 'no-deployment' || worker.pods || worker.resource) return [];
  const { connection, namespace, deployment } = ref;
  const listed = context.look({ type: 'deployments', connection, namespace });
  const others = listed.state === 'known' ? listed.value.filter((name) => name !== deployment) : [];
  const nearest = nearestNames(deployment, others).map((name) => `"${name}"`);
  const hint =
    nearest.length > 0 ? ` The nearest ${nearest.length > 1 ? 'names are' : 'name is'} ${nearest.join(', ')}.` : '';
  const message = `Temporal shows no Worker Deployment "${deployment}" in namespace ${namespace}.${hint} Correct spec.workers.${worker.key}.deploymentName, or start its workers.`;
  return [{ reason: 'unknown-deployment', message }];
}
