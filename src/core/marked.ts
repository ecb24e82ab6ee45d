import type { ContextOf } from './context.js';
import type { KindTypes } from './kind-types.js';
import type { Home } from './neighbours.js';
import type { Tenure } from './tenure.js';
/** Something on a server that has this package's identity. */
export interface Marked {
  /** Its ledger key. */
  readonly key: string;
  /** Such as `Schedule nightly in shop`. */
  readonly label: string;
  readonly tenure: Tenure;
  /** Its marks say that it is removed when it leaves Git. */
  readonly isToGo: boolean;
  /** Git leaves it to its holder, which must therefore be alive. */
  readonly isFollowed?: boolean;
}

/** How a kind finds what has this package's identity. A `Home` with no connection is one in the Cloud Ops API. */
export interface MarkFinder<T extends KindTypes> {
  homeOf(spec: T['spec']): Home | undefined;
  /** It may leave out whatever is not `isWanted`, by its ledger key, to save reads. */
  markedIn(context: ContextOf<T>, home: Home, isWanted: (key: string) => boolean): Marked[];
  /** Every Temporal namespace on the same server. */
  homesBeside?(context: ContextOf<T>, home: Home): Home[];
}
