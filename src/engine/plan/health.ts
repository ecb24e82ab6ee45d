import { HEALTH, type HealthStatus } from '../../core/reason.js';
import type { Item, KindName, Report } from '../../kinds/index.js';
import { concernOf, REASONS } from '../../kinds/reasons.js';
import { reportedRows } from '../../kinds/registry.js';
import { type Health, partOf } from '../../kinds/report.js';

/** What one item makes of the package's health. Cleanup only warns, unless nothing at all could be read of a row. */
export function itemHealth(item: Item, dryRun: boolean): HealthStatus {
  const { verdict, unread, health } = REASONS[item.reason];
  const stated = item.health ?? health;
  if (stated) return stated;
  const concern = concernOf(item);
  if (verdict === 'fail')
    return concern !== 'cleanup' || (unread && partOf(item) === undefined) ? 'Degraded' : 'Healthy';
  if (verdict === 'keep' || concern === 'cleanup' || concern === 'removal') return 'Healthy';
  return dryRun ? 'Suspended' : 'Progressing';
}

/** The worst health among a report's items, with the message of the first that gives it. */
export function healthOf(report: Pick<Report, KindName | 'notes' | 'dryRun' | 'name'>): Health {
  const rows = [...reportedRows(report), { name: report.name, row: { items: report.notes } }];
  for (const status of HEALTH.toReversed()) {
    const [first, ...others] = rows.flatMap(({ name, row }) => {
      const item = row.items.find(({ health }) => health === status);
      return item ? `${name}: ${item.message}` : [];
    });
    if (first === undefined) continue;
    const lead = report.dryRun && status === 'Suspended' ? 'dryRun is on. ' : '';
    return { status, message: `${lead}${first}${others.length > 0 ? ` (And ${others.length} more.)` : ''}` };
  }
  return { status: 'Healthy', message: 'Temporal is as Git says.' };
}
