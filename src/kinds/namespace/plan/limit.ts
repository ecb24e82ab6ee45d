import type { Context } from '../../../core/context.js';
import { MINUTE } from '../../../core/duration.js';
import type { SubjectPlan } from '../../../core/plan.js';
import { namespaceReason } from '../reasons.js';

/**
 * Namespaces go "at once" if they are due now, or will fall due together. Busy and unreadable ones count too: a
 * commit that drops a whole folder by mistake must not get even its idle namespaces deleted.
 */
export function limitDeletes(
  context: Context,
  plan: SubjectPlan<'namespaces'>,
  planAll: () => readonly SubjectPlan<'namespaces'>[],
): SubjectPlan<'namespaces'> {
  const { intent, ledger, teardown } = context;
  const { maxDeletes } = intent.namespaceDeletion;
  if (teardown || Object.keys(ledger.namespaces).length + intent.namespaces.length <= maxDeletes) return plan;
  const when = ({ deleteAt = Number.POSITIVE_INFINITY }: SubjectPlan) => Math.max(deleteAt, context.now);
  const together = planAll().filter((other) => Math.abs(when(other) - when(plan)) <= MINUTE);
  // Their clocks start in one write. A pass that died half-way would otherwise let the first fall due alone.
  const starts = together
    .filter(({ id }) => id !== plan.id && ledger.namespaces[id]?.leftAt === undefined)
    .flatMap(({ id, edits }) => edits.filter(({ table, key, entry }) => table === 'namespaces' && key === id && entry));
  const timed = { ...plan, edits: [...plan.edits, ...starts] };
  if (together.length <= maxDeletes) return timed;
  const names = together.map(({ summary }) => summary.name).join(', ');
  const message = `More namespaces are to be deleted at once (${names}) than maxDeletes (${maxDeletes}) allows, so none is.`;
  const others = plan.items.filter((item) => namespaceReason(item)?.verdict !== 'delete');
  return { ...timed, items: [{ reason: 'namespace-too-many', message }, ...others] };
}
