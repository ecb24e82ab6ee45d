// What the heartbeats of a build that runs only activities say about the step. Their totals go back to each worker's start.
import { SECOND } from '../../../core/duration.js';
import type { Activities } from './activities.js';
import type { Beat, Side } from './facts.js';
import { bySide } from './signal.js';

/** A little more than the time between two looks. */
export const JUST_NOW = 15 * SECOND;
/** By how many standard deviations the candidate must fall short of its share of the finished activities. */
const SURELY = 3.5;

export function sumOf<T>(all: readonly T[], amountOf: (one: T) => number): number {
  return all.reduce((sum, one) => sum + amountOf(one), 0);
}

/** Those whose last interval lies within the step. A worker that was killed keeps its last beat for five minutes. */
export function freshBeats({ fleets, now, since }: Activities, side: Side): Beat[] {
  return fleets[side].beats.filter(
    ({ at, recent: { span } }) => span > 0 && at - span >= since && now - at < span + JUST_NOW,
  );
}

/** Each worker's last interval or, once Current has no share, its whole life. */
export function intervalsOf(activities: Activities, side: Side): Beat['recent'][] {
  if (side === 'current' && activities.isAfter) return activities.fleets.current.beats.map(({ total }) => total);
  return freshBeats(activities, side).map(({ recent }) => recent);
}

/** How many activities a build has finished during the step. An older worker's last interval stands for the rest of it. */
export function doneByBeats({ fleets, since }: Activities, side: Side): number {
  const inStep = ({ at, total, recent }: Beat) =>
    at - total.span >= since
      ? total.done
      : Math.min(total.done, (recent.done * Math.max(0, at - since)) / Math.max(1, recent.span));
  return Math.floor(sumOf(fleets[side].beats, inStep));
}

/** How much work the candidate gets for each piece that Current gets, or got. */
export function shareOf({ isAfter }: Activities, percentage: number): number {
  return isAfter ? 1 : percentage / (100 - percentage);
}

/** What the candidate finished in its last interval, and what Current's pace says was due. Undefined if Current shows none. */
export function throughputOf(activities: Activities, percentage: number) {
  const counted = bySide((side) => intervalsOf(activities, side));
  const finished = sumOf(counted.current, ({ done }) => done);
  if (finished === 0 || counted.candidate.length === 0) return undefined;
  const longest = Math.max(...counted.candidate.map(({ span }) => span));
  const paced = bySide((side) => sumOf(counted[side], ({ done, span }) => (done * longest) / Math.max(1, span)));
  const [done, due] = [paced.candidate, paced.current * shareOf(activities, percentage)];
  return { done, due, isShort: due - done > SURELY * Math.sqrt(((done + finished) * due) / finished) };
}
