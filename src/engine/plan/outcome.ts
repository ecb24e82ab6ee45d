import { formatTime } from '../../core/duration.js';
import type { Intent } from '../../core/intent.js';
import type { Item } from '../../core/item.js';
import type { KindName } from '../../core/kind.js';
import type { Plan } from '../../core/plan.js';
import type { Report, ReportItem } from '../../core/report.js';
import { REASONS } from '../../kinds/reasons.js';
import { perKind } from '../../kinds/registry.js';
import { levelOf } from './phases.js';

export type Run = Pick<Report, 'phase' | 'connections' | 'actions'> & { readonly now: number };

/** A plan as its readers get it: each item with the weight that it has in this phase, and the outcome of them all. */
export function toReport(
  intent: Intent,
  plan: Pick<Plan, 'subjects' | 'notes'>,
  { phase, now, connections, actions }: Run,
): Report {
  const shown = (items: readonly Item[]) => items.map((item) => toReportItem(item, phase));
  const sections = perKind(({ type }) =>
    plan.subjects.filter((one) => one.type === type).map((one) => ({ ...one.summary, items: shown(one.items) })),
  );
  const notes = shown(plan.notes);
  const outcome = outcomeOf([...Object.values(sections).flat(), { items: notes }].flatMap(({ items }) => items));
  const { name, namespace, dryRun } = intent;
  return {
    format: 1,
    name,
    namespace,
    phase,
    dryRun,
    time: formatTime(now),
    outcome,
    connections,
    ...(sections as unknown as Pick<Report, KindName>),
    notes,
    actions,
  };
}

function toReportItem(item: Item, phase: Report['phase']): ReportItem {
  const { reason, message, buildId, status, until, action } = item;
  const { verdict } = REASONS[reason];
  const when = until === undefined ? undefined : formatTime(until);
  return { reason, verdict, level: levelOf(item, phase), message, buildId, status, until: when, action: action?.type };
}

function outcomeOf(items: readonly ReportItem[]): Report['outcome'] {
  if (items.some(({ level }) => level === 'error')) return 'failed';
  if (items.some(({ action }) => action !== undefined)) return 'pending';
  return items.some(({ verdict }) => verdict === 'wait' || verdict === 'fail') ? 'waiting' : 'done';
}
