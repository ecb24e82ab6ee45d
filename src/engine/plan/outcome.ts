import { formatTime } from '../../core/duration.js';
import type { Intent, Item, KindName, Plan, Report, ReportItem } from '../../kinds/index.js';
import { REASONS } from '../../kinds/reasons.js';
import { perKind, reportedRows } from '../../kinds/registry.js';
import { detailsOf } from '../../kinds/report.js';
import { healthOf, itemHealth } from './health.js';
import { levelOf } from './phases.js';

export type Run = Pick<Report, 'phase' | 'connections' | 'actions'> & { readonly now: number };

/** A plan as its readers get it: each item with the weight that it has in this phase, and the outcome of them all. */
export function toReport(
  intent: Pick<Intent, 'name' | 'namespace' | 'dryRun'>,
  plan: Pick<Plan, 'subjects' | 'notes'>,
  { phase, now, connections, actions }: Run,
): Report {
  const { name, namespace, dryRun } = intent;
  const shown = (items: readonly Item[]) => items.map((item) => toReportItem(item, phase, dryRun));
  const sections = perKind(({ type }) =>
    plan.subjects.filter((one) => one.type === type).map((one) => ({ ...one.summary, items: shown(one.items) })),
  ) as unknown as Pick<Report, KindName>;
  const head = { format: 1, name, namespace, phase, dryRun, time: formatTime(now) } as const;
  const body = { connections, ...sections, notes: shown(plan.notes), actions };
  return { ...head, ...conclusionsOf({ ...head, ...body }), ...body };
}

/** What a report's items add up to. */
export function conclusionsOf(report: Omit<Report, 'outcome' | 'health'>): Pick<Report, 'outcome' | 'health'> {
  const items = [...reportedRows(report).flatMap(({ row }) => row.items), ...report.notes];
  return { outcome: outcomeOf(items), health: healthOf(report) };
}

function toReportItem(item: Item, phase: Report['phase'], dryRun: boolean): ReportItem {
  const { reason, message, until, action } = item;
  const health = itemHealth(item, dryRun);
  return {
    reason,
    verdict: REASONS[reason].verdict,
    level: levelOf(item, phase),
    message,
    ...detailsOf(item),
    until: until === undefined ? undefined : formatTime(until),
    action: action?.type,
    health: health === 'Healthy' ? undefined : health,
  };
}

function outcomeOf(items: readonly ReportItem[]): Report['outcome'] {
  if (items.some(({ level }) => level === 'error')) return 'failed';
  if (items.some(({ action }) => action !== undefined)) return 'pending';
  return items.some(({ verdict }) => verdict === 'wait' || verdict === 'fail') ? 'waiting' : 'done';
}
