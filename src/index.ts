// The library: the planner, and what it takes and gives. It reads and writes nothing.
import type { Plan } from './core/plan.js';
import { plan as planWithProofs } from './engine/plan/index.js';

export type { Action } from './core/action.js';
export { type Fact, type FactOf, type Observed, type Read, readKey } from './core/facts.js';
export type { Intent, Worker } from './core/intent.js';
export { type Item, REASONS, type ReasonCode } from './core/item.js';
export { decodeLedger, EMPTY_LEDGER, type Ledger, type LedgerEdit } from './core/ledger.js';
export type { Plan, SubjectPlan } from './core/plan.js';
export { InputError, type Problem } from './core/problem.js';
export type { Report } from './core/report.js';
export type { PlanOptions } from './engine/plan/index.js';
export { decodeIntent } from './stored/intent.js';

/** Decides what to do. The plan is plain data: its proofs have been checked, and are left out because they hold functions. */
export function plan(...given: Parameters<typeof planWithProofs>): Plan {
  const result = planWithProofs(...given);
  const withoutProof = <T extends { readonly proof?: unknown }>({ proof: _, ...rest }: T) => rest as T;
  const subjects = result.subjects.map((subject) => ({
    ...subject,
    items: subject.items.map(withoutProof),
    edits: subject.edits.map(withoutProof),
  }));
  return { ...result, subjects };
}
