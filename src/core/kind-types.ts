import type { Action } from './action.js';

/**
 * The types of one kind, which extends this in its `types.ts`. A type whose name ends in `Of` takes them, so a Schedule's
 * item is an `ItemOf<ScheduleTypes>`. `kinds/index.ts` joins those of all the kinds.
 */
export interface KindTypes {
  /** Its list in the intent, its table in the ledger, and its section of a report. */
  readonly name: string;
  /** The singular of its name. */
  readonly type: string;
  /** What Git, the ledger and a report each say of one row. */
  readonly spec: object;
  readonly entry: object;
  readonly summary: object;
  /** The fields that it adds to the intent, and any that it reads of a kind that it depends on. */
  readonly intent: object;
  /** For each type of read, what it takes as `ask`, and what it `gives`. */
  readonly reads: object;
  readonly action: Action;
  readonly reason: string;
  /** The fields that it adds to a package as read, for its render. Most kinds have none. */
  readonly package: object;
  /** What a person can ask of it in place of what Git says. Most kinds have nothing. */
  readonly command: { readonly type: string };
}
