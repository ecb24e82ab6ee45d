// What is done about a rollout while the Worker Deployment is not, or not yet, this installation's.

import { explainHold } from '../deployment/manager.js';
import { isPolled } from '../deployment/queues.js';
import { servingBuild, type WorkerState } from '../deployment/state.js';
import type { Item } from '../types.js';
import { whyDead } from './dead.js';

/** Whether we may take traffic off a bad build: the worker is ours, or its holder may be gone. */
export function mayWatch({ authority, tenancy }: WorkerState): boolean {
  return !authority.heldBy || (tenancy.is === 'claimed' && !authority.emergency);
}

/** Why a ramp cannot be left to a holder that may be gone, if it cannot. */
export function whyRampHarms(state: WorkerState): string | undefined {
  const [ramping, serving] = [state.deployment.ramp?.buildId, servingBuild(state)];
  if (state.tenancy.is !== 'claimed' || state.authority.emergency || ramping === undefined) return undefined;
  if (serving === undefined || !isPolled(state, serving)) return undefined;
  if (!isPolled(state, ramping)) return 'none of its workers polls';
  // Pods that keep crashing poll too. The rollout's own checks judge only the build in Git.
  return ramping === state.target || whyDead(state, serving) ? undefined : whyDead(state, ramping);
}

/** Why traffic does not move to the target. */
export function standBy(state: WorkerState, target: string): Item {
  const { tenancy, authority } = state;
  const why = explainHold(state);
  if (authority.barred && tenancy.is === 'guest') {
    const { blocker } = tenancy;
    return blocker.action ? blocker : { ...blocker, message: `${blocker.message} ${why}` };
  }
  if (authority.barred && tenancy.is === 'claimed')
    return { reason: 'awaiting-takeover', message: `Traffic waits to move to ${target}. ${why}`, until: tenancy.until };
  return {
    reason: authority.barred && tenancy.is === 'unknown' ? 'rollout-unreadable' : 'rollout-held',
    message: `Traffic cannot move to ${target}. ${why}`,
    health: authority.emergency && 'Suspended',
  };
}
