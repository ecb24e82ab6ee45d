import type { Harmless } from './action.js';
import type { ReadOf } from './facts.js';
import type { Finding } from './finding.js';
import type { KindTypes } from './kind-types.js';
import type { ProofOf } from './proof.js';

/** One decision of the planner. If its action is destructive, it has a proof. */
export type ItemOf<T extends KindTypes> = HarmlessItem<T> | ProvenItemOf<T>;

interface HarmlessItem<T extends KindTypes> extends Finding<T['reason']> {
  readonly action?: (T['action'] & Harmless) | undefined;
  readonly proof?: undefined;
  readonly removes?: undefined;
}

/** A step that may be destructive. It is no item until it has its proof. */
export interface UnprovenOf<T extends KindTypes> extends Finding<T['reason']> {
  readonly action?: T['action'] | undefined;
  /** The read that finds nothing once the action has succeeded. */
  readonly removes?: ReadOf<T> | undefined;
}

export interface ProvenItemOf<T extends KindTypes> extends UnprovenOf<T> {
  /** The reads that the action rests on. The pass checks them again just before a destructive write. */
  readonly proof: ProofOf<T>;
}
