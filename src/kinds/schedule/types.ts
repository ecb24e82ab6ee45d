import * as z from 'zod';
import type { Destructive } from '../../core/action.js';
import type { ContextOf } from '../../core/context.js';
import { DAY } from '../../core/duration.js';
import type { EffectOf } from '../../core/effect.js';
import type { ReadOf, ReadType, Scope } from '../../core/facts.js';
import type { ItemOf } from '../../core/item.js';
import type { KindTypes } from '../../core/kind-types.js';
import { GROUP } from '../../core/labels.js';
import type { Namespaces } from '../../core/neighbours.js';
import type { Parsed } from '../../core/schema-fields.js';
import { senderEntrySchema, senderSpecSchema } from '../owned/sender.js';
import type { OwnedLive } from '../owned/types.js';
import type { SCHEDULE_REASONS } from './reasons.js';
import type { ScheduleSummary } from './summary.js';

export interface ScheduleTypes extends KindTypes {
  readonly name: 'schedules';
  readonly type: 'schedule';
  readonly spec: Schedule;
  readonly entry: ScheduleEntry;
  readonly summary: ScheduleSummary;
  readonly intent: ScheduleFields & Namespaces;
  readonly reads: ScheduleReads;
  readonly action: ScheduleAction;
  readonly reason: keyof typeof SCHEDULE_REASONS;
  readonly owned: Schedule;
  readonly live: LiveSchedule;
}

export interface ScheduleFields {
  readonly schedules?: readonly Schedule[] | undefined;
  readonly scheduleDeletion?: { readonly maxDeletes: number } | undefined;
}

export type Context = ContextOf<ScheduleTypes>;
export type Item = ItemOf<ScheduleTypes>;
export type Effect = EffectOf<ScheduleTypes>;
export type Read<K extends ReadType<ScheduleTypes> = ReadType<ScheduleTypes>> = ReadOf<ScheduleTypes, K>;

export const MAX_DELETES = 10;

export const ADOPT = `${GROUP}/adopt`;

/** Temporal numbers them from 1, in this order. */
export const OVERLAPS = ['Skip', 'BufferOne', 'BufferAll', 'CancelOther', 'TerminateOther', 'AllowAll'] as const;

/** What the server takes for a field that is unset. */
export const USUAL = { timeZone: 'UTC', overlap: 'Skip', catchupWindow: 365 * DAY } as const;

const [text, number] = [z.string(), z.number().optional()];
const values = z.record(text, z.unknown()).optional();

/** The settings in a stored intent. Times and durations are milliseconds. The manifest's schema may grow stricter; this may not. */
const settingsSchema = z.object({
  cron: z.array(text).optional(),
  intervals: z.array(z.object({ every: z.number(), offset: number })).optional(),
  /** Cron expressions. */
  exclude: z.array(text).optional(),
  timeZone: text.optional(),
  jitter: number,
  startAt: number,
  endAt: number,
  overlap: z.enum(OVERLAPS).optional(),
  catchupWindow: number,
  pauseOnFailure: z.boolean().optional(),
  paused: z.boolean().optional(),
  workflow: z.object({
    type: text,
    taskQueue: text,
    id: text.optional(),
    input: z.array(z.unknown()).optional(),
    timeouts: z.object({ execution: number, run: number, task: number }).optional(),
    retry: z
      .object({
        initialInterval: number,
        backoffCoefficient: number,
        maximumInterval: number,
        maximumAttempts: number,
        nonRetryableErrorTypes: z.array(text).optional(),
      })
      .optional(),
    memo: values,
    searchAttributes: values,
  }),
});

export type Settings = Parsed<typeof settingsSchema>;

export const storedScheduleSchema = settingsSchema.extend({
  ...senderSpecSchema.shape,
  connection: z.string(),
  /** It may overwrite an unmarked Schedule that starts something else. */
  adopt: z.literal(true).optional(),
});

export type Schedule = Parsed<typeof storedScheduleSchema>;

export const scheduleEntrySchema = senderEntrySchema.extend({
  /** When last seen it could fire only so many more times. Made again from Git, it would fire for ever. */
  limited: z.literal(true).optional(),
  /** A hash of the work that it starts, so that a rename is recognised without reading every Schedule that has left Git. */
  job: z.string().optional(),
});

export type ScheduleEntry = z.infer<typeof scheduleEntrySchema>;

/** A field of the manifest, by its path under `spec`. */
export type Field = Exclude<keyof Settings, 'workflow'> | `workflow.${keyof Settings['workflow']}`;

