import type { Observed } from '../../core/facts.js';
import type { Intent, Ledger, Plan } from '../../kinds/index.js';
import { KINDS } from '../../kinds/registry.js';
import { openContext, planKey, planKind } from './by-row.js';
import type { PlanOptions } from './inputs.js';

/**
 * Decides what to do. It is pure: a fact that it lacks is listed in `reads` but missing from `observed`, and the caller
 * fetches it and plans again. Unless `options` say otherwise there is no cluster, and removals are acted on.
 */
export function plan(intent: Intent, observed: Observed, ledger: Ledger, now: number, options: PlanOptions = {}): Plan {
  const { only } = options;
  const { context, reads } = openContext({ intent, observed, ledger, now, options });
  const subjects = KINDS.flatMap((kind) => {
    if (only !== undefined && !KINDS.some(({ name }) => name === only)) return planKey(context, kind, only) ?? [];
    return (only ?? kind.name) === kind.name ? planKind(context, kind) : [];
  });
  const notes = only === undefined ? KINDS.flatMap((kind) => kind.discover?.(context).notes ?? []) : [];
  return { subjects, notes, reads: reads() };
}
