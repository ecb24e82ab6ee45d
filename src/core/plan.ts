import type { ReadOf } from './facts.js';
import type { ItemOf } from './item.js';
import type { KindTypes } from './kind-types.js';
import type { LedgerEditOf } from './ledger.js';

export type Phase = 'prepare' | 'sync' | 'sweep' | 'teardown';

/** The decisions about one row. Its actions run one at a time, first item first. */
export interface SubjectPlanOf<T extends KindTypes> {
  readonly type: T['type'];
  /** Its ledger key. */
  readonly id: string;
  readonly items: readonly ItemOf<T>[];
  /** Stored before any of its actions runs. */
  readonly edits: readonly LedgerEditOf<T>[];
  /** What the commit adds may not fit under a cap, so `prepare` cleans up too. */
  readonly needsRoom?: boolean;
  readonly summary: T['summary'];
}

/** The write that a plan makes next. */
export interface NextStepOf<T extends KindTypes> {
  readonly subject: SubjectPlanOf<T>;
  readonly item: ItemOf<T>;
  readonly action: T['action'];
}

export interface PlanOf<T extends KindTypes> {
  readonly subjects: readonly SubjectPlanOf<T>[];
  /** Items about the package as a whole. */
  readonly notes: readonly ItemOf<T>[];
  /** Every read that the plan looked at. It is provisional, and never run, while any of them is unread. */
  readonly reads: readonly ReadOf<T>[];
}

/** The plan as plain data. A proof holds functions. */
export function withoutProofs<T extends KindTypes>(subject: SubjectPlanOf<T>): SubjectPlanOf<T> {
  const plain = <P extends { readonly proof?: unknown }>({ proof: _, ...rest }: P) => rest as P;
  return { ...subject, items: subject.items.map(plain), edits: subject.edits.map(plain) };
}
