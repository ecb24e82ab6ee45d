// Whether the candidate takes far longer over its work than Current does. Work that hangs is only the slowest case.
import { formatDuration, MINUTE, SECOND } from '../../../core/duration.js';
import { bySide, SIDES, type Side } from './signal.js';
import { errorOf, evidenceOf, isBeyondChance, rateOf, type Share } from './statistics.js';

/** One run, or one activity. */
export interface Span {
  readonly workflowId: string;
  readonly from: number;
  /** Unset while it is not done. */
  readonly to?: number | undefined;
  /** When a worker last took a task of it, if later than `from`. It is in the future while a task waits for the build's workers. */
  readonly takenAt?: number | undefined;
}

/** Work of one kind, such as the runs of one workflow type. */
export type Spans = Record<Side, readonly Span[]>;

export interface Limits {
  readonly maxSlowdown: number;
  /** The share of the candidate's work that may be late in any case. */
  readonly margin: number;
}

export interface Slowness {
  /** Without it, the lateness may still be chance, a cold start or one lost worker. */
  readonly isSure: boolean;
  /** Such as "0 of 22 were done within 1s250ms, while 21 of Current’s 22 were within 250ms". */
  readonly words: string;
  readonly late: readonly Pick<Span, 'workflowId'>[];
}

/** A span, with the time that Current usually takes over its kind, and the time that the candidate may take. */
interface Timed extends Pick<Span, 'workflowId' | 'from'> {
  readonly takenAt: number;
  readonly isDone: boolean;
  /** So far, if it is not done. */
  readonly took: number;
  readonly usual: number;
  readonly allowed: number;
}

/** The candidate is held to Current's time at each of these quantiles, so that a part that hangs shows too. */
const QUANTILES = [0.25, 0.5, 0.75, 0.9, 1];
/** Among several kinds, the high quantiles of those with few runs would add up to a false alarm. */
const POOLED = { quantiles: [0.25, 0.5, 0.75], leastDone: 3 };
const LEAST_DIFFERENCE = SECOND;
const COLD_START = 30 * SECOND;
/** How long one mishap, such as a pod's eviction, may go on delaying new work once a worker is back. */
const MISHAP = 10 * SECOND;
/** How long work may wait for a worker. A ramp to dead workers is cleared before then, and is tried again. */
const QUEUED = 4 * MINUTE;
/** The evidence that one look in two hundred has by chance. */
const SUSPECT = 6.63;
/** A mishap that made this many spans late is forgiven only once as many others have been judged. */
const SEVERAL = 5;

/** Undefined if nothing counts against the candidate. */
export function slownessOf(spans: Spans, now: number, limits: Limits): Slowness | undefined {
  return atQuantiles([spans], QUANTILES, now, limits);
}

/** The same for several kinds of work together, each by its own times. Each alone may have too few runs to tell. */
export function pooledSlownessOf(kinds: readonly Spans[], now: number, limits: Limits): Slowness | undefined {
  const known = kinds.filter(({ current }) => timesOf(current).length >= POOLED.leastDone);
  return known.length > 1 ? atQuantiles(known, POOLED.quantiles, now, limits) : undefined;
}

/** How long those that are done took. */
export function timesOf(spans: readonly Span[]): number[] {
  return spans.filter(({ to }) => to !== undefined).map(({ from, to = from }) => to - from);
}

function atQuantiles(kinds: readonly Spans[], quantiles: readonly number[], now: number, limits: Limits) {
  const sorted = kinds.map((spans) => ({ spans, times: timesOf(spans.current).sort((a, b) => a - b) }));
  const found = quantiles.flatMap((quantile) => {
    const timed = bySide((): Timed[] => []);
    for (const { spans, times } of sorted) {
      const usual = times[Math.ceil(quantile * times.length) - 1];
      if (usual === undefined) continue;
      const allowed = Math.max(usual * limits.maxSlowdown, usual + LEAST_DIFFERENCE);
      for (const side of SIDES)
        for (const { workflowId, from, to, takenAt = from } of spans[side])
          timed[side].push({
            workflowId,
            from,
            takenAt,
            isDone: to !== undefined,
            took: (to ?? now) - from,
            usual,
            allowed,
          });
    }
    return compare(timed, now, limits.margin) ?? [];
  });
  return found.find(({ isSure }) => isSure) ?? found[0];
}

