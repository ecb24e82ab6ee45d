import { MINUTE } from '../../../../core/duration.js';
import { commandFor } from '../../deployment/state.js';
import type { Item } from '../../types.js';
import { type Check, type Position, waitFor } from './check.js';

export const notPaused: Check = {
  judge(position) {
    const item = pauseOf(position);
    return waitFor(item && { ...item, recheckAfter: MINUTE });
  },
};

export function pauseOf({ state, target, transition, percentage, pausedBy }: Position): Item | undefined {
  if (pausedBy === undefined) return undefined;
  const message = `${pausedBy} paused the ${transition.kind} with ${target} at ${percentage}%. To continue, run ${commandFor(state, 'resume')}.`;
  return { reason: 'paused', message };
}
