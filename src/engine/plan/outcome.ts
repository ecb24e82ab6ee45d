import { formatTime } from '../../core/duration.js';
import type { Intent } from '../../core/intent.js';
import { concernOf, type Item, REASONS } from '../../core/item.js';
import type { Plan } from '../../core/plan.js';
import type { Level } from '../../core/reason.js';
import type { Report, ReportItem } from '../../core/report.js';

export type Run = Pick<Report, 'phase' | 'connections' | 'actions'> & { readonly now: number };

/** A plan as its readers get it: each item with the weight that it has in this phase, and the outcome of them all. */
export function toReport(
  intent: Intent,
  plan: Pick<Plan, 'subjects' | 'notes'>,
  { phase, now, connections, actions }: Run,
): Report {
  const shown = (items: readonly Item[]) => items.map((item) => toReportItem(item, phase));
  const workers = plan.subjects.flatMap((one) =>
    one.type === 'worker' ? [{ ...one.summary, items: shown(one.items) }] : [],
  );
  const namespaces = plan.subjects.flatMap((one) =>
    one.type === 'namespace' ? [{ ...one.summary, items: shown(one.items) }] : [],
  );
  const notes = shown(plan.notes);
  const outcome = outcomeOf([...workers, ...namespaces, { items: notes }].flatMap(({ items }) => items));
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
    workers,
    namespaces,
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

/** Cleanup never blocks a deploy, and `prepare` fails only for what must stop the new pods from being applied. */
function levelOf(item: Item, phase: Report['phase']): Level {
  const { verdict, level = verdict === 'fail' ? 'error' : 'info' } = REASONS[item.reason];
  if (level !== 'error') return level;
  if (phase === 'prepare')
    return concernOf(item) === 'setup' && !item.reason.endsWith('unreadable') ? 'error' : 'warning';
  return phase === 'sync' && concernOf(item) === 'cleanup' ? 'warning' : 'error';
}

function outcomeOf(items: readonly ReportItem[]): Report['outcome'] {
  if (items.some(({ level }) => level === 'error')) return 'failed';
  if (items.some(({ action }) => action !== undefined)) return 'pending';
  return items.some(({ verdict }) => verdict === 'wait' || verdict === 'fail') ? 'waiting' : 'done';
}
