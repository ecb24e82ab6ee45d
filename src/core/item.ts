import type { Action } from './action.js';
import type { Read, VersionStatus } from './facts.js';
import type { KindName, KindTypes } from './kind.js';
import type { PASS_REASONS } from './pass-reasons.js';
import type { Proof } from './proof.js';
import type { Concern, HealthStatus } from './reason.js';

export type ReasonCode = KindTypes[KindName]['reason'] | keyof typeof PASS_REASONS;

/** One decision of the planner. */
export interface Item {
  readonly reason: ReasonCode;
  /** What happens, why, and when that will change. Plain text. */
  readonly message: string;
  /** Set when the item is about one version. */
  readonly buildId?: string | undefined;
  /** `Unregistered` is a build with no record. */
  readonly status?: VersionStatus | 'Unregistered' | undefined;
  /** For an old version, where they were counted. */
  readonly pinnedWorkflows?: number | undefined;
  /** When the passing of time alone will change the decision. */
  readonly until?: number | undefined;
  /** A pass that waits for it looks again after this long, since more than time can change the decision. */
  readonly recheckAfter?: number | undefined;
  readonly action?: Action | undefined;
  /** The reads that a destructive action rests on. Without them it is never run. */
  readonly proof?: Proof | undefined;
  /** The read that finds nothing once the action has succeeded. */
  readonly removes?: Read | undefined;
  /** Replaces the reason's own. A failed write keeps the concern of what it was meant to do. */
  readonly concern?: Concern | undefined;
  /** Replaces the reason's own. */
  readonly health?: HealthStatus | undefined;
}
