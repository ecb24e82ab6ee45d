// Whether the candidate's runs fail more often than Current's. docs/analysis.md states this rule in words.
import * as z from 'zod';
import { raised } from '../../../../core/guard.js';
import { countField } from '../../../../core/schema-fields.js';
import { byFailure, type Cohort, comparable, FAILURE_KINDS, FAILURES, failuresOf, type Totals } from '../cohorts.js';
import { samples } from '../samples.js';
import { bySide, signal } from '../signal.js';

/** The chance that a build which is as good as Current ever looks worse, however often it is looked at. */
const FALSE_ALARM = 0.01;
/** The bound is tightest at a few times this many runs. */
const TUNED_FOR = 10;
/** One-sided 95% confidence. */
const CONFIDENT = 1.645;

export const failureRate = signal({
  written: {
    maxFailureIncrease: z
      .number()
      .min(0)
      .lt(100)
      .default(5)
      .describe('By how many percentage points the new build’s failure rate may exceed the Current version’s.'),
  },
  stored: { maxFailureIncrease: z.number().min(0) },
  figures: byFailure((failure) => countField(FAILURES[failure].meaning)),
  source: samples,
  judge(evidence, { names, percentage, settings: { maxFailureIncrease } }) {
    const margin = maxFailureIncrease / 100;
    const { cohorts, totals } = comparable(evidence, percentage);
    const rejection = `it failed more often than Current, by over ${maxFailureIncrease} percentage points`;
    const doubt = `${names.candidate} fails more often than maxFailureIncrease allows, but that may still be chance`;
    return {
      rejection: cohorts.some((cohort) => isWorse(cohort, margin)) ? rejection : undefined,
      doubt: rateOf(totals.candidate) - rateOf(totals.current) > margin ? doubt : undefined,
      figures: bySide((side) => byFailure((failure) => totals[side][failure])),
      words: bySide((side) => describeFailures(totals[side])),
      workflowIds: evidence.workflowIds,
    };
  },
  gauge: {
    name: 'analysis_failures',
    help: 'Those of them that fail, by build and by signal: workflow, task or activity.',
    labels: ['signal'],
    series: (figures) => FAILURE_KINDS.map((failure) => [figures[failure], { signal: FAILURES[failure].of }]),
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

function rateOf(figures: Totals): number {
  return figures.runs > 0 ? failuresOf(figures) / figures.runs : 0;
}

/** How badly the rate `assumed` explains `runs` runs that failed at the rate `seen`, as twice the log likelihood ratio. */
function misfit(runs: number, seen: number, assumed: number): number {
  const term = (share: number, expected: number) => (share > 0 ? share * Math.log(share / expected) : 0);
  return 2 * runs * (term(seen, assumed) + term(1 - seen, 1 - assumed));
}

/**
 * Two things must hold. The difference is no accident: its likelihood ratio is past Robbins' normal-mixture bound,
 * which is valid at every look at once. And its one-sided 95% interval lies above the margin.
 */
function isWorse({ candidate, current }: Cohort, margin: number): boolean {
  const [ours, theirs] = [candidate.runs * candidate.sampled, current.runs * current.sampled];
  const [rate, baseline] = [rateOf(candidate), rateOf(current)];
  if (ours < 1 || theirs < 1 || rate - baseline <= margin) return false;
  const pooled = (ours * rate + theirs * baseline) / (ours + theirs);
  const evidence = misfit(ours, rate, pooled) + misfit(theirs, baseline, pooled);
  const bound = (1 + TUNED_FOR / ours) * (Math.log(1 + ours / TUNED_FOR) - 2 * Math.log(2 * FALSE_ALARM));
  const error = Math.sqrt((rate * (1 - rate)) / ours + (baseline * (1 - baseline)) / theirs);
  return evidence > bound && rate - baseline - CONFIDENT * error > margin;
}
