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
