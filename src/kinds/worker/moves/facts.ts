import { MINUTE } from '../../../core/duration.js';
import { type DeploymentRef, ONCE, type RunRef, type VersionRef } from '../deployment/facts.js';

/** Temporal's lists and counts may take this long to show a new run, or that a pin has changed. */
export const LIST_LAG = MINUTE;

/** A run that a move of ours has pinned, itself or through its parent or an earlier run. */
export interface MovedRun extends RunRef {
  readonly from: string;
  /**
   * `arrived`: it has completed a task on the new build, or only inherited the pin, which can therefore go. `failing`: its
   * task keeps failing there. `unknown`: its history does not show yet whose the pin is, so it only keeps the move open.
   */
  readonly state: 'waiting' | 'arrived' | 'failing' | 'unknown';
  /** Its workflow type, if it is `waiting`. */
  readonly type?: string | undefined;
  /** It has a workflow task pending. */
  readonly hasTask?: boolean;
  /** When a timer or an activity is due to wake it, if its old build does not fail such workflows. */
  readonly wakesAt?: number | undefined;
}

export interface MovedRuns {
  /** When they were listed, by our clock. */
  readonly readAt: number;
  readonly runs: readonly MovedRun[];
  /** The runs that a sample left out. `waitingFrom` has the builds that they used, if they have had no task on this one. */
  readonly unchecked?: readonly { readonly waitingFrom: readonly string[]; readonly runs: number }[] | undefined;
  /** No run that started up to this time has an inherited pin. */
  readonly checkedUntil?: number | undefined;
}

/** What still ties a version to the runs that Temporal lists as moved off it, by us or by a person. */
export interface MovedOff {
  /** How many have our pin, and so may have to come back. */
  readonly pins: number;
  /** How many have come back, although no list or count shows that yet. */
  readonly returned: number;
  /** How many of their activities it still runs. */
  readonly activities: number;
}

/** How the runs that were moved to a build have fared. */
export interface MoveFailures {
  /** Those that closed as failed soon after they met it, one for each workflow ID. */
  readonly runs: readonly RunRef[];
  /** The build's own record lacks some of them. */
  readonly unnoted: boolean;
  /** How many have completed a task there, and have not failed. */
  readonly passed?: number;
}

/** What this process has done with a run that it was to move to a build, or take off it. */
export interface MoveResult extends RunRef {
  readonly from: string;
  readonly to: string;
  /**
   * `failed`: it closed as failed on the new build. `skipped`: it had closed, or was no longer where it was listed.
   * `deferred`: it was left alone, because enough runs were at risk already.
   */
  readonly outcome: 'moved' | 'refused' | 'failed' | 'skipped' | 'deferred' | 'unpinned';
  /** Its workflow type, if it was to move and was found open. */
  readonly type?: string | undefined;
  /** It moved with no trial, because the old build still held its task, or it is about to wake. */
  readonly untested?: boolean;
  readonly wakesAt?: number | undefined;
}

export interface MoveReads {
  /** The running workflows that are pinned to a version and that a move may take: how many, and up to `most` of them. */
  movable: {
    ask: VersionRef & { readonly types: readonly string[]; readonly queues: readonly string[]; readonly most: number };
    gives: {
      readonly total: number;
      readonly runs: readonly (RunRef & { readonly type: string; readonly startedAt: number })[];
    };
  };
  /**
   * Our pins on a version. The runs that started between `startedBy` and `checkedUntil` are known to have none. Unless `all`
   * are asked for, it samples the runs that wait for their first task there, and those that started by `startedBy`.
   */
  moved: {
    ask: VersionRef & {
      readonly soon: number;
      readonly startedBy?: number | undefined;
      readonly checkedUntil?: number | undefined;
      readonly all?: true;
    };
    gives: MovedRuns;
  };
  /** Some builds whose runs have pins of ours: this one, or one that runs were moved to from it. It needs no ledger. */
  'pin-leads': { ask: VersionRef; gives: readonly string[] };
  'moved-off': { ask: VersionRef; gives: MovedOff };
  /** The failures of moves to a version. Those that its record lacks are looked for only if there are `sources`. */
  'move-failures': { ask: VersionRef & { readonly sources: readonly string[] }; gives: MoveFailures };
  /** How many of the last workflows of a type to end on a version failed, one after the other. At most 100. */
  'failed-in-a-row': { ask: VersionRef & { readonly workflowType: string }; gives: number };
  /** A replay leaves no trace on the server, so only the process that made it can tell. It makes no call. */
  'move-results': { ask: VersionRef; gives: readonly MoveResult[] };
}

/** When each of the moves' reads is made again within a pass. */
export const MOVE_READS = {
  movable: ONCE,
  moved: ONCE,
  'move-results': {},
  'pin-leads': ONCE,
  'moved-off': ONCE,
  'failed-in-a-row': ONCE,
  'move-failures': {
    isRepeated: (next?: { action: { type: string } }) =>
      next?.action.type === 'move-runs' || next?.action.type === 'note-failures',
  },
};

/** A move stops once this many runs have failed on the new build, and so it puts no more than these at risk at once. */
export const MOST_FAILURES = 3;

/** It takes its runs one at a time, and looks at a run again before it changes it. */
export interface RunsAction extends DeploymentRef {
  readonly from: string;
  readonly to: string;
  readonly runs: readonly RunRef[];
}

/** Pins each run to `to` and has that build replay it. If it cannot, the pin is undone at once. */
export interface MoveRuns extends RunsAction {
  readonly type: 'move-runs';
  /** It pins no more runs once this many have failed. */
  readonly mayFail: number;
  /** How many it may pin with no trial. Unset once `to` has been seen to run such workflows. */
  readonly mayRisk?: number | undefined;
  /** If set, a run that is due to wake within this time counts against `mayRisk` too. */
  readonly soon?: number | undefined;
}

/** Removes our pins. A moved run that has completed no task on `to` is left as it is, unless it is to go `back`. */
export interface UnpinRuns extends RunsAction {
  readonly type: 'unpin-runs';
  readonly back: boolean;
}

/** Stores on a version which of the runs that were moved to it failed. That outlasts the ledger, and their histories. */
export interface NoteFailures extends DeploymentRef {
  readonly type: 'note-failures';
  readonly to: string;
  readonly runs: readonly RunRef[];
  readonly identity: string;
}

export type MoveAction = MoveRuns | UnpinRuns | NoteFailures;