/** The least that can be kept of what a manifest leaves out: a field, or one key of a field that is a map. */
export type Part =
  | Exclude<keyof Settings, 'workflow' | 'cron' | 'intervals' | 'paused'>
  | `workflow.${'id' | 'input' | 'retry' | `${'timeouts' | 'memo' | 'searchAttributes'}.${string}`}`;

/** What we record on a Schedule, such as its `owner` and `creation`. */
export type Marks = Readonly<Record<string, string>>;

export interface LiveSchedule extends OwnedLive {
  readonly marks: Marks;
  /** Version 0.1 adopted it, and left the owner mark where every workflow that it starts gets it. Any write ends that. */
  readonly hasMarkInPayload?: true | undefined;
  /** Base64. */
  readonly conflictToken: string;
  readonly settings: Settings;
  /** The fields that hold a payload which is not plain JSON. It differs from any value in Git. */
  readonly opaque: readonly Field[];
  /** What did not come from Git: it is encoded, or was there before our mark. It stays while the manifest lacks it. */
  readonly kept: readonly Part[];
  /** What it has that Git cannot put back, as a clause such as "it has an encoded workflow.input". */
  readonly irreplaceable?: string | undefined;
  /** How many more times it may fire, if someone has limited that. Git has no field for this. */
  readonly remainingActions?: number | undefined;
  /** When Temporal means to start its next workflows. */
  readonly upcoming?: readonly number[] | undefined;
  /** It is paused, and Git paused it. */
  readonly isPausedByUs: boolean;
  /** That pause is for a hand-over, so the job is still meant to fire. */
  readonly isInHandOver?: boolean | undefined;
  /** It has started after a hand-over, and has yet to fire the times that passed meanwhile. */
  readonly gap?: Gap | undefined;
  readonly createdAt: number;
  /** The latest time for which it has started a workflow, with its jitter. */
  readonly firedAt?: number | undefined;
  /** When it was created, or last updated. */
  readonly changedAt: number;
  /** Its open workflows, as far as its overlap policy tracks them. Only a recent one has `startedAt`. */
  readonly running: readonly { readonly workflowId: string; readonly startedAt?: number | undefined }[];
  /** A workflow that it started since `changedAt` has completed. */
  readonly hasCompletedRun?: boolean | undefined;
}

/** The times that a hand-over leaves unfired. They go up to the Schedule's start, and at least to `until`. */
export interface Gap {
  readonly from: number;
  readonly until: number;
}

export interface ListedSchedule {
  readonly name: string;
  readonly workflowType: string;
  /** The list does not show an owner mark that is still in a payload. */
  readonly marks: Marks;
}

export interface QueueRef {
  readonly queue: string;
  readonly queueType: 'workflow' | 'activity';
}

export interface QueueState {
  readonly isPolled: boolean;
  /** Some worker has had it, so its name is no typo. */
  readonly hasServed: boolean;
  /** How long its oldest task has waited, if any waits. */
  readonly backlogAge?: number | undefined;
}

export interface OpenRun {
  readonly queue: string;
  /** How often in a row its workflow task has failed. */
  readonly failedTasks: number;
  /** Its tasks that no worker has taken. */
  readonly waits: readonly (QueueRef & { readonly since: number })[];
}

interface ScheduleRef extends Scope {
  readonly name: string;
}

export interface ScheduleReads {
  schedule: { ask: ScheduleRef; gives: LiveSchedule };
  /** The list trails the Schedules themselves by a moment. */
  'schedule-list': { ask: Scope; gives: readonly ListedSchedule[] };
  'schedule-queue': { ask: Scope & QueueRef; gives: QueueState };
  /** Absent once the workflow has closed. */
  'schedule-run': { ask: Scope & { readonly workflowId: string }; gives: OpenRun };
}

/** A write to the Schedule as it was read. It replaces all the marks. */
interface Rewrite {
  readonly id: string;
  readonly conflictToken: string;
  readonly marks: Marks;
}

export type ScheduleAction = ScheduleRef &
  (
    | {
        readonly type: 'create-schedule';
        readonly settings: Settings;
        readonly marks: Marks;
        readonly isHandOver?: boolean | undefined;
      }
    /** Sets only `fields`, and leaves the parts in `kept` as they are. */
    | (Rewrite & {
        readonly type: 'update-schedule';
        readonly settings: Settings;
        readonly fields: readonly Field[];
        readonly kept: readonly Part[];
        readonly gap?: Gap | undefined;
      })
    /** `paused` makes Git's own pause. A person's pause stays, with its note. */
    | (Rewrite & {
        readonly type: 'mark-schedule';
        readonly paused?: true | undefined;
        readonly isHandOver?: boolean | undefined;
      })
    | ({ readonly type: 'delete-schedule' } & Destructive)
  );
