import type { Action } from './action.js';
import type { Item, ReasonCode } from './item.js';
import type { KindName, SummaryOf } from './kind.js';
import type { Phase } from './plan.js';
import type { Level, Verdict } from './reason.js';

/** How one row stands, and the decisions about it. */
export type Reported<N extends KindName = KindName> = SummaryOf<N> & { readonly items: readonly ReportItem[] };

type Sections = { readonly [N in KindName]: readonly Reported<N>[] };

/** What `-o json` prints. Public: fields are only ever added. Times are RFC 3339, and durations milliseconds. */
export interface Report extends Sections {
  readonly format: 1;
  readonly name: string;
  readonly namespace: string;
  readonly phase: Phase | 'plan' | 'rollback' | 'release';
  readonly dryRun: boolean;
  readonly time: string;
  /** The first that holds: an error; an action that was not run; something waits; none of those. */
  readonly outcome: 'failed' | 'pending' | 'waiting' | 'done';
  /** The addresses dialled. */
  readonly connections: readonly Dialled[];
  readonly notes: readonly ReportItem[];
  /** The writes that the pass made, in order. The items above are the state that it left. */
  readonly actions: readonly ActionRecord[];
}

export interface Dialled {
  readonly name: string;
  readonly address: string;
  /** Where the credentials came from, such as `profile prod`, `mounted Secrets` or `none`. */
  readonly credentials: string;
}

export interface ReportItem {
  readonly reason: ReasonCode;
  readonly verdict: Verdict;
  readonly level: Level;
  readonly message: string;
  readonly buildId?: string | undefined;
  readonly status?: Item['status'];
  readonly until?: string | undefined;
  /** The write that is due. */
  readonly action?: Action['type'] | undefined;
}

export interface ActionRecord {
  readonly time: string;
  readonly action: Action['type'];
  readonly reason: ReasonCode;
  readonly verdict: Verdict;
  /** The worker's key, unless the action is on a namespace. */
  readonly worker?: string | undefined;
  readonly temporalNamespace: string;
  readonly buildId?: string | undefined;
  readonly message: string;
  /** Set if the write failed. A later record may show that it was made after all. */
  readonly error?: string | undefined;
}
