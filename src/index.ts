// The library: the planner, and what it takes and gives. It reads and writes nothing.
import { type Plan, withoutProofs } from './core/plan.js';
import { plan as planWithProofs } from './engine/plan/index.js';

export type { Action } from './core/action.js';
export { type Fact, type FactOf, type Observed, type Read, readKey } from './core/facts.js';
export type { Intent } from './core/intent.js';
export type { Item, ReasonCode } from './core/item.js';
export type { Ledger, LedgerEdit } from './core/ledger.js';
export type { Plan, SubjectPlan } from './core/plan.js';
export { InputError, type Problem } from './core/problem.js';
export type { Report } from './core/report.js';
export type { PlanOptions } from './engine/plan/inputs.js';
export { REASONS } from './kinds/reasons.js';
export type { Worker } from './kinds/worker/types.js';
export { decodeIntent } from './stored/intent.js';
export { decodeLedger, EMPTY_LEDGER } from './stored/ledger.js';

/** Decides what to do. The plan is plain data: its proofs have been checked, and are left out. */
export function plan(...given: Parameters<typeof planWithProofs>): Plan {
  const result = planWithProofs(...given);
  return { ...result, subjects: result.subjects.map(withoutProofs) };
}
