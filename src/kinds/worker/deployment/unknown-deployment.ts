import { nearestNames } from '../../../core/nearest.js';
import type { Item } from '../types.js';
import type { WorkerState } from './state.js';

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
