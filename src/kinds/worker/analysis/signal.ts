// What a signal is. docs/architecture.md shows how to add one.
import type * as z from 'zod';
import type { Weakening } from '../../../core/guard.js';
import type { Parsed } from '../../../core/schema-fields.js';
import type { ListedRun, VersionRef } from '../deployment/facts.js';
import type { IdleRun } from '../deployment/note-schema.js';
import { type ActivityCalls, type MetricCalls, type ReplayCalls, SIDES, type Side } from './facts.js';

export { SIDES, type Side };

export function bySide<T>(make: (side: Side) => T): Record<Side, T> {
  return { candidate: make('candidate'), current: make('current') };
}

/** A stretch of time on Temporal's clock. With no `until`, it goes on. */
export interface Window {
  readonly since: number;
  readonly until?: number | undefined;
}

/** What a source is asked about. `buildId` is the candidate, and with no `current` it ramps beside unversioned workers. */
export interface StepRef<Settings = unknown> extends VersionRef {
  readonly current?: string | undefined;
  readonly since: number;
  /** Where the candidate has all the work, the time in which Current last had some. */
  readonly before?: Window | undefined;
  /** The candidate's workflow queues. */
  readonly queues: readonly string[];
  readonly activityQueues: readonly string[];
  /** For the source `idle-runs`: those that it is to ask again. */
  readonly idleRuns?: readonly IdleRun[] | undefined;
  readonly minSamples: number;
  readonly ignoredTypes: readonly string[];
  readonly settings: Settings;
}

/** The time in which a build is judged. */
export function windowOf({ since, before }: Pick<StepRef, 'since' | 'before'>, side: Side): Window {
  return side === 'current' && before ? before : { since };
}

/** A run, with the build that it counts for. It holds none of its payloads. The optional fields come from its description. */
export interface StepRun extends ListedRun {
  readonly side: Side | undefined;
  readonly failure?: 'workflow' | 'task' | 'activity' | undefined;
  /** `queued` waits for the build's own workers, `unclaimed` does so for its very first task, and `idle` has no task. */
  readonly work?: 'busy' | 'queued' | 'unclaimed' | 'idle' | undefined;
  /** When a worker last took one of its pending tasks. */
  readonly takenAt?: number | undefined;
  /** When each of its pending activities was last scheduled. */
  readonly pendingSince?: readonly number[];
}

/** One page of runs. The open ones come first, and then the latest to close. */
export interface Listed {
  readonly runs: readonly StepRun[];
  /** More runs match. */
  readonly isPart: boolean;
}

/** What a source may ask Temporal. The calls are paced, and leave out our own gates and checks, and the ignored types. */
export interface StepRuns extends ActivityCalls, ReplayCalls, MetricCalls {
  /** Clauses of a visibility query. `started` and `closed` mean during the step, `live` is open or closed, and `older` is not pinned. */
  readonly where: Record<
    Side | 'notCandidate' | 'notCurrent' | 'unpinned' | 'anyBuild' | 'started' | 'older' | 'closed' | 'open' | 'live',
    string
  >;
  startedIn(windows: readonly Window[]): string;
  closedIn(window: Window): string;
  typeNotIn(types: readonly string[]): string;
  /** The least that the server's clock reads. */
  now(): Promise<number>;
  count(...clauses: string[]): Promise<number>;
  list(...clauses: string[]): Promise<Listed>;
  /** The same, of the runs whose workflow task has failed five times in a row. Undefined if the server does not tell. */
  listReported(...clauses: string[]): Promise<Listed | undefined>;
  /** Undefined for a run that has been deleted since it was listed. */
  describe(run: StepRun): Promise<StepRun | undefined>;
  /** When each of a run's latest activities was scheduled, and when it ended. */
  endedActivities(run: StepRun): Promise<{ readonly from: number; readonly to: number }[]>;
}

/** A read. Signals that have the same source share its answer. */
export interface Source<Type extends string, Evidence, Settings = unknown> {
  readonly type: Type;
  gather(runs: StepRuns, step: StepRef<Settings>): Promise<Evidence>;
}

/** The step that is judged. */
export interface Trial<Settings = unknown> {
  readonly names: Record<Side, string>;
  /** At 100, Current's figures are from the time before. */
  readonly percentage: number;
  /** In a later step, an older run may have met the candidate before it. */
  readonly isFirst: boolean;
  /** Current's build ID. */
  readonly current?: string | undefined;
  /** What idle runs have answered. `isAsked`: during this step. `isLate`: the ramp was on at their first answers too. */
  readonly replays?:
    | { readonly runs: readonly IdleRun[]; readonly isAsked: boolean; readonly isLate: boolean }
    | undefined;
  readonly settings: Settings;
}

export interface Finding<Figures = object> {
  /** Why the build is rejected, as in "at 10% …". */
  readonly rejection?: string | undefined;
  /** What counts against it, though too little to reject it. That holds the step even with `inconclusive: proceed`. */
  readonly against?: string | undefined;
  /** What evidence is still lacking. Both are as in "inconclusive, because …". */
  readonly doubt?: string | undefined;
  /** Only a Job reads its source, and this is a plan or a person's command. That holds the step too. */
  readonly isUnread?: boolean;
  readonly figures: Record<Side, Figures>;
  /** Each build's figures, as part of a sentence. */
  readonly words?: Record<Side, string>;
  /** A few of the candidate's runs that show what is wrong. */
  readonly workflowIds?: readonly string[];
  /** What the server does not show. */
  readonly unseen?: readonly string[];
}

type Shape = z.ZodRawShape;
type Values<Fields extends Shape> = Parsed<z.ZodObject<Fields>>;

export interface Signal<
  Type extends string = string,
  Evidence = unknown,
  Written extends Shape = Shape,
  Stored extends Shape = Shape,
  Figures extends Shape = Shape,
> {
  /** Its fields under `rollout.analysis`, with their defaults and descriptions. */
  readonly written: Written;
  /** The same fields in a stored intent. Give a new one a default, so that older intents can still be read. */
  readonly stored: Stored;
  /** Its fields in each build's figures. Each is a number, or numbers by name, and is in the report, the metrics and the history. */
  readonly figures: Figures;
  /** A signal that is off reads nothing. */
  isOn?(settings: Values<Stored>): boolean;
  readonly source: Source<Type, Evidence, Values<Stored>>;
  judge(evidence: Evidence, trial: Trial<Values<Stored>>): Finding<Partial<Values<Figures>>>;
  weakened?(before: Values<Stored>, after: Values<Stored>): Weakening[];
}

/** Only lets the compiler infer the types of a signal's parts. */
export function signal<Type extends string, Evidence, W extends Shape, S extends Shape, F extends Shape>(
  parts: Signal<Type, Evidence, W, S, F>,
) {
  return parts;
}
