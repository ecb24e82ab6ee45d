import { PASS_REASONS } from '../core/pass-reasons.js';
import type { Concern } from '../core/reason.js';
import type { AnyReason, Item, ReasonCode } from './index.js';
import { KINDS } from './registry.js';

/** The codes are public: one is never renamed, or reused for something else. What several reasons share is a field. */
export const REASONS: Readonly<Record<ReasonCode, AnyReason>> = Object.assign(
  {},
  PASS_REASONS,
  ...KINDS.map(({ reasons }) => reasons),
);

export function concernOf(item: Item): Concern {
  return item.concern ?? REASONS[item.reason].concern;
}
