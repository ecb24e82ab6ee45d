import { MINUTE } from '../../../../core/duration.js';
import type { WorkerState } from '../../deployment/state.js';
import { workerReason } from '../../reasons.js';
import type { Item } from '../../types.js';
import { excessOf } from '../../versions/version-cap.js';

/** No sweep acts on a commit until its sync has succeeded, so moved runs cannot wait long for a build that may never start. */
const PATIENCE = MINUTE;

/**
 * Whether a pass leaves a worker's moves for later, because their reads would delay its traffic. `routing` is the plan
 * for that, and must be the last thing that was planned.
 */
export function isTrafficFirst(state: WorkerState, routing: readonly Item[]): boolean {
  const { pass, now, intent, hasFailed, hasUnread } = state.context;
  if (!pass || intent.dryRun) return false;
  const { phase, began } = pass;
  if (hasUnread()) return true;
  if (phase !== 'prepare' && routing.some(({ action }) => action && !hasFailed(action))) return true;
  // The new build may need a slot that only the end of a move can free.
  if (excessOf(state) > 0) return false;
  const isStarting = routing.some((item) => workerReason(item)?.awaits === 'startup');
  return phase === 'prepare' || (phase === 'sync' && isStarting && now < began + PATIENCE);
}
