// What a signal is. docs/architecture.md shows how to add one.
import type * as z from 'zod';
import type { Weakening } from '../../../core/guard.js';
import type { Parsed } from '../../../core/schema-fields.js';
import type { VersionRef } from '../deployment/facts.js';

export const SIDES = ['candidate', 'current'] as const;
export type Side = (typeof SIDES)[number];

export function bySide<T>(make: (side: Side) => T): Record<Side, T> {
  return { candidate: make('candidate'), current: make('current') };
}

/** What a source is asked about. `buildId` is the candidate, and with no `current` it ramps beside unversioned workers. */
export interface StepRef<Settings = unknown> extends VersionRef {
  readonly current?: string | undefined;
  readonly since: number;
  /** The candidate's workflow queues. */
  readonly queues: readonly string[];
  readonly ignoredTypes: readonly string[];
  readonly settings: Settings;
}

/** A run, with the build that it counts for. It holds none of its payloads. */
export interface StepRun {
  readonly workflowId: string;
  readonly runId: string;
  readonly side: Side | undefined;
  /** Known only of a run that was listed. */
  readonly timedOut?: boolean;
  /** Known only of a run that was described. */
  readonly failure?: 'workflow' | 'task' | 'activity' | undefined;
}

/** Runs of which each stands for `weight` runs. */
export interface Weighted {
  readonly runs: readonly StepRun[];
  readonly weight: number;
}

/** What a source may ask Temporal. The calls are paced, and leave out our own gates and checks, and the ignored types. */
export interface StepRuns {
  /** Clauses of a visibility query. `started` and `closed` mean during the step, and `older` is not pinned. */
  readonly where: Record<Side | 'anyBuild' | 'started' | 'older' | 'closed' | 'open', string>;
  count(...clauses: string[]): Promise<number>;
  /** The runs that match or, if they are too many, a part. */
  list(...clauses: string[]): Promise<Weighted>;
  /** The same, of the runs whose workflow task has failed five times in a row. Undefined if the server does not tell. */
  listReported(...clauses: string[]): Promise<Weighted | undefined>;
  /** Undefined for a run that has been deleted since it was listed. */
  describe(run: StepRun): Promise<StepRun | undefined>;
}

/** A read. Signals that have the same source share its answer. */
export interface Source<Type extends string, Evidence, Settings = unknown> {
  readonly type: Type;
  gather(runs: StepRuns, step: StepRef<Settings>): Promise<Evidence>;
}

/** The step that is judged. */
export interface Trial<Settings = unknown> {
  readonly names: Record<Side, string>;
  readonly percentage: number;
  /** In a later step, an older run may have met the candidate before it. */
  readonly isFirst: boolean;
  readonly settings: Settings;
}

export interface Finding<Figures = object> {
  /** Why the build is rejected, as in "at 10% …". */
  readonly rejection?: string | undefined;
  /** Why it cannot pass yet, as in "inconclusive, because …". */
  readonly doubt?: string | undefined;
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
  /** Its fields in each build's figures, in the report. */
  readonly figures: Figures;
  readonly source: Source<Type, Evidence, Values<Stored>>;
  judge(evidence: Evidence, trial: Trial<Values<Stored>>): Finding<Values<Figures>>;
  /** A metric of each build's figures. `labels` are those that its series add. */
  readonly gauge?: {
    readonly name: string;
    readonly help: string;
    readonly labels?: readonly string[];
    series(figures: Values<Figures>): [value: number, labels?: Record<string, string>][];
  };
  weakened?(before: Values<Stored>, after: Values<Stored>): Weakening[];
}

/** Only lets the compiler infer the types of a signal's parts. */
export function signal<Type extends string, Evidence, W extends Shape, S extends Shape, F extends Shape>(
  parts: Signal<Type, Evidence, W, S, F>,
) {
  return parts;
}
