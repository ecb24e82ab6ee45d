import { summaryEffect } from '../../core/effect.js';
import type { Comparison } from '../kind.js';
import { workerReason } from './reasons.js';
import { declaredIn, rolloutEffects } from './rollout/effects.js';
import type { Effect, Reported, WorkerTypes } from './types.js';

export function workerEffects(comparison: Comparison<WorkerTypes>, ofItems: Effect[]): Effect[] {
  const { row, earlier, head } = comparison;
  const worker = declaredIn(head, row);
  if (row.origin !== 'git' || !worker) {
    // A follower writes nothing to Temporal, so only its own pods go.
    const isFollower = (worker ?? declaredIn(comparison.base, row))?.follower;
    return [...(isFollower ? [] : retirement(row, earlier)), ...ofItems];
  }
  return rolloutEffects(comparison, worker, ofItems);
}

/** The planner gives a retirement's next step. A reviewer needs its end. */
function retirement(row: Reported, earlier: Reported | undefined): Effect[] {
  const isRetiring = ({ origin, items }: Reported) =>
    origin !== 'git' && !items.some((item) => workerReason(item)?.notRetiring);
  if (!isRetiring(row)) return [];
  const message = `It is retired: traffic is taken off ${row.deploymentName}. Its versions and the Worker Deployment are deleted once their work has ended.`;
  const headline = `Worker ${row.key} is retired from namespace ${row.temporalNamespace}.`;
  const cause = earlier && isRetiring(earlier) ? 'due' : 'change';
  return [{ ...summaryEffect(cause, message), headline, verdict: 'delete', irreversible: true }];
}
