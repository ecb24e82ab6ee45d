import type { Action } from './action.js';
import type { Read } from './facts.js';
import type { Item } from './item.js';
import type { KindName, KindTypes, SummaryOf } from './kind.js';
import type { LedgerEdit } from './ledger.js';

export type Phase = 'prepare' | 'sync' | 'sweep' | 'teardown';

/** The decisions about one row. Its actions run one at a time, first item first. */
export type SubjectPlan<N extends KindName = KindName> = {
  /** Its ledger key. */
  readonly id: string;
  readonly items: readonly Item[];
  /** Stored before any of its actions runs. */
  readonly edits: readonly LedgerEdit[];
  /** What the commit adds may not fit under a cap, so `prepare` cleans up too. */
  readonly nearCap?: boolean;
} & { [K in N]: { readonly type: KindTypes[K]['type']; readonly summary: SummaryOf<K> } }[N];

/** The write that a plan makes next. */
export interface NextStep {
  readonly subject: SubjectPlan;
  readonly item: Item;
  readonly action: Action;
}

export interface Plan {
  readonly subjects: readonly SubjectPlan[];
  /** Items about the package as a whole. */
  readonly notes: readonly Item[];
  /** Every read that the plan looked at. It is provisional, and never run, while any of them is unread. */
  readonly reads: readonly Read[];
}

/** The plan as plain data. A proof holds functions. */
export function withoutProofs(subject: SubjectPlan): SubjectPlan {
  const plain = <T extends { readonly proof?: unknown }>({ proof: _, ...rest }: T) => rest as T;
  return { ...subject, items: subject.items.map(plain), edits: subject.edits.map(plain) };
}
