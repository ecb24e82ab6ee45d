import type { KindRef } from './kind-ref.js';

/** One write. Each kind has a union of its own. */
export interface Action {
  readonly type: string;
  readonly destructive?: true | undefined;
}

/** Part of the type of each action that can lose something. An item cannot hold such an action without a proof. */
export interface Destructive {
  readonly destructive: true;
}

export interface Harmless {
  readonly destructive?: undefined;
}

/** The `uid` is a precondition: a namesake made since the read is left alone. */
export interface ObjectId extends KindRef {
  readonly uid: string;
  /** The `TemporalSync` that its ownership label must name, if that is not ours. */
  readonly formerSync?: string | undefined;
}