const isLate = ({ took, allowed }: Timed) => took > allowed;

/** Only work that is old enough to be late counts, or else the quick would be counted sooner than the slow. */
function lateShare(spans: readonly Timed[], now: number, time: 'usual' | 'allowed' = 'allowed'): Share {
  const due = spans.filter((span) => now - span.from > span[time]);
  return { runs: due.length, bad: due.filter((span) => span.took > span[time]).length };
}

/** Compares what Current gets done in its usual time with what the candidate gets done in the time that it is allowed. */
function compare({ candidate, current }: Record<Side, Timed[]>, now: number, margin: number): Slowness | undefined {
  // `control` is of the same moments and the same time, so a dependency that slows both builds shows in it too.
  const [all, control] = [lateShare(candidate, now), lateShare(current, now)];
  const expected = lateShare(current, now, 'usual');
  const excess = (ours: Share) => rateOf(ours) - Math.max(rateOf(expected), margin);
  const isSuspect = (ours: Share) => excess(ours) > 0 && evidenceOf(ours, control) > SUSPECT;
  if (!isSuspect(all)) return undefined;

  const kept = new Set(withoutMishaps(candidate, now));
  const judged = lateShare([...kept], now);
  const isClear = excess(judged) > errorOf(judged, expected);
  const late = candidate.filter(isLate);
  const excused = late.filter((span) => !kept.has(span)).map(({ from }) => from);
  const overAt = Math.max(Math.min(...excused) + MISHAP, ...excused);
  const isOver = candidate.some((span) => span.isDone && !isLate(span) && span.from > overAt);
  const isForgiven = excused.length < SEVERAL || (isOver && judged.runs >= SEVERAL && !isClear);
  if (isForgiven && !isSuspect(judged)) return undefined;
  const within = (time: 'usual' | 'allowed') =>
    new Set(candidate.map((span) => span[time])).size > 1 ? `the ${time} time` : formatDuration(late[0]?.[time] ?? 0);
  return {
    isSure: isBeyondChance(all, control) && isBeyondChance(judged, control) && isClear,
    words: `${all.runs - all.bad} of ${all.runs} were done within ${within('allowed')}, while ${expected.runs - expected.bad} of Current’s ${expected.runs} were within ${within('usual')}`,
    late,
  };
}

/** Leaves out the work that a cold start, and one lost worker, may have held up. */
function withoutMishaps(spans: readonly Timed[], now: number): Timed[] {
  const warmAt = Math.min(...spans.map(({ from }) => from)) + COLD_START;
  // Work that is still not done after the cold start was not held up by it, unless other work was.
  const wasCold = spans.some((span) => span.from < warmAt && span.isDone && isLate(span));
  const isCold = ({ from, usual }: Timed) => from < warmAt && (wasCold || now < warmAt + usual);
  const isQueued = ({ from, isDone, takenAt, allowed }: Timed) =>
    !isDone && takenAt - from > allowed && now - from < QUEUED;
  const rest = spans.filter((span) => !isCold(span) && !isQueued(span));
  if (!spans.some(({ isDone }) => isDone)) return rest;
  // What a mishap delays was all under way at about one moment. So was what it loses, which may stay stuck for long.
  return [true, false].flatMap((isDone) => withoutWorstMoment(rest.filter((span) => span.isDone === isDone)));
}

function withoutWorstMoment(spans: readonly Timed[]): Timed[] {
  const endOf = ({ from, isDone, took, usual }: Timed) => from + (isDone ? took : usual);
  const isDuring = (moment: number, span: Timed) => span.from <= moment + MISHAP && endOf(span) >= moment;
  const late = spans.filter(isLate);
  const moments = late.map(endOf);
  const sizes = moments.map((moment) => late.filter((span) => isDuring(moment, span)).length);
  const worst = moments[sizes.indexOf(Math.max(...sizes))];
  return spans.filter((span) => worst === undefined || !isDuring(worst, span));
}
