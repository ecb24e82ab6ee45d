// The library: the planner, and what it takes and gives. It reads and writes nothing.

import type { LedgerEditOf } from './core/ledger.js';
import { type SubjectPlanOf, withoutProofs } from './core/plan.js';
import { plan as planWithProofs } from './engine/plan/index.js';
import type { AllTypes, Plan as AnyPlan, EachKind, Item } from './kinds/index.js';

export { type Fact, type Observed, readKey } from './core/facts.js';
export { InputError, type Problem } from './core/problem.js';
export type { PlanOptions } from './engine/plan/inputs.js';
export type { Action, FactOf, Intent, Item, Ledger, Read, ReasonCode, Report } from './kinds/index.js';
export { REASONS } from './kinds/reasons.js';
export type { Worker } from './kinds/worker/types.js';
export { decodeIntent } from './stored/intent.js';
export { decodeLedger, EMPTY_LEDGER } from './stored/ledger.js';

/** A program tells these apart by `table` and by `type`. */
export type LedgerEdit = { [T in EachKind as T['name']]: LedgerEditOf<T> }[EachKind['name']];
export type SubjectPlan = { [T in EachKind as T['name']]: PlanFor<T> }[EachKind['name']];

interface PlanFor<T extends EachKind> extends Omit<SubjectPlanOf<AllTypes>, 'items' | 'edits'> {
  readonly type: T['type'];
  readonly summary: T['summary'];
  readonly items: readonly Item[];
  readonly edits: readonly LedgerEdit[];
}

export interface Plan extends Omit<AnyPlan, 'subjects'> {
  readonly subjects: readonly SubjectPlan[];
  readonly notes: readonly Item[];
}

/** Decides what to do. The plan is plain data: its proofs have been checked, and are left out. */
export function plan(...given: Parameters<typeof planWithProofs>): Plan {
  const result = planWithProofs(...given);
  return { ...result, subjects: result.subjects.map(withoutProofs) as SubjectPlan[] };
}
