// The library: the planner, and what it takes and gives. It reads and writes nothing.
import type { Plan } from './model/plan.js';
import { plan as planWithProofs } from './plan/index.js';

export { decodeIntent } from './intent/stored.js';
export type { Action } from './model/action.js';
export { type Fact, type FactOf, type Observed, type Read, readKey } from './model/facts.js';
export type { Intent, Worker } from './model/intent.js';
export { type Item, REASONS, type ReasonCode } from './model/item.js';
export { decodeLedger, EMPTY_LEDGER, type Ledger, type LedgerEdit } from './model/ledger.js';
export type { Plan, SubjectPlan } from './model/plan.js';
export { InputError, type Problem } from './model/problem.js';
export type { Report } from './model/report.js';
export type { PlanOptions } from './plan/index.js';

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
