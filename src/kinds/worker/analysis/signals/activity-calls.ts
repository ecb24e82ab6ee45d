// A build that runs only activities, by what its callers show. The rules are those for runs.
import { groupBy } from '../../../../core/groups.js';
import { countField } from '../../../../core/schema-fields.js';
import { count } from '../../../../core/words.js';
import { type Activities, callersOf, haveHistories } from '../activities.js';
import { doneByBeats } from '../beats.js';
import { slownessOf } from '../durations.js';
import type { Call } from '../facts.js';
import { EXAMPLES, samples } from '../samples.js';
import { bySide, type Side, signal } from '../signal.js';
import { isWorse, rateOf } from '../statistics.js';
import { enoughRuns } from './enough-runs.js';
import { slowdown } from './slowdown.js';

export const activityCalls = signal({
  written: {},
  stored: { ...enoughRuns.stored, ...slowdown.stored },
  figures: {
    activities: countField(
      'The activities that were seen to end during the step, for a build that runs only activities.',
    ),
    failedActivities: countField(
      'The activities that failed or are being retried, among the callers that were looked at.',
    ),
    runningActivities: countField('The activities that are still running, among the callers that were looked at.'),
  },
  source: samples,
  judge({ activities }, { names, settings: { minSamples, maxFailureIncrease, maxSlowdown } }) {
    if (!activities) return { figures: bySide(() => ({})) };
    const margin = maxFailureIncrease / 100;
    const those = (side: Side, state: Call['state']) => activities.calls[side].filter((call) => call.state === state);
    const figures = bySide((side) => ({
      activities: Math.max(
        activities.calls[side].length - those(side, 'running').length,
        doneByBeats(activities, side),
      ),
      failedActivities: those(side, 'failed').length,
      runningActivities: those(side, 'running').length,
    }));

    // The ramp shares out workflows and not activities, so each caller is one sample. Without histories, only calls in trouble are seen.
    const { candidate, current } = bySide((side) => ({
      runs: callersOf(activities.calls[side]).length + (haveHistories(activities) ? 0 : doneByBeats(activities, side)),
      bad: callersOf(those(side, 'failed')).length,
    }));
    const types = new Set(activities.calls.candidate.map(({ type }) => type));
    const slow = [...types].flatMap((type) => {
      const spans = bySide((side) => spansOf(activities, side, type));
      const slowness = slownessOf(spans, activities.now, { maxSlowdown, margin });
      return slowness ? { ...slowness, type } : [];
    });
    const slowest = slow.find(({ isSure }) => isSure) ?? slow[0];
    const slower = `over ${maxSlowdown} times slower than Current’s: ${slowest?.words}`;
    const seen = figures.candidate.activities;

    return {
      rejection: isWorse(candidate, current, margin)
        ? `its activities failed more often than Current’s, by over ${maxFailureIncrease} percentage points`
        : slowest?.isSure
          ? `its activities of ${slowest.type} hang, or are ${slower}`
          : undefined,
      against:
        rateOf(candidate) - rateOf(current) > margin
          ? `the activities of ${names.candidate} fail more often than maxFailureIncrease allows, though that may still be chance`
          : slowest && `its activities of ${slowest.type} may hang, or be ${slower}`,
      doubt:
        seen < minSamples
          ? `${names.candidate} has been seen to finish ${seen} of the ${activitiesOf(minSamples)} that a step needs`
          : undefined,
      figures,
      words: bySide((side) => {
        const { activities: ended, failedActivities: failed, runningActivities: running } = figures[side];
        return `${activitiesOf(ended)} on ${names[side]}, ${failed || 'none'} failing${running > 0 ? `, ${running} more running` : ''}`;
      }),
      workflowIds: callersOf([...those('candidate', 'failed'), ...(slowest?.late ?? [])]).slice(0, EXAMPLES),
    };
  },
});

function activitiesOf(amount: number): string {
  return count(amount, 'activity', 'activities');
}

/** Each caller's longest call of a type. One that failed says nothing of how long the work takes. */
function spansOf({ calls, now }: Activities, side: Side, type: string) {
  const ofType = calls[side].filter((call) => call.type === type && call.state !== 'failed');
  const lengthOf = ({ startedAt, endedAt = now }: Call) => endedAt - startedAt;
  return [...groupBy(ofType, ({ workflowId }) => workflowId)].map(([workflowId, group]) => {
    const { startedAt, endedAt } = group.reduce((a, b) => (lengthOf(b) > lengthOf(a) ? b : a));
    return { workflowId, from: startedAt, to: endedAt };
  });
}
