import { serverNow } from './clock.js';
import type { Deployment } from './facts.js';
import type { WorkerState } from './state.js';

/** Whether a time on Temporal's clock has come. One that the deployment's own record has reached needs no read. */
export function hasPassed({ context, ref, newestTime }: WorkerState, time: number): boolean {
  return time <= newestTime || time <= serverNow(context, ref);
}

export function newestTimeIn({ versions, currentChangedAt = 0, rampChangedAt = 0 }: Deployment): number {
  return Math.max(currentChangedAt, rampChangedAt, ...versions.map((one) => one.drainedAt ?? one.createdAt ?? 0));
}
