// What a step's check is. docs/architecture.md shows how to add one.
import type { WorkerState } from '../../deployment/state.js';
import type { WorkerEntry } from '../../entry.js';
import type { Item } from '../../types.js';
import type { Rollout, Step } from '../policy.js';
import type { RolloutSummary, Transition } from '../summary.js';

/** The server stores a percentage as a 32-bit float. */
export const EPSILON = 1e-4;

/** Where the transition to the target stands. */
export interface Position {
  readonly state: WorkerState;
  readonly target: string;
  readonly transition: Transition;
  readonly rollout: Rollout;
  readonly isRamping: boolean;
  /** The target's share of new work. */
  readonly percentage: number;
  /** The highest step that the ramp has reached, and its index. Before the first, undefined and -1. */
  readonly step: Step | undefined;
  readonly reached: number;
  /** The index of the step that comes next, which is past the last after `promote --full`. */
  readonly next: number;
  /** The first step that needs a record of having passed, and has none. */
  readonly unproven: Step | undefined;
  /** `promote` has ended this step's waits. */
  readonly isPromoted: boolean;
  /** `promote --full` has ended those of the steps that are left. */
  readonly isFull: boolean;
  readonly pausedBy: string | undefined;
}

interface Pass {
  readonly is: 'pass';
  /** An item that is shown beside whatever happens next. */
  readonly note?: Item;
  /** A sentence that ends the message with which the rollout goes on from this step. */
  readonly remark?: string | undefined;
  /** How soon a pass that waits in this step asks again. */
  readonly recheckAfter?: number;
}

export type Verdict = (
  | Pass
  /** The item may have an action, which gets the rollout past the check. */
  | { readonly is: 'wait'; readonly item: Item }
  /** As in "v2 is rejected: …". */
  | { readonly is: 'reject'; readonly why: string }
  /** The ramp is cleared, and starts again once the build can serve. `cause` follows "because". */
  | { readonly is: 'setback'; readonly cause: string }
) & { readonly summary?: RolloutSummary; readonly silent?: WorkerEntry['silent'] };

export interface Check {
  /** It is asked before the first step too, and in a rollback. A fact that it requires and lacks holds the rollout. */
  judge(position: Position): Verdict;
  /** For what cannot be asked again later. The ramp then stays at or below this step until the ledger says that it passed. */
  needsRecord?(transition: Transition, step: Step): boolean;
}

export const PASS: Verdict = { is: 'pass' };

/** With no item, the check passes. */
export function waitFor(item: Item | undefined): Verdict {
  return item ? { is: 'wait', item } : PASS;
}

export function takes({ target, percentage }: Position): string {
  return `${target} takes ${percentage}%`;
}
