// Failures of a build that runs only activities, by its heartbeats. It decides only where the callers show too little.
import { countField } from '../../../../core/schema-fields.js';
import { type Activities, doCallersTell } from '../activities.js';
import { freshBeats, intervalsOf, JUST_NOW, sumOf, throughputOf } from '../beats.js';
import type { Attempts } from '../facts.js';
import { samples } from '../samples.js';
import { bySide, signal } from '../signal.js';
import { isWorse, rateOf } from '../statistics.js';
import { activityCalls } from './activity-calls.js';

export const activityCounters = signal({
  written: {},
  stored: activityCalls.stored,
  figures: {
    activityAttempts: countField(
      'The attempts that ended in the last heartbeats of a build that runs only activities.',
    ),
    failedActivityAttempts: countField('The attempts that failed in those heartbeats.'),
  },
  source: samples,
  judge({ activities }, { names, percentage, settings: { minSamples, maxFailureIncrease } }) {
    if (!activities) return { figures: bySide(() => ({})) };
    const margin = maxFailureIncrease / 100;
    const tallies = bySide((side) => tally(intervalsOf(activities, side)));
    const { candidate, current } = tallies;
    const figures = bySide((side) => ({
      activityAttempts: tallies[side].runs,
      failedActivityAttempts: tallies[side].bad,
    }));
    const allowed = rateOf(current) + margin;
    if (doCallersTell(activities, minSamples) || rateOf(candidate) <= allowed) return { figures };

    // Counters count every attempt, so one call that no build could serve may be all of those failures. But an activity
    // is finished only once. So failures count only while the candidate finishes less than its share.
    const throughput = throughputOf(activities, percentage);
    if (throughput && throughput.done >= throughput.due * (1 - margin)) return { figures };
    const isSure = throughput?.isShort && isWorse(candidate, current, margin) && spansCurrent(activities, allowed);
    const rejection = `its activities failed more often than Current’s, by over ${maxFailureIncrease} percentage points`;
    return {
      rejection: isSure ? rejection : undefined,
      against: `the heartbeats of ${names.candidate} show more failed activities than maxFailureIncrease allows`,
      figures,
      words: bySide((side) => `${tallies[side].bad} of its last ${tallies[side].runs} attempts failed`),
    };
  },
});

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
  return { runs: sumOf(all, ({ done, failed }) => done + failed), bad: sumOf(all, ({ failed }) => failed) };
}
