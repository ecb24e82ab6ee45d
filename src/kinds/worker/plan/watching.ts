// What the watcher needs of a worker's plan.
import type { Decision, WorkerState } from '../deployment/state.js';
import type { RolloutSummary } from '../rollout/summary.js';
import type { Item, Worker } from '../types.js';

type Routed = Decision & { readonly summary?: RolloutSummary };

/** Whether its builds can take a share of the traffic, or be judged once they have it all. */
export function canNeedWatching({ routing, follower }: Worker): boolean {
  if (!routing || follower || routing.rollout.strategy === 'Manual') return false;
  return [routing.rollout, routing.rollback].some(({ strategy }) => strategy === 'Progressive');
}

/** Records whether the worker needs watching, and marks the write that must wait for the watcher. A way back never waits. */
export function withWatching({ target, deployment: { ramp } }: WorkerState, routed: Routed): Routed {
  const share = ramp?.buildId === target ? (ramp?.percentage ?? 0) : 0;
  const addsRisk = ({ action }: Item) => action?.type === 'set-ramp' && action.percentage > share;
  const isForward = routed.summary?.move?.kind === 'rollout';
  const items = routed.items.map(
    (item): Item => (isForward && addsRisk(item) ? { ...item, needsWatcher: true } : item),
  );
  const isWatched = routed.summary?.watched || items.some(({ needsWatcher }) => needsWatcher);
  return { ...routed, items, memory: { ...routed.memory, watched: isWatched || undefined } };
}
