import type { KindName, Report, Reported } from '../../kinds/index.js';
import { REASONS } from '../../kinds/reasons.js';
import { perKind } from '../../kinds/registry.js';
import { partOf } from '../../kinds/report.js';
import { conclusionsOf } from './outcome.js';

/** A report with some of its rows taken from another, where `choose` says so. */
function withRows<R extends Report>(report: R, other: Report, choose: (own: Reported, others: Reported) => boolean): R {
  const sections = perKind((kind) => {
    const others = new Map((other[kind.name] ?? []).map((row) => [kind.report.keyOf(row), row]));
    return (report[kind.name] ?? []).map((own) => {
      const found = others.get(kind.report.keyOf(own));
      return found && choose(own, found) ? found : own;
    });
  }) as unknown as Pick<Report, KindName>;
  const merged = { ...report, ...sections };
  return { ...merged, ...conclusionsOf(merged) };
}

/** The last report, with the rows of a newer plan. */
export function withNewerRows<R extends Report>(last: R, plan: Report): R {
  return withRows(last, plan, () => true);
}

/** Each sweep waits anew for a startup. If the last pass gave up on it, that stands for as long as this one waits. */
export function withLastingTimeouts(report: Report, last: Report): Report {
  return withRows(report, last, (own, earlier) =>
    own.items.some((waiting) =>
      earlier.items.some(
        (item) => partOf(item) === partOf(waiting) && item.reason === REASONS[waiting.reason].timesOutAs,
      ),
    ),
  );
}
