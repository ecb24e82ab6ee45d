// The user's own Prometheus queries. docs/analysis-sources.md states this rule in words.
import * as z from 'zod';
import { MINUTE, SECOND } from '../../../../core/duration.js';
import { groupBy } from '../../../../core/groups.js';
import { messageOf } from '../../../../core/problem.js';
import type { MetricCalls, Series } from '../facts.js';
import { type Metric, storedMetrics, weakenedMetric, writtenMetrics } from '../metric-schema.js';
import { longestRange, PLACEHOLDER, withBuildId } from '../promql.js';
import { bySide, type Side, type Source, type StepRef, signal, windowOf } from '../signal.js';

const EVERY = 15 * SECOND;
/** This many readings span a minute, and so more than one scrape at Prometheus's default interval. */
const IN_A_ROW = 5;
/** A breach is still seen after nobody has looked for this long. */
const LOOK_BACK = 15 * MINUTE;

/** One metric's series for each build. `end` is the time of the candidate's last reading, if it has data. */
export interface Readings extends Record<Side, readonly Series[]> {
  readonly metric: Metric;
  readonly since: number;
  readonly end: number;
}

/** Null where no metric may be read. */
const source: Source<'metrics', readonly Readings[] | null, { readonly metrics?: readonly Metric[] | undefined }> = {
  type: 'metrics',
  async gather({ prometheus }, step) {
    if (!prometheus) return null;
    const asked = (step.settings.metrics ?? []).map((metric) => read(prometheus, step, metric));
    const readings = (await Promise.allSettled(asked)).flatMap((one) => (one.status === 'fulfilled' ? one.value : []));
    // One metric that cannot be read holds the step, but must not shield the build from another.
    return readings.some(isBreached) ? readings : Promise.all(asked);
  },
};

async function read(prometheus: NonNullable<MetricCalls['prometheus']>, step: StepRef, metric: Metric) {
  const now = prometheus.now();
  async function seriesOf(side: Side, buildId: string) {
    const { since, until: end = now } = windowOf(step, side);
    const start = end - EVERY * Math.floor(Math.min(LOOK_BACK, Math.max(0, end - since)) / EVERY);
    return prometheus.range({ ...metric, query: withBuildId(metric.query, buildId), start, end, step: EVERY });
  }
  const [candidate, current] = await Promise.all([
    seriesOf('candidate', step.buildId),
    step.current !== undefined && metric.query.includes(PLACEHOLDER) ? seriesOf('current', step.current) : [],
  ]).catch((error: unknown) => {
    throw new Error(`${metric.name}: ${messageOf(error)}`);
  });
  return { metric, since: step.since, end: now, candidate, current };
}

/** How far a value is out of bounds. It is 0 or less within them. */
function excess({ max, min }: Metric, value: number): number {
  return Math.max(max === undefined ? -Infinity : value - max, min === undefined ? -Infinity : min - value);
}

/** Whether some series stayed out of bounds, for a reason that lies in the build. */
function isBreached({ metric, since, candidate, current }: Readings): boolean {
  const ofCurrent = groupBy(current.flat(), ({ at }) => at);
  // Where Current has no share, its readings are all from before, and its last ones stand for every moment since.
  const isBefore = current.flat().every(({ at }) => at <= since);
  const lastOfCurrent = isBefore ? current.flatMap((series) => series.slice(-1)) : [];
  // A rate of work starts from nothing, until the query's range lies within the step.
  const warmAt = since + longestRange(metric.query);
  const counts = ({ at, value }: Series[number]) =>
    excess(metric, value) > 0 &&
    (at >= warmAt || value > (metric.max ?? Infinity)) &&
    // A dependency that fails puts Current about as far out.
    !(ofCurrent.get(at) ?? lastOfCurrent).some((one) => 2 * excess(metric, one.value) >= excess(metric, value));
  return candidate.some((series) =>
    series
      .filter(counts)
      .some(({ at }, index, out) => at - (out[index - IN_A_ROW + 1]?.at ?? at) === (IN_A_ROW - 1) * EVERY),
  );
}

/** The last value of the series that is furthest out, or nearest to a bound. */
function latest(readings: Readings, side: Side): number | undefined {
  const { metric, end } = readings;
  const last = readings[side].flatMap((series) => series.at(-1) ?? []);
  const newest = side === 'candidate' ? end : Math.max(...last.map(({ at }) => at));
  const values = last.filter(({ at }) => at > newest - EVERY).map(({ value }) => value);
  return values.sort((a, b) => excess(metric, b) - excess(metric, a))[0];
}

/** Out of bounds now, or for most of the last minute. So one reading that is good by chance passes nothing. */
function isOut(readings: Readings): boolean {
  const { metric, end, candidate } = readings;
  const isMostlyOut = (series: Series) => {
    const recent = series.filter(({ at }) => at > end - IN_A_ROW * EVERY);
    return 2 * recent.filter(({ value }) => excess(metric, value) > 0).length > recent.length;
  };
  const value = latest(readings, 'candidate');
  return (value !== undefined && excess(metric, value) > 0) || candidate.some(isMostlyOut);
}

function boundsOf({ name, max, min }: Metric): string {
  const bounds = [min !== undefined && `min ${min}`, max !== undefined && `max ${max}`].filter(Boolean);
  return `the metric ${name} was out of bounds (${bounds.join(', ')})`;
}

export const metrics = signal({
  written: { metrics: writtenMetrics },
  stored: { metrics: storedMetrics },
  figures: {
    metrics: z
      .record(z.string(), z.number())
      .describe('The last value of each Prometheus metric that has one, by its name.'),
  },
  isOn: ({ metrics = [] }) => metrics.length > 0,
  source,
  judge(all, { names }) {
    if (!all) return { isUnread: true, doubt: 'its metrics were not read', figures: bySide(() => ({})) };
    const [breached, out] = [all.find(isBreached), all.find(isOut)];
    const empty = all.find((one) => latest(one, 'candidate') === undefined);
    const values = bySide((side) => all.map((one) => [one.metric.name, latest(one, side)] as const));
    const show = (value: number | undefined) => (value === undefined ? 'without data' : Number(value.toPrecision(4)));
    return {
      rejection: breached && `${boundsOf(breached.metric)} for a minute`,
      against: out && boundsOf(out.metric),
      doubt: empty && `the metric ${empty.metric.name} has no data for ${names.candidate}`,
      figures: bySide((side) => ({
        metrics: Object.fromEntries(
          values[side].flatMap(([name, value]) =>
            value !== undefined && Number.isFinite(value) ? [[name, value]] : [],
          ),
        ),
      })),
      words: bySide((side) => values[side].map(([name, value]) => `${name} ${show(value)}`).join(', ')),
    };
  },
  weakened: ({ metrics: before = [] }, { metrics: after = [] }) =>
    before.flatMap((metric) =>
      weakenedMetric(
        metric,
        after.find(({ name }) => name === metric.name),
      ),
    ),
});
