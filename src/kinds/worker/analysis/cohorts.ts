// How the runs of a step have fared, as the source `samples` tallies them.
import { bySide, type Side } from './signal.js';

/** The ways in which a run can fail. It is counted under at most one. */
export const FAILURES = {
  failedWorkflows: { of: 'workflow', words: 'failed or timed out', meaning: 'Those that failed or timed out.' },
  failingTasks: {
    of: 'task',
    words: 'with a failing workflow task',
    meaning: 'Those whose workflow task is being retried.',
  },
  failingActivities: {
    of: 'activity',
    words: 'with a failing activity',
    meaning: 'Those with an activity that is being retried.',
  },
} as const;

type Failure = keyof typeof FAILURES;
export const FAILURE_KINDS = Object.keys(FAILURES) as Failure[];

export function byFailure<T>(make: (failure: Failure) => T): Record<Failure, T> {
  return Object.fromEntries(FAILURE_KINDS.map((failure) => [failure, make(failure)])) as Record<Failure, T>;
}

export type Totals = Record<Failure | 'runs', number>;

/** Runs that the ramp shared out. `sampled` is the share of the open ones that was looked at. Below 1, the rest are estimates. */
export type Cohort = Record<Side, Totals & { sampled: number }>;

export interface Samples {
  /** The runs that started during the step. */
  readonly started: Cohort;
  /** Earlier runs that are not pinned. Current's include those that have been idle all through the step. */
  readonly older: Cohort;
  /** The same runs, with only the task failures that Temporal reports. Set if they are too many to look at. */
  readonly reported?: Cohort | undefined;
  /** A few of the candidate's runs that failed or are failing. */
  readonly workflowIds: readonly string[];
  /** What the server does not show. */
  readonly unseen: readonly string[];
}

export function failuresOf(totals: Totals): number {
  return FAILURE_KINDS.reduce((sum, failure) => sum + totals[failure], 0);
}

/**
 * An older run meets the candidate only when it has a task, so Current's idle runs must not dilute its rate. The ramp
 * tells how many of them had a task: that many for each one that reached the candidate.
 */
function withoutIdleRuns({ candidate, current }: Cohort, percentage: number): Cohort {
  const active = Math.min(current.runs, (candidate.runs * (100 - percentage)) / percentage);
  return { candidate, current: { ...current, runs: Math.max(failuresOf(current), active) } };
}

/** The cohorts that can be compared at this percentage, and each build's totals. */
export function comparable({ started, ...samples }: Samples, percentage: number) {
  const older = withoutIdleRuns(samples.older, percentage);
  const reported = withoutIdleRuns(samples.reported ?? samples.older, percentage);
  const totals = bySide((side): Totals => {
    const total = (field: keyof Totals) =>
      Math.round(started[side][field] + Math.max(older[side][field], reported[side][field]));
    return { runs: total('runs'), ...byFailure(total) };
  });
  return { cohorts: [started, older, reported], totals };
}
