import type { DeploymentRef } from '../deployment/refs.js';
import type { RunRef } from './facts.js';

/** A move stops once this many runs have failed on the new build, and so it puts no more than these at risk at once. */
export const MOST_FAILURES = 3;

/** It takes its runs one at a time, and looks at a run again before it changes it. */
export interface RunsAction extends DeploymentRef {
  readonly from: string;
  readonly to: string;
  readonly runs: readonly RunRef[];
}

/** Pins each run to `to` and has that build replay it. If it cannot, the pin is undone at once. */
export interface MoveRuns extends RunsAction {
  readonly type: 'move-runs';
  /** It pins no more runs once this many have failed. */
  readonly mayFail: number;
  /** How many it may pin with no trial. Unset once `to` has been seen to run such workflows. */
  readonly mayRisk?: number | undefined;
  /** If set, a run that is due to wake within this time counts against `mayRisk` too. */
  readonly soon?: number | undefined;
}

/** Removes our pins. A run that has completed no task on `to` is left as it is, unless it is to go `back`. */
export interface UnpinRuns extends RunsAction {
  readonly type: 'unpin-runs';
  readonly back: boolean;
}

/** Stores on a version which of the runs that were moved to it failed. That outlasts the ledger, and their histories. */
export interface NoteFailures extends DeploymentRef {
  readonly type: 'note-failures';
  readonly to: string;
  readonly runs: readonly RunRef[];
  readonly identity: string;
}

export type MoveAction = MoveRuns | UnpinRuns | NoteFailures;
