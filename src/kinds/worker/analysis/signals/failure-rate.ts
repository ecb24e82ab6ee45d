// Whether the candidate's runs fail more often than Current's.
import * as z from 'zod';
import { raised } from '../../../../core/guard.js';
import { countField } from '../../../../core/schema-fields.js';
import { percent } from '../../../../manifests/sync/fields.js';
import {
  byFailure,
  type Cohort,
  comparable,
  FAILURE_KINDS,
  FAILURES,
  type Failure,
  failuresOf,
  type Totals,
} from '../cohorts.js';
import { samples } from '../samples.js';
import { bySide, type Side, signal } from '../signal.js';
import { isOverItsShare, isWorse, rateOf, type Share } from '../statistics.js';

export const failureRate = signal({
  written: {
    maxFailureIncrease: percent(z.number().min(0).lt(100))
      .prefault(5)
      .describe('By how many percentage points the new build’s failure rate may exceed the Current version’s.'),
  },
  stored: { maxFailureIncrease: z.number().min(0) },
  figures: byFailure((failure) => countField(FAILURES[failure].meaning)),
  source: samples,
  judge(evidence, { names, percentage, settings: { maxFailureIncrease } }) {
    if (evidence.activities) return { figures: bySide(() => ({})) };
    const margin = maxFailureIncrease / 100;
    const { cohorts: all, totals } = comparable(evidence, percentage);
    const cohorts = all.map(withEqualChance);
    const { candidate, current } = withEqualChance(totals);
    const rejection = `it failed more often than Current, by over ${maxFailureIncrease} percentage points`;
    const against = `${names.candidate} fails more often than maxFailureIncrease allows, but that may still be chance`;
    // Current's trouble of one kind, such as tasks that time out under load, must not hide the build's own of another.
    const kind = FAILURE_KINDS.find((one) => cohorts.some((cohort) => failsMoreBy(one, cohort, margin)));
    const ownWay = kind && `${names.candidate} clearly has a larger share of runs ${FAILURES[kind].words} than Current`;
    return {
      rejection: cohorts.some((cohort) => failsMore(cohort, percentage, margin)) ? rejection : undefined,
      against: rateOf(shareOf(candidate)) - rateOf(shareOf(current)) > margin ? against : ownWay,
      figures: bySide((side) => byFailure((failure) => totals[side][failure])),
      words: bySide((side) => describeFailures(totals[side])),
      workflowIds: evidence.workflowIds,
    };
  },
  weakened: (before, after) =>
    raised(
      'rollout.analysis.maxFailureIncrease',
      [before.maxFailureIncrease, after.maxFailureIncrease],
      'A build may fail more often before it is rejected.',
    ),
});

function describeFailures(totals: Totals): string {
  const seen = FAILURE_KINDS.filter((failure) => totals[failure] > 0);
  return seen.map((failure) => `${totals[failure]} ${FAILURES[failure].words}`).join(', ') || 'none failing';
}

function shareOf({ sampled = 1, ...totals }: Totals & { sampled?: number }): Share {
  return { runs: totals.runs * sampled, bad: failuresOf(totals) * sampled, of: totals.runs };
}

/** Current's runs that are behind, as when its workers are down or busy, have had no chance to fail. */
function withEqualChance<T extends Totals>({ candidate, current }: Record<Side, T>): Record<Side, T> {
  const keptUp = ({ runs, behind }: Totals) => 1 - behind / Math.max(1, runs);
  const hadChance = keptUp(current) < keptUp(candidate) ? keptUp(current) / keptUp(candidate) : 1;
  // Rounding must not leave fewer runs than failures.
  return { candidate, current: { ...current, runs: Math.max(failuresOf(current), current.runs * hadChance) } };
}

function failsMoreBy(kind: Failure, cohort: Cohort, margin: number): boolean {
  const { candidate, current } = bySide((side) =>
    shareOf({ ...cohort[side], ...byFailure(() => 0), [kind]: cohort[side][kind] }),
  );
  return isWorse(candidate, current, margin);
}

function failsMore({ candidate, current }: Cohort, percentage: number, margin: number): boolean {
  const [ours, theirs] = [shareOf(candidate), shareOf(current)];
  // An inferred number of runs is itself a matter of chance, so the failures must also fall unevenly by the ramp's own split.
  const onCurrent = failuresOf(current) + current.queued;
  if (current.isInferred && onCurrent > 0 && !isOverItsShare(failuresOf(candidate), onCurrent, percentage))
    return false;
  // With all the work and no runs from before to go by, a build must at least not fail most of it.
  const isAlone = percentage >= 100 && theirs.runs < 1;
  return isWorse(ours, isAlone ? { runs: ours.runs, bad: ours.runs / 2 } : theirs, margin);
}
