import type { Observed } from '../../core/facts.js';
import type { Intent, Ledger, Plan } from '../../kinds/index.js';
import { KINDS } from '../../kinds/registry.js';
import { openContext } from './by-row.js';
import type { PlanOptions } from './inputs.js';
import { findRow, rowsOf } from './rows.js';

/**
 * Decides what to do. It is pure: a fact that it lacks is listed in `reads` but missing from `observed`, and the caller
 * fetches it and plans again. Unless `options` say otherwise there is no cluster, and removals are acted on.
 */
export function plan(intent: Intent, observed: Observed, ledger: Ledger, now: number, options: PlanOptions = {}): Plan {
  const { only } = options;
  const { context, reads } = openContext({ intent, observed, ledger, now, options });
  const kinds = KINDS.filter(({ name }) => name === (only ?? name));
  const found = rowsOf(context, kinds);
  const rows =
    only === undefined || kinds.length > 0 ? found.rows : KINDS.flatMap((kind) => findRow(context, kind, only) ?? []);
  const subjects = rows.flatMap((row) => row.kind.plan(context, row) ?? []);
  return { subjects, notes: only === undefined ? found.notes : [], reads: reads() };
}
