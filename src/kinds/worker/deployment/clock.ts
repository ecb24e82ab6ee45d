import { SECOND } from '../../../core/duration.js';
import type { Scope } from '../../../core/facts.js';
import type { Context } from '../types.js';
import type { Deployment } from './facts.js';
import type { WorkerState } from './state.js';

/** An idle worker refreshes its poller about once a minute. */
const RECENT = 90 * SECOND;

/**
 * The least that Temporal's clock reads now. Every time that Temporal gave is measured against this, and never against
 * our own clock, unless the server does not show its time.
 */
export function serverNow({ look, now }: Pick<Context, 'look' | 'now'>, { connection, namespace }: Scope): number {
  const lead = look({ type: 'clock', connection, namespace });
  return lead.state === 'known' ? now + lead.value : now;
}

/** With `ahead`, whether one will still be recent that much later. */
export function anyRecent(
  { context, ref }: { context: Context; ref: Scope },
  pollers: readonly { readonly lastSeenAt: number }[],
  ahead = 0,
): boolean {
  return pollers.some(({ lastSeenAt }) => serverNow(context, ref) + ahead - lastSeenAt <= RECENT);
}

/** Whether a time on Temporal's clock has come. One that the deployment's own record has reached needs no read. */
export function hasPassed({ context, ref, newestTime }: WorkerState, time: number): boolean {
  return time <= newestTime || time <= serverNow(context, ref);
}

export function newestTimeIn({ versions, currentChangedAt = 0, rampChangedAt = 0 }: Deployment): number {
  return Math.max(currentChangedAt, rampChangedAt, ...versions.map((one) => one.drainedAt ?? one.createdAt ?? 0));
}
