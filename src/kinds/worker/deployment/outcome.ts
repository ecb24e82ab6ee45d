import type { WorkerSummary } from '../summary.js';
import type { Item, LedgerEdit } from '../types.js';
import type { WorkerState } from './state.js';

/** What is decided about one worker, whether or not it is in Git. */
export interface Outcome {
  readonly items: readonly Item[];
  readonly edits?: readonly LedgerEdit[];
  readonly summary?: Partial<WorkerSummary>;
  readonly needsRoom?: boolean;
}

export function summaryOf({ deployment, target, authority: { emergency } }: WorkerState): Partial<WorkerSummary> {
  const { current, ramp, manager, versions } = deployment;
  const hold = emergency && { buildId: emergency.buildId, by: emergency.by, since: emergency.since };
  return { target, current, ramp, manager, hold, versions: versions.length };
}
