// The figures of each worker's latest rollout, look by look. They are kept beside the report, and outlast it.
import { canonicalJson } from '../core/canonical.js';
import { SECOND } from '../core/duration.js';
import { groupBy } from '../core/groups.js';
import type { Report } from '../kinds/index.js';
import { reportedRows } from '../kinds/registry.js';
import type { Series } from '../kinds/report.js';

export const MOST_POINTS = 120;

type Point = Series['points'][number];
type Look = NonNullable<Report['actions'][number]['analysis']> & { readonly time: string; readonly worker: string };

/** The look that ends a step is only on the record of the write that followed it, since the rows show what came next. */
function looksIn(report: Report): Look[] {
  const ofRows = reportedRows(report).map(({ kind, row }) => ({
    time: report.time,
    ...kind.report.placeOf(row),
    ...kind.report.evidenceOf?.(row),
  }));
  return [...report.actions, ...ofRows].flatMap(({ time, worker, analysis }) =>
    analysis && worker !== undefined ? { ...analysis, time, worker } : [],
  );
}

/** The stored series with a report's looks, the latest last. Those of workers that a whole report lacks are dropped. */
export function withReport(stored: readonly Series[], report: Report & { readonly trimmed?: true }): Series[] {
  const workers = new Set(reportedRows(report).map(({ kind, row }) => kind.report.placeOf(row).worker));
  const mayLackRows = report.trimmed || report.outcome === 'failed';
  const all = new Map(
    stored.filter(({ worker }) => mayLackRows || workers.has(worker)).map((one) => [one.worker, one]),
  );
  for (const look of looksIn(report)) all.set(look.worker, withLook(all.get(look.worker), look));
  return [...all.values()].sort((a, b) => endOf(a) - endOf(b));
}

function endOf({ points }: Series): number {
  return Date.parse(points.at(-1)?.time ?? '');
}

/** A pass reports its earlier writes again with each later look, and two passes may report out of turn. */
function withLook(series: Series | undefined, { worker, buildId, baseline, rampedAt, ...point }: Look): Series {
  // A bake has no ramp, and goes on from the one before it.
  if (series?.buildId !== buildId || (rampedAt ?? series.rampedAt) !== series.rampedAt) {
    const isOld = series && Date.parse(point.time) < endOf(series);
    return isOld ? series : { worker, buildId, baseline, rampedAt, points: [point] };
  }
  // A step ends in the same second as the next begins.
  const isAfter = (other: Point) =>
    (Date.parse(point.time) - Date.parse(other.time) || point.percentage - other.percentage) >= 0;
  const place = series.points.findLastIndex(isAfter) + 1;
  const before = series.points[place - 1];
  if (canonicalJson({ ...before, time: point.time }) === canonicalJson(point)) return series;
  return thinned({ ...series, points: series.points.toSpliced(place, 0, point) }, MOST_POINTS);
}

/**
 * At most `most` points: the first, the last of each step if those are few, and the last in each of some equal spans of
 * time. A span only ever doubles, so thinning again and again leaves the points as even as thinning once.
 */
export function thinned(series: Series, most: number): Series {
  const { points } = series;
  const ends = points.filter(({ percentage }, index) => percentage !== points[index + 1]?.percentage);
  const fixed = new Set([points[0], ...(ends.length < most / 2 ? ends : [])]);
  const start = Date.parse(points[0]?.time ?? '');
  let kept = points;
  for (let span = SECOND; kept.length > most; span *= 2) {
    const spans = groupBy(points, ({ time }) => Math.floor((Date.parse(time) - start) / span));
    const lasts = new Set([...spans.values()].map((some) => some.at(-1)));
    kept = points.filter((point) => fixed.has(point) || lasts.has(point));
  }
  return { ...series, points: kept };
}
