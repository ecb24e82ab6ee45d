// Whether the candidate takes far longer than Current over one kind of work. Work that hangs is only the slowest case.
import { formatDuration, MINUTE, SECOND } from '../../../core/duration.js';
import type { Side } from './signal.js';
import { errorOf, evidenceOf, isBeyondChance, rateOf, type Share } from './statistics.js';

/** One run, or one activity. */
export interface Span {
  readonly workflowId: string;
  readonly from: number;
  /** Unset while it is not done. */
  readonly to?: number | undefined;
  /** No worker has taken its task. It is `unclaimed` if none has ever taken a task of its run. */
  readonly waits?: 'queued' | 'unclaimed' | undefined;
}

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
  readonly late: readonly Span[];
}

/** The candidate is held to Current's time at each of these quantiles, so that a part that hangs shows too. */
const QUANTILES = [0.25, 0.5, 0.75, 0.9, 1];
const LEAST_DIFFERENCE = SECOND;
const COLD_START = 30 * SECOND;
/** How long one mishap may delay work, such as a pod's eviction, apart from the time that work was queued. */
const MISHAP = 20 * SECOND;
/** How long work may wait for a worker. A ramp to dead workers is cleared before then, and is tried again. */
const QUEUED = 4 * MINUTE;
/** The evidence that one look in forty has by chance. */
const SUSPECT = 3.84;
/** How many runs must have been judged, beside a mishap, for it to be forgiven. */
const RECOVERED = 5;

/** Undefined if nothing counts against the candidate. */
export function slownessOf(spans: Record<Side, readonly Span[]>, now: number, limits: Limits): Slowness | undefined {
  const times = spans.current.flatMap(({ from, to }) => (to === undefined ? [] : to - from)).sort((a, b) => a - b);
  const usual = new Set(QUANTILES.flatMap((share) => times[Math.ceil(share * times.length) - 1] ?? []));
  const found = [...usual].flatMap((time) => against(time, spans, now, limits) ?? []);
  return found.find(({ isSure }) => isSure) ?? found[0];
}

/** Compares what Current gets done in the time `usual` with what the candidate gets done in `maxSlowdown` times that. */
function against(usual: number, spans: Record<Side, readonly Span[]>, now: number, limits: Limits) {
  const allowed = Math.max(usual * limits.maxSlowdown, usual + LEAST_DIFFERENCE);
  const isLate = ({ from, to = now }: Span, time = allowed) => to - from > time;
  /** Only work that is old enough to be late counts, or else the quick would be counted sooner than the slow. */
  function lateShare(among: readonly Span[], time: number): Share {
    let [runs, bad] = [0, 0];
    for (const span of among) {
      if (now - span.from <= time) continue;
      runs++;
      if (isLate(span, time)) bad++;
    }
    return { runs, bad };
  }

  const all = lateShare(spans.candidate, allowed);
  if (rateOf(all) <= limits.margin) return undefined;
  // `control` is of the same moments, so a dependency that slows both builds shows in it too.
  const [expected, control] = [lateShare(spans.current, usual), lateShare(spans.current, allowed)];
  const excess = (ours: Share) => rateOf(ours) - Math.max(rateOf(expected), limits.margin);
  if (excess(all) <= 0 || evidenceOf(all, control) <= SUSPECT) return undefined;

  const late = spans.candidate.filter((span) => isLate(span));
  const judged = lateShare(withoutMishaps(spans.candidate, late, usual, now), allowed);
  const isSure =
    [all, judged].every((ours) => isBeyondChance(ours, control)) && excess(judged) > errorOf(judged, expected);
  const lateSince = Math.min(...late.map(({ from }) => from));
  const hasRecovered = spans.candidate.some(
    (span) => span.to !== undefined && !isLate(span) && span.from > lateSince + MISHAP,
  );
  if (hasRecovered && judged.runs >= RECOVERED && excess(judged) <= 0) return undefined;
  const words = `${all.runs - all.bad} of ${all.runs} were done within ${formatDuration(allowed)}, while ${expected.runs - expected.bad} of Current’s ${expected.runs} were within ${formatDuration(usual)}`;
  return { isSure, words, late };
}

/** Leaves out the work that a cold start, and one lost worker, may have held up. */
function withoutMishaps(spans: readonly Span[], late: readonly Span[], usual: number, now: number): Span[] {
  const warmAt = Math.min(...spans.map(({ from }) => from)) + COLD_START;
  const hasWorked = spans.some(({ to }) => to !== undefined);
  const isCold = ({ from, to }: Span) => from < warmAt && (to !== undefined || now < warmAt + usual);
  const isQueued = ({ from, waits }: Span) => (waits === 'unclaimed' || (waits && hasWorked)) && now - from < QUEUED;
  const rest = spans.filter((span) => !isCold(span) && !isQueued(span));
  if (!hasWorked) return rest;

  // What a mishap delays was all under way at about one moment. So was what it loses, which may be stuck for long.
  const isDuring = (moment: number, { from, to = from + usual }: Span) => from <= moment + MISHAP && to >= moment;
  const kept = new Set(rest);
  const worstMoment = (isDone: boolean) => {
    const group = late.filter((span) => kept.has(span) && (span.to !== undefined) === isDone);
    const moments = group.map(({ from, to = from + usual }) => to);
    const sizes = moments.map((moment) => group.filter((span) => isDuring(moment, span)).length);
    return moments[sizes.indexOf(Math.max(...sizes))] ?? Number.POSITIVE_INFINITY;
  };
  const [delayedAt, lostAt] = [worstMoment(true), worstMoment(false)];
  return rest.filter((span) => !isDuring(span.to === undefined ? lostAt : delayedAt, span));
}
