// How the runs of a step have fared, as the source `samples` tallies them.
import type { Activities } from './activities.js';
import type { Unreplayable } from './nondeterminism.js';
import type { Timings } from './progress.js';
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

export type Failure = keyof typeof FAILURES;
export const FAILURE_KINDS = Object.keys(FAILURES) as Failure[];

export function byFailure<T>(make: (failure: Failure) => T): Record<Failure, T> {
  return Object.fromEntries(FAILURE_KINDS.map((failure) => [failure, make(failure)])) as Record<Failure, T>;
}

/** `behind` are the open runs that do not fail, but have not got as far as Current's do, or as those that fail. */
export type Totals = Record<Failure | 'runs' | 'behind', number>;

interface Tally extends Totals {
  /** The share of the runs that was looked at. Below 1, the rest are estimates. */
  sampled: number;
  /** Those that do not fail, and wait for a worker. */
  queued: number;
  /** Set where `runs` is only inferred from the ramp. */
  isInferred?: true;
}

/** Runs that the ramp shared out. */
export type Cohort = Record<Side, Tally>;

export interface Samples {
  /** When they were looked at, on Temporal's clock. */
  readonly now: number;
  /** The runs that started in each build's window. */
  readonly started: Cohort;
  /** Earlier runs that are not pinned. Current's include those that have been idle all through the step. */
  readonly older: Cohort;
  /** The same runs, with only the task failures that Temporal reports. Set if they are too many to look at. */
  readonly reported?: Cohort | undefined;
  /** Some of the earlier runs that fail with a nondeterminism error. */
  readonly nondeterministic?: readonly Unreplayable[];
  /** Set, in place of any runs, for a build that runs only activities. */
  readonly activities?: Activities;
  readonly timings: readonly Timings[];
  /** The workflow types whose runs on the candidate are all behind. */
  readonly stuckTypes: readonly string[];
  /** A few of the candidate's runs that failed or are failing. */
  readonly workflowIds: readonly string[];
  /** What the server does not show. */
  readonly unseen: readonly string[];
}

const NO_RUNS = bySide(() => ({ runs: 0, behind: 0, ...byFailure(() => 0), sampled: 1, queued: 0 }));

export const NO_SAMPLES: Samples = {
  now: 0,
  started: NO_RUNS,
  older: NO_RUNS,
  timings: [],
  stuckTypes: [],
  workflowIds: [],
  unseen: [],
};

export function failuresOf(totals: Totals): number {
  return FAILURE_KINDS.reduce((sum, failure) => sum + totals[failure], 0);
}

/**
 * An older run meets the candidate only when it has a task, so Current's idle runs must not dilute its rate. The ramp
 * tells how many of them had a task: that many for each one that reached the candidate.
 */
function withoutIdleRuns({ candidate, current }: Cohort, percentage: number): Cohort {
  const active = Math.min(current.runs, (candidate.runs * (100 - percentage)) / percentage);
  return {
    candidate,
    current: { ...current, runs: Math.max(failuresOf(current), active), behind: 0, isInferred: true },
  };
}

/**
 * At 100%, every earlier run that was already retrying moves to the candidate, and none that Current has is active. So
 * only those that end in failure are held against it, beside the runs that Current started before.
 */
function withNoShare({ candidate }: Cohort, { current }: Cohort): Cohort {
  return { candidate: { ...candidate, failingTasks: 0, failingActivities: 0 }, current };
}

/** The cohorts that can be compared at this percentage, and each build's totals. */
export function comparable({ started, ...samples }: Samples, percentage: number) {
  const older = withoutIdleRuns(samples.older, percentage);
  const reported = withoutIdleRuns(samples.reported ?? samples.older, percentage);
  const totals = bySide((side): Totals => {
    const total = (field: keyof Totals) =>
      Math.round(started[side][field] + Math.max(older[side][field], reported[side][field]));
    return { runs: total('runs'), behind: total('behind'), ...byFailure(total) };
  });
  return { cohorts: percentage < 100 ? [started, older, reported] : [started, withNoShare(older, started)], totals };
}
