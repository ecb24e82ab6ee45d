import type { WorkerState } from '../../deployment/state.js';
import { workerReason } from '../../reasons.js';
import type { Item } from '../../types.js';
import { excessOf } from '../../versions/version-cap.js';

/**
 * Whether a pass leaves a worker's moves for later, because their reads would delay its traffic. `routing` is the plan
 * for that, and must be the last thing that was planned. A sweep always comes to them, whatever its rollout waits for.
 */
export function isTrafficFirst(state: WorkerState, routing: readonly Item[]): boolean {
  const { phase, intent, hasFailed, hasUnread } = state.context;
  if (phase === undefined || intent.dryRun) return false;
  if (hasUnread()) return true;
  if (phase !== 'prepare' && routing.some(({ action }) => action && !hasFailed(action))) return true;
  // The new build may need a slot that only the end of a move can free.
  if (excessOf(state) > 0) return false;
  return phase === 'prepare' || (phase === 'sync' && routing.some((item) => workerReason(item)?.awaits === 'startup'));
}
