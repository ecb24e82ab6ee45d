import type { PASS_REASONS } from './pass-reasons.js';
import type { Concern, HealthStatus } from './reason.js';

/** The reasons that an item of any kind can have: the pass's own, and those of a fact or a proof that fails. */
export type CommonReason = keyof typeof PASS_REASONS | 'unreadable' | 'missing' | 'unknown-state';

/** What an item says, apart from any write. */
export interface Finding<Code extends string> {
  readonly reason: Code | CommonReason;
  /** What happens, why, and when that will change. Plain text. */
  readonly message: string;
  /** When the passing of time alone will change the decision. */
  readonly until?: number | undefined;
  /** A pass that waits for it looks again after this long, since more than time can change the decision. */
  readonly recheckAfter?: number | undefined;
  /** Its write starts something that must be watched, so it waits until the watcher is up. */
  readonly needsWatcher?: true | undefined;
  /** Replaces the reason's own. A failed write keeps the concern of what it was meant to do. */
  readonly concern?: Concern | undefined;
  /** Replaces the reason's own. */
  readonly health?: HealthStatus | undefined;
}
