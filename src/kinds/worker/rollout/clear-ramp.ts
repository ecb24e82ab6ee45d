import { routingWrite, type WorkerState } from '../deployment/state.js';
import type { Item } from '../types.js';
import { leftBehind } from './rollback.js';

export function clearRamp(state: WorkerState, why: string): Item {
  const { ramp } = state.deployment;
  const message = `Clears the ${ramp?.percentage}% ramp to ${ramp?.buildId ?? 'unversioned workers'}, because ${why}.${leftBehind(state, ramp?.buildId)}`;
  return {
    reason: 'clear-ramp',
    message,
    buildId: ramp?.buildId,
    action: { type: 'clear-ramp', ...routingWrite(state) },
  };
}
