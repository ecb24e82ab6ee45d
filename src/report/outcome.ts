import { count } from '../core/words.js';
import type { Report } from '../kinds/index.js';
import { reportedRows } from '../kinds/registry.js';
import { itemsOf } from './rows.js';
import { causeOf } from './wording.js';

const LEAD = { failed: 'Failed', pending: 'Changes pending', waiting: 'Waiting', done: 'Up to date' } as const;

/** The whole report in one line, such as `Changes pending: 2 to delete, 1 waiting, 3 kept.` It holds no user's text. */
export function describeOutcome(report: Report): string {
  const items = itemsOf(report);
  const having = (verdict: string) => items.filter((item) => item.verdict === verdict).length;
  const distinct = (level: string) =>
    new Set(items.flatMap((item) => (item.level === level ? causeOf(item.message) : []))).size;
  const made = report.actions.filter(({ error }) => error === undefined).length;
  const kept = reportedRows(report)
    .map(({ row }) => new Set(row.items.flatMap((item) => (item.verdict === 'keep' ? (item.buildId ?? []) : []))))
    .reduce((sum, builds) => sum + builds.size, 0);
  const tally = [
    count(distinct('error'), 'error'),
    `${count(made, 'write')} made`,
    `${having('delete')} to delete`,
    `${having('change')} to change`,
    `${having('wait')} waiting`,
    `${count(kept, 'version')} kept`,
    count(distinct('warning'), 'warning'),
  ].filter((part) => !part.startsWith('0 '));
  const lead = report.outcome === 'done' && made > 0 ? 'Done' : LEAD[report.outcome];
  return tally.length > 0 ? `${lead}: ${tally.join(', ')}.` : `${lead}.`;
}
