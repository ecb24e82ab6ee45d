// The library: the planner, and what it takes and gives. It reads and writes nothing.
export { decodeIntent } from './intent/stored.js';
export type { Action } from './model/action.js';
export { type Fact, type FactOf, type Observed, type Read, readKey } from './model/facts.js';
export type { Intent, Worker } from './model/intent.js';
export { type Item, REASONS, type ReasonCode } from './model/item.js';
export { decodeLedger, EMPTY_LEDGER, type Ledger, type LedgerEdit } from './model/ledger.js';
export type { Plan, SubjectPlan } from './model/plan.js';
export { InputError, type Problem } from './model/problem.js';
export type { Report } from './model/report.js';
export { type PlanOptions, plan } from './plan/index.js';
