// A build that runs only activities, by its workers' heartbeats. It decides only where too few callers can be seen.
import { SECOND } from '../../../../core/duration.js';
import { countField } from '../../../../core/schema-fields.js';
import type { Activities } from '../activities.js';
import type { Attempts, Beat, Side } from '../facts.js';
import { samples } from '../samples.js';
import { bySide, signal } from '../signal.js';
import { isWorse, rateOf } from '../statistics.js';
import { activityCalls } from './activity-calls.js';

/** By how many standard deviations the candidate must fall short of its share of the finished activities. */
const SURELY = 3.5;
/** A little more than the time between two looks. */
const JUST_NOW = 15 * SECOND;

export const activityCounters = signal({
  written: {},
  stored: activityCalls.stored,
  figures: {
    activityAttempts: countField(
      'If it runs only activities: the attempts that ended in its workers’ last heartbeats.',
    ),
    failedActivityAttempts: countField('Those of them that failed.'),
  },
  source: samples,
  judge({ activities }, { names, percentage, settings: { minSamples, maxFailureIncrease } }) {
    if (!activities) return { figures: bySide(() => ({})) };
    const counted = bySide((side) => intervalsOf(activities, side));
    const { candidate, current } = bySide((side) => tally(counted[side]));
    const figures = bySide((side) => {
      const { runs, bad } = { candidate, current }[side];
      return { activityAttempts: runs, failedActivityAttempts: bad };
    });
    const callers = new Set(activities.calls.candidate.map(({ workflowId }) => workflowId));
    const allowed = rateOf(current) + maxFailureIncrease / 100;
    if (callers.size >= minSamples || rateOf(candidate) <= allowed) return { figures };

    // Counters count every attempt, so one call that no build could serve may be all of those failures. But an activity
    // is finished only once. So failures count only while the candidate finishes less than its share.
    const share = activities.isAfter ? 1 : percentage / (100 - percentage);
    const span = Math.max(...counted.candidate.map((one) => one.span));
    const [done, due] = [paceOf(counted.candidate) * span, paceOf(counted.current) * span * share];
    const finished = current.runs - current.bad;
    if (finished > 0 && done >= due * (1 - maxFailureIncrease / 100)) return { figures };
    const isShort = finished > 0 && due - done > SURELY * Math.sqrt(((done + finished) * due) / finished);
    const isSure =
      isShort && isWorse(candidate, current, maxFailureIncrease / 100) && spansCurrent(activities, allowed);
    return {
      rejection: isSure
        ? `its activities failed more often than Current’s, by over ${maxFailureIncrease} percentage points`
        : undefined,
      against: `the heartbeats of ${names.candidate} show more failed activities than maxFailureIncrease allows`,
      figures,
      words: bySide(
        (side) =>
          `${figures[side].failedActivityAttempts} of its last ${figures[side].activityAttempts} attempts failed`,
      ),
    };
  },
});

/** Those that lie within the step. A worker that was killed keeps its last beat for five minutes. */
function freshBeats({ fleets, now, since }: Activities, side: Side): Beat[] {
  return fleets[side].beats.filter(
    ({ at, recent: { span } }) => span > 0 && at - span >= since && now - at < span + JUST_NOW,
  );
}

/** Each worker's last interval, since the totals go back to its start. Once Current has no share, only those say anything of it. */
function intervalsOf(activities: Activities, side: Side): Beat['recent'][] {
  if (side === 'current' && activities.isAfter) return activities.fleets.current.beats.map(({ total }) => total);
  return freshBeats(activities, side).map(({ recent }) => recent);
}

/**
 * The builds beat at different moments, so one may show an outage that the other does not show yet, or no longer shows.
 * That cannot be so if a worker which beat last failed both before and after its interval began, as Current's covers that moment.
 */
function spansCurrent(activities: Activities, allowed: number): boolean {
  const last = Math.max(...freshBeats(activities, 'current').map(({ at }) => at));
  return freshBeats(activities, 'candidate').some(({ at, total, recent }) => {
    const earlier = { done: total.done - recent.done, failed: total.failed - recent.failed };
    return at > last - JUST_NOW && [earlier, recent].every((one) => rateOf(tally([one])) > allowed);
  });
}

function tally(all: readonly Attempts[]) {
  const sum = (of: (one: Attempts) => number) => all.reduce((total, one) => total + of(one), 0);
  return { runs: sum(({ done, failed }) => done + failed), bad: sum(({ failed }) => failed) };
}

/** Finished activities a millisecond. */
function paceOf(intervals: readonly Beat['recent'][]): number {
  return intervals.reduce((sum, { done, span }) => sum + done / Math.max(1, span), 0);
}
