import { count } from '../../../core/words.js';
import { versionOf, type WorkerState } from '../deployment/state.js';
import { atLeastOne } from '../pods/facts.js';
import { copiesOf, idOf, scale, staleAttachments, stopPods } from '../pods/plan.js';
import type { Item, Unproven } from '../types.js';
import { isServing, isSuspended } from '../versions/suspension.js';
import type { Restored } from './policy.js';

/** In a teardown nothing is in Git. */
function allRestored({ worker, origin }: WorkerState): readonly Restored[] {
  return (origin === 'git' && worker.pods?.restored) || [];
}

export function restoredOf(state: WorkerState, buildId: string): Restored | undefined {
  return allRestored(state).find((one) => one.buildId === buildId);
}

/** `lead` says why nothing needs it. */
export function askForRemoval(buildId: string, lead: string): Item {
  const message = `${lead}, but it stays while its TemporalWorkerVersion is in Git. Remove the one for ${buildId}, and it is cleaned up as usual.`;
  return { reason: 'restored-unused', message };
}

/** `stopPods`, but an autoscaler that Git renders stays. An HPA leaves a Deployment at zero alone, and KEDA does not. */
export function stopUnusedPods(state: WorkerState, buildId: string, why: string): Unproven | undefined {
  if (!restoredOf(state, buildId)?.autoscaled) return stopPods(state, buildId, why);
  if (copiesOf(state, buildId, 'scaler').some(({ kind }) => kind !== 'HorizontalPodAutoscaler')) return undefined;
  return stopPods({ ...state, copies: state.copies.filter(({ role }) => role !== 'scaler') }, buildId, why);
}

/** Brings the restored versions into line with their manifests, where the engine cannot. `judged` are the versions' items. */
export function planRestored(state: WorkerState, judged: readonly Item[]): Item[] {
  const { worker, target } = state;
  return allRestored(state)
    .filter(({ buildId }) => buildId !== target)
    .flatMap((restored) => {
      const { buildId, attached } = restored;
      const pods = worker.pods && { ...worker.pods, attached };
      const item = judged.findLast((one) => one.buildId === buildId);
      const hasWork = Boolean(item?.pinnedWorkflows) || isServing(state, buildId);
      const isSized = hasWork && versionOf(state, buildId) && !isSuspended(state, buildId) && !item?.action;
      return [
        ...holdSizes(state, buildId),
        ...staleAttachments({ ...state, target: buildId, worker: { ...worker, pods } }),
        ...(isSized ? resize(state, restored) : []),
      ];
    });
}

/** The `prepare` hook does this before the engine first applies the version's Deployments without `replicas`. */
function holdSizes(state: WorkerState, buildId: string): Item[] {
  return copiesOf(state, buildId, 'pods')
    .filter(({ isEngineSized, terminating }) => isEngineSized && !terminating)
    .map((pods) => ({
      reason: 'restored-size',
      concern: 'setup',
      buildId,
      message: `Holds ${buildId} at ${count(pods.replicas, 'pod')} (Deployment ${pods.name}), because the Jobs size it from now on.`,
      action: { type: 'hold-size', object: idOf(pods), replicas: atLeastOne(pods.replicas) },
    }));
}

/** One that serves is only grown, because it follows the worker's own `replicas` too. */
function resize(state: WorkerState, { buildId, sizes, autoscaled }: Restored): Item[] {
  if (copiesOf(state, buildId, 'scaler').length > 0 && !autoscaled) return [];
  return copiesOf(state, buildId, 'pods').flatMap((pods): Item[] => {
    const size = Object.hasOwn(sizes, pods.source) ? sizes[pods.source] : undefined;
    if (size === undefined || pods.terminating || pods.replicas === 0 || pods.replicas === size) return [];
    if (pods.replicas > size && isServing(state, buildId)) return [];
    return [{ ...scale(pods, size, 'restored-size', 'its TemporalWorkerVersion says so'), buildId }];
  });
}
