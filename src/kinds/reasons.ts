import { PASS_REASONS } from '../core/pass-reasons.js';
import type { Concern, Reason } from '../core/reason.js';
import type { Item, ReasonCode } from './index.js';
import { KINDS } from './registry.js';

/** The codes are public: one is never renamed, or reused for something else. Decisions go by a reason's fields, never its code. */
export const REASONS: Readonly<Record<ReasonCode, Reason>> = Object.assign(
  {},
  ...KINDS.map(({ reasons }) => reasons),
  PASS_REASONS,
);

export function concernOf(item: Item): Concern {
  return item.concern ?? REASONS[item.reason].concern;
}
