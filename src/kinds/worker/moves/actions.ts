import type { DeploymentRef } from '../../../core/facts.js';
import type { RunRef } from './facts.js';

/** Each takes its runs one at a time, and looks at a run again before it changes it. */
export type MoveAction = DeploymentRef & {
  readonly from: string;
  readonly to: string;
  readonly runs: readonly RunRef[];
} /** Pins each run to `to` and has that build replay it. If it cannot, the pin is undone at once. */ & (
    | { readonly type: 'move-runs' }
    /** Removes our pins. A run that has completed no task on `to` is left as it is, unless it is to go `back`. */
    | { readonly type: 'unpin-runs'; readonly back: boolean }
  );
