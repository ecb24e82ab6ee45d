import type { VersionRef } from '../deployment/refs.js';
/** How the runs that met one build have fared. A run is counted under at most one kind of failure. */
export interface Figures {
  readonly runs: number;
  /** Failed, or timed out. */
  readonly failedWorkflows: number;
  readonly failingTasks: number;
  readonly failingActivities: number;
  /** The share of the open runs that was looked at. Below 1, the other figures are estimates. */
  readonly sampled: number;
}

/** Runs that the ramp shared out between the two builds. */
export interface Cohort {
  readonly candidate: Figures;
  readonly current: Figures;
}

export interface Samples {
  /** The runs that started during the step. */
  readonly started: Cohort;
  /** Earlier runs that are not pinned. Current's include those that have been idle all through the step. */
  readonly older: Cohort;
  /** The same runs, with only the task failures that Temporal reports. Set if they are too many to look at. */
  readonly reported?: Cohort | undefined;
  /** A few of the candidate's runs that failed or are failing. */
  readonly workflowIds: readonly string[];
  /** The signals that the server does not give. */
  readonly unseen: readonly string[];
}

export interface AnalysisReads {
  /** What an analysis goes by. `buildId` is the candidate, and with no `current` it ramps beside unversioned workers. */
  samples: {
    ask: VersionRef & {
      readonly current?: string | undefined;
      readonly since: number;
      readonly queues: readonly string[];
      readonly ignoredTypes: readonly string[];
    };
    gives: Samples;
  };
}

export const ANALYSIS_READS = {
  // Taking traffic off a build does not wait for a second look.
  samples: {
    isRepeated: (next?: { action: { type: string } }) =>
      next?.action.type === 'set-ramp' || next?.action.type === 'set-current',
  },
};
