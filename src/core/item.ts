import { NAMESPACE_REASONS } from '../kinds/namespace/reasons.js';
import { WORKER_REASONS } from '../kinds/worker/reasons.js';
import type { Action } from './action.js';
import type { Read, VersionStatus } from './facts.js';
import type { Proof } from './proof.js';
import type { Concern, Reason } from './reason.js';

const PASS_REASONS = {
  'not-seen': {
    verdict: 'keep',
    concern: 'setup',
    meaning: 'The plan had no ledger or no cluster, and says what it could not see.',
  },
  superseded: {
    verdict: 'wait',
    concern: 'setup',
    meaning: 'The intent changed during the pass, which stopped. The next pass follows the new one.',
  },
  interrupted: {
    verdict: 'fail',
    concern: 'setup',
    meaning: 'The pass was stopped, or lost its Lease or its ledger. The next pass carries on.',
  },
  'out-of-time': {
    verdict: 'fail',
    concern: 'setup',
    meaning: 'A hook reached `hookTimeout` with a write still to make.',
    todo: 'Sync again, which carries on from there, or raise `hookTimeout`.',
  },
  'clock-skew': {
    verdict: 'keep',
    level: 'warning',
    concern: 'setup',
    meaning: 'Two clocks disagree. Each interval is measured on one clock, so none is cut short.',
    todo: 'Set the clock that is wrong.',
  },
  'write-failed': {
    verdict: 'fail',
    concern: 'setup',
    meaning: 'A write failed or was refused. The message has the server’s words.',
    todo: 'Mend what the server names. Every pass tries again.',
  },
  'teardown-unfinished': {
    verdict: 'fail',
    concern: 'setup',
    meaning: 'Something was still left at `hookTimeout`.',
    todo: 'See the other items. The teardown can be run again.',
  },
} satisfies Record<string, Reason>;

export type ReasonCode = keyof typeof WORKER_REASONS | keyof typeof NAMESPACE_REASONS | keyof typeof PASS_REASONS;

/** The codes are public: one is never renamed, or reused for something else. */
export const REASONS: Readonly<Record<ReasonCode, Reason>> = {
  ...WORKER_REASONS,
  ...NAMESPACE_REASONS,
  ...PASS_REASONS,
};

/** One decision of the planner. */
export interface Item {
  readonly reason: ReasonCode;
  /** What happens, why, and when that will change. Plain text. */
  readonly message: string;
  /** Set when the item is about one version. */
  readonly buildId?: string | undefined;
  /** `Unregistered` is a build with no record. */
  readonly status?: VersionStatus | 'Unregistered' | undefined;
  /** When the passing of time alone will change the decision. */
  readonly until?: number | undefined;
  readonly action?: Action | undefined;
  /** The reads that a destructive action rests on. Without them it is never run. */
  readonly proof?: Proof | undefined;
  /** The read that finds nothing once the action has succeeded. */
  readonly removes?: Read | undefined;
  /** Replaces the reason's own. A failed write keeps the concern of what it was meant to do. */
  readonly concern?: Concern | undefined;
}

export function concernOf(item: Item): Concern {
  return item.concern ?? REASONS[item.reason].concern;
}
