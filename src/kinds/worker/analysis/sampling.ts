// Which of a step's runs are looked at, in a number of calls that does not grow with theirs.
import { groupBy } from '../../../core/groups.js';
import { isCountable } from '../../../core/names.js';
import { SIDES, type StepRef, type StepRun, type StepRuns, type Window, windowOf } from './signal.js';

/** How many runs of each build are aimed at, so that both fit one page. */
const LISTED = 450;
/** A sample takes this many short stretches of the step. */
const STRETCHES = 25;
/** A type with fewer runs than this in the sample is listed apart. */
const RARE = 50;
/** The most runs of one build that are described, from one list, unless that leaves a type fewer than `OF_A_TYPE`. */
export const DESCRIBED = 100;
const OF_A_TYPE = 5;
const AT_ONCE = 20;

/** A run that stands for `weight` runs. */
export interface Sampled extends StepRun {
  readonly weight: number;
  /** Set if it was not described, to the share of its like that was. It then has the state of one of those. */
  readonly guessed?: number;
}

/** The runs that started in either build's window or, if they are more than a page, a sample. */
export async function startedRuns(runs: StepRuns, step: StepRef, now: number): Promise<Sampled[]> {
  const { candidate, notCandidate, anyBuild } = runs.where;
  const parts = SIDES.map((side) => {
    const { since } = windowOf(step, side);
    const build = side === 'candidate' ? candidate : `${notCandidate} AND ${anyBuild}`;
    return { since, build, clause: `${build} AND ${runs.startedIn([{ since }])}` };
  });
  // Both builds are listed at once, so that a list which is cut short is cut alike for each.
  const either = (clauses: string[]) => `((${clauses.join(') OR (')}))`;
  const whole = either(parts.map(({ clause }) => clause));
  const page = await runs.list(whole);
  if (!page.isPart) return weighed(page.runs, 1);

  // A page has the open runs and the latest to close, which says little about the step. So short stretches of it are taken whole.
  const totals = await Promise.all(parts.map(({ clause }) => runs.count(clause)));
  const thinned = parts.map(({ since, build, clause }, index) => {
    const share = LISTED / (totals[index] ?? 0);
    return share >= 1 ? clause : `${build} AND ${runs.startedIn(stretchesOf(since, now, share))}`;
  });
  const spread = await runs.list(either(thinned));
  const split = (all: readonly StepRun[]) =>
    [true, false].map((is) => all.filter(({ side }) => (side === 'candidate') === is));
  // Runs that come in bursts can fall between the stretches.
  const isMissed = split(spread.runs).some(({ length }, index) => length < Math.min(LISTED, totals[index] ?? 0) / 10);
  const sample = split((isMissed ? page : spread).runs).flatMap((part, index) =>
    weighed(part, Math.max(1, (totals[index] ?? 0) / part.length)),
  );

  const common = [...groupBy(sample, ({ type }) => type)].flatMap(([type, { length }]) =>
    length >= RARE && isCountable(type) ? type : [],
  );
  const rare = common.length > 0 ? await runs.list(whole, runs.typeNotIn(common)) : undefined;
  if (!rare || rare.isPart) return sample;
  return [...sample.filter(({ type }) => common.includes(type)), ...weighed(rare.runs, 1)];
}

function stretchesOf(since: number, until: number, share: number): Window[] {
  const apart = (until - since) / STRETCHES;
  return Array.from({ length: STRETCHES }, (_, index) => since + index * apart).map((start) => ({
    since: start,
    until: start + share * apart,
  }));
}

export function weighed(runs: readonly StepRun[], weight: number): Sampled[] {
  return runs.map((run) => ({ ...run, weight }));
}

/** Describes each build's runs of each type apart, at even distances, so that neither a small ramp nor a rare type is lost. */
export async function described(runs: StepRuns, listed: readonly Sampled[]): Promise<Sampled[]> {
  const strides = [...groupBy(listed, ({ side }) => side).values()].flatMap((ofSide) => {
    const types = groupBy(ofSide, ({ type }) => type);
    const most = Math.max(OF_A_TYPE, Math.floor(DESCRIBED / types.size));
    return [...types.values()].flatMap((group) => {
      const size = Math.min(most, group.length);
      const edge = (index: number) => Math.floor((index * group.length) / size);
      return Array.from({ length: size }, (_, index) => group.slice(edge(index), edge(index + 1)));
    });
  });
  return inBatches(strides, async ([first, ...others]) => {
    const answer = first && (await runs.describe(first));
    if (!answer) return [];
    const { side, failure, work, takenAt } = answer;
    const guessed = 1 / (others.length + 1);
    return [{ ...first, ...answer }, ...others.map((run) => ({ ...run, side, failure, work, takenAt, guessed }))];
  });
}

export async function inBatches<T, R>(all: readonly T[], ask: (one: T) => Promise<R[]>): Promise<R[]> {
  const answers: R[][] = [];
  for (let start = 0; start < all.length; start += AT_ONCE)
    answers.push(...(await Promise.all(all.slice(start, start + AT_ONCE).map(ask))));
  return answers.flat();
}
