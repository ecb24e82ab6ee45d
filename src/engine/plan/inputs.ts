import type { Observed } from '../../core/facts.js';
import type { Circumstances, Intent, Ledger } from '../../kinds/index.js';

export interface PlanOptions extends Partial<Circumstances> {
  /** Plans one row, by its id, or all the rows of one kind, by its name. */
  readonly only?: string | undefined;
}

/** All that the planner goes by. */
export interface Inputs {
  readonly intent: Intent;
  readonly observed: Observed;
  readonly ledger: Ledger;
  readonly now: number;
  readonly options: PlanOptions;
  readonly writing?: boolean;
}
