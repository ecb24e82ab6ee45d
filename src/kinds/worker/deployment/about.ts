import { about as aboutAny, type Concern, type Reason, type ReasonRow } from '../../../core/reason.js';

export interface WorkerReason extends Reason {
  /** It says that a build is rejected, which the history records once. */
  readonly rejection?: true;
  /** The build should have no traffic, so work is harmed for as long as it has some. */
  readonly backsOut?: true;
  /** No traffic moves to the build in Git, and the item's own message says why. */
  readonly stopsRollout?: true;
  /** Although it is not in Git, no retirement is under way. */
  readonly notRetiring?: true;
}

export function about<K extends string>(concern: Concern, rows: Record<K, ReasonRow<WorkerReason>>) {
  return aboutAny<K, WorkerReason>(concern, rows);
}
