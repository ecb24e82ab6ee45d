import type { AnalysisSummary } from '../summary.js';
import type { Cohort, Figures, Samples } from './facts.js';
import type { Analysis } from './policy.js';

// The statistical rule of an analysis, which docs/analysis.md states in words.

/** The chance that a build which is as good as Current ever looks worse, however often it is looked at. */
const FALSE_ALARM = 0.01;
/** The bound is tightest at a few times this many runs. */
const TUNED_FOR = 10;
/** One-sided 95% confidence. */
const CONFIDENT = 1.645;

type Totals = AnalysisSummary['candidate'];

export interface Verdict extends AnalysisSummary {
  /** Set if it is inconclusive. */
  readonly why?: 'unseen' | 'few-runs' | 'looks-worse' | 'replay-errors' | undefined;
  /** The runs that count towards `minSamples`. */
  readonly samples: number;
}

function failuresOf({ failedWorkflows, failingTasks, failingActivities }: Totals): number {
  return failedWorkflows + failingTasks + failingActivities;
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

/**
 * An older run meets the candidate only when it has a task, so Current's idle runs must not dilute its rate. The ramp
 * tells how many of them had a task: that many for each one that reached the candidate.
 */
function withoutIdleRuns({ candidate, current }: Cohort, percentage: number): Cohort {
  const active = Math.min(current.runs, (candidate.runs * (100 - percentage)) / percentage);
  return { candidate, current: { ...current, runs: Math.max(failuresOf(current), active) } };
}

function totalOf(started: Figures, older: Figures, reported: Figures = older): Totals {
  const failingTasks = Math.max(older.failingTasks, reported.failingTasks);
  return {
    runs: Math.round(started.runs + Math.max(older.runs, reported.runs)),
    failedWorkflows: Math.round(started.failedWorkflows + older.failedWorkflows),
    failingTasks: Math.round(started.failingTasks + failingTasks),
    failingActivities: Math.round(started.failingActivities + older.failingActivities),
  };
}

/** Judges a step that has `percentage` of the traffic. In a later step, an older run may have met the candidate before it. */
export function judgeSamples(
  { started, workflowIds, unseen, ...rest }: Samples,
  { minSamples, maxFailureIncrease }: Pick<Analysis, 'minSamples' | 'maxFailureIncrease'>,
  step: { readonly percentage: number; readonly isFirst: boolean },
): Verdict {
  const margin = maxFailureIncrease / 100;
  const older = withoutIdleRuns(rest.older, step.percentage);
  const reported = rest.reported ? withoutIdleRuns(rest.reported, step.percentage) : older;
  const candidate = totalOf(started.candidate, older.candidate, reported.candidate);
  const current = totalOf(started.current, older.current, reported.current);
  const samples = step.isFirst ? candidate.runs : Math.round(started.candidate.runs);
  const figures = { candidate, current, workflowIds, unseen, samples };
  if ([started, older, reported].some((cohort) => isWorse(cohort, margin))) return { ...figures, verdict: 'rejected' };

  const doubts = {
    unseen: unseen.length > 0,
    'few-runs': samples < minSamples,
    // They may be too few to reject it, but more traffic would only hide them.
    'replay-errors':
      [older, reported].some((one) => one.candidate.failingTasks > 0) &&
      [older, reported].every((one) => one.current.failingTasks === 0),
    'looks-worse': rateOf(candidate) - rateOf(current) > margin,
  };
  const why = (Object.keys(doubts) as (keyof typeof doubts)[]).find((doubt) => doubts[doubt]);
  return { ...figures, verdict: why ? 'inconclusive' : 'passing', why };
}
