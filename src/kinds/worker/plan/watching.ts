// What the watcher needs of a worker's plan.
import { MINUTE } from '../../../core/duration.js';
import { hasProbations } from '../deployment/probation.js';
import type { WorkerState } from '../deployment/state.js';
import { workerReason } from '../reasons.js';
import type { Routed } from '../rollout/index.js';
import type { Item, Worker } from '../types.js';

/** Temporal can answer NOT_FOUND for a deployment that exists. */
const MISSING_FOR = 5 * MINUTE;

/** Whether its builds can take a share of the traffic, or be judged once they have it all. */
export function canNeedWatching(worker: Worker): boolean {
  const { routing, follower } = worker;
  if (!routing || follower || routing.rollout.strategy === 'Manual') return false;
  const isRamped = [routing.rollout, routing.rollback].some(({ strategy }) => strategy === 'Progressive');
  return isRamped || hasProbations(worker);
}

/** Records whether the worker needs watching, and marks the write that must wait for the watcher. A way back never waits. */
export function withWatching(state: WorkerState, routed: Routed): Routed {
  const { target, entry } = state;
  const { current, ramp } = state.deployment;
  const share = ramp?.buildId === target ? (ramp?.percentage ?? 0) : 0;
  const { move, probation } = routed.summary ?? {};
  const isBaked = (buildId: string) => Boolean(move?.bake) && current !== undefined && buildId !== probation?.previous;
  const addsRisk = ({ action }: Item) =>
    action?.type === 'set-ramp' ? action.percentage > share : action?.type === 'set-current' && isBaked(action.buildId);
  const isForward = move?.kind === 'rollout';
  const items = routed.items.map(
    (item): Item => (isForward && addsRisk(item) ? { ...item, needsWatcher: true } : item),
  );
  const isUnderWay = routed.summary?.watched || items.some(({ needsWatcher }) => needsWatcher);
  const isWatched = isUnderWay || (entry?.watched && isUnsure(state, items));
  return { ...routed, items, memory: { ...routed.memory, watched: isWatched || undefined } };
}

/** Whether it is too soon to say that a rollout is over: a fact is lacking, or the write that ends it may yet fail. */
function isUnsure({ found, entry, context, tenancy }: WorkerState, items: readonly Item[]): boolean {
  const isNewlyMissing = found !== 'deployment' && context.now < (entry?.missingSince ?? context.now) + MISSING_FOR;
  return isNewlyMissing || tenancy.is === 'unknown' || items.some((item) => item.action ?? workerReason(item)?.unread);
}
