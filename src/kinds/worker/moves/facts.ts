import type { DeploymentRef, VersionRef } from '../../../core/facts.js';

export interface RunRef {
  readonly workflowId: string;
  readonly runId: string;
}

/** A run that a move of ours has pinned, itself or through its parent or an earlier run. */
export interface MovedRun extends RunRef {
  readonly from: string;
  /**
   * `arrived`: it has completed a task on the new build, so the pin can go. `failing`: its task keeps failing there.
   * `starting`: it inherited the pin, and has had no task yet.
   */
  readonly state: 'waiting' | 'arrived' | 'failing' | 'starting';
}

export interface MovedRuns {
  /** When they were listed, by our clock. */
  readonly readAt: number;
  /** For each old build, how many there are in all. */
  readonly totals: readonly { readonly from: string; readonly runs: number }[];
  /** Up to a thousand of each old build and state. */
  readonly runs: readonly MovedRun[];
  /** No run that started up to this time has an inherited pin. */
  readonly checkedUntil?: number | undefined;
}

/** What this process has done with a run. `skipped`: it had closed, or was no longer where it was listed. */
export interface MoveResult {
  readonly runId: string;
  readonly from: string;
  readonly to: string;
  readonly outcome: 'moved' | 'refused' | 'skipped' | 'unpinned';
}

export interface MoveReads {
  /** The running workflows that are pinned to a version and that a move may take: how many, and up to `most` of them. */
  movable: {
    ask: VersionRef & { readonly types: readonly string[]; readonly queues: readonly string[]; readonly most: number };
    gives: { readonly total: number; readonly runs: readonly (RunRef & { readonly startedAt: number })[] };
  };
  /** Our pins on a version. The runs that started within `skipAfter` and `skipUntil` are known to have none. */
  moved: { ask: VersionRef & { readonly skipAfter?: number; readonly skipUntil?: number }; gives: MovedRuns };
  /** A replay leaves no trace on the server, so only the process that made it can tell. It makes no call. */
  'move-results': { ask: DeploymentRef; gives: readonly MoveResult[] };
}
