import { SECOND } from '../../core/duration.js';
import type { Effect, Kind, Package, Report, Reported, ReportItem } from '../../kinds/index.js';
import { REASONS } from '../../kinds/reasons.js';
import { CREATION_ORDER } from '../../kinds/registry.js';
import type { RowName } from './lines.js';
import type { Effect as NamedEffect } from './schema.js';

/** One side of the comparison. */
interface Planned {
  readonly pkg: Package;
  readonly report: Report;
}

/** What HEAD's plan does, each marked as caused by the change or as due at BASE too. */
export function effectsOf(head: Planned, base: Planned | undefined): NamedEffect[] {
  // Under a dry run nothing is ever due, so the commit that ends it causes everything.
  const before = base?.pkg.intent.dryRun && !head.pkg.intent.dryRun ? undefined : base;
  // A wait that starts "now" ends later in the later plan.
  const slack = before ? Math.abs(Date.parse(head.report.time) - Date.parse(before.report.time)) + 2 * SECOND : 0;
  const compare = (items: readonly ReportItem[], earlier: readonly ReportItem[] = []) =>
    items.flatMap((item) => itemEffect(item, earlier, slack));

  const sides = { head: head.pkg.intent, base: base?.pkg.intent, headPackage: head.pkg, basePackage: base?.pkg };
  const ofRows = CREATION_ORDER.flatMap((kind) => {
    const { name, report } = kind;
    const earlierRows = new Map(before?.report[name].map((row) => [report.keyOf(row), row]));
    return head.report[name].flatMap((row) => {
      const earlier = earlierRows.get(report.keyOf(row));
      const ofItems = compare(row.items, earlier?.items);
      const effects = kind.diff?.effects?.({ row, earlier, ...sides }, ofItems) ?? ofItems;
      return effects.map((effect): NamedEffect => ({ ...nameOfRow(kind, row), ...effect }));
    });
  });
  const notes = head.report.notes.filter(({ reason }) => !REASONS[reason].aboutInputs);
  const ofPackage = compare(notes, before?.report.notes).map(
    (effect): NamedEffect => ({ subject: 'package', name: head.report.name, ...effect }),
  );
  return [...ofRows, ...ofPackage];
}

export function nameOfRow({ type, report }: Kind, row: Reported): RowName {
  return {
    subject: type,
    name: report.nameOf(row),
    server: row.server,
    temporalNamespace: report.placeOf(row).temporalNamespace,
    temporalName: report.describe(row).temporalName,
  };
}

function isIrreversible({ reason, verdict }: ReportItem): boolean {
  return REASONS[reason].irreversible ?? verdict === 'delete';
}

function itemEffect(item: ReportItem, earlier: readonly ReportItem[], slack: number): Effect[] {
  const siblings = earlier.filter(({ buildId }) => buildId === item.buildId);
  const isDue = siblings.some(
    ({ reason, until }) =>
      reason === item.reason &&
      (until === item.until || Math.abs(Date.parse(until ?? '') - Date.parse(item.until ?? '')) <= slack),
  );
  // What is kept is news only if it was going to be deleted, or if it stays behind after leaving Git.
  const isSpared = siblings.some(isIrreversible) || REASONS[item.reason].leftBehind;
  if (item.verdict === 'keep' && item.level === 'info' && (isDue || !isSpared)) return [];
  return [{ cause: isDue ? 'due' : 'change', irreversible: isIrreversible(item), ...item }];
}
