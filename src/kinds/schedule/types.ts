import * as z from 'zod';
import { DAY } from '../../core/duration.js';
import type { Scope } from '../../core/facts.js';
import type { OwnedLive, OwnedSpec } from '../../core/owned/types.js';
import { ownedEntrySchema } from '../../core/owned/types.js';
import type { Parsed } from '../../core/schema-fields.js';
import type { SCHEDULE_REASONS } from './reasons.js';
import type { ScheduleSummary } from './summary.js';

declare module '../../core/kind.js' {
  interface KindTypes {
    schedules: {
      type: 'schedule';
      entry: ScheduleEntry;
      summary: ScheduleSummary;
      action: ScheduleAction;
      reason: keyof typeof SCHEDULE_REASONS;
    };
  }
}

declare module '../../core/intent.js' {
  interface Intent {
    readonly schedules?: readonly Schedule[] | undefined;
    readonly scheduleDeletion?: { readonly maxDeletes: number } | undefined;
  }
}

declare module '../../core/facts.js' {
  interface Reads extends ScheduleReads {}
}

export const MAX_DELETES = 10;

/** Temporal numbers them from 1, in this order. */
export const OVERLAPS = ['Skip', 'BufferOne', 'BufferAll', 'CancelOther', 'TerminateOther', 'AllowAll'] as const;

/** What the server takes for a field that is unset. */
export const USUAL = { timeZone: 'UTC', overlap: 'Skip', catchupWindow: 365 * DAY } as const;

/** The settings in a stored intent. Times and durations are milliseconds. The manifest's schema may grow stricter; this may not. */
export function settingsSchema() {
  const [text, number] = [z.string(), z.number().optional()];
  const values = z.record(text, z.unknown()).optional();
  return z.object({
    cron: z.array(text).optional(),
    intervals: z.array(z.object({ every: z.number(), offset: number })).optional(),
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
}

export type Settings = Parsed<typeof settingsSchema>;

export interface Schedule extends OwnedSpec, Settings {
  readonly connection: string;
}

export const scheduleEntrySchema = ownedEntrySchema.extend({
  /** When last seen it could fire only so many more times. Made again from Git, it would fire for ever. */
  limited: z.literal(true).optional(),
});

export type ScheduleEntry = z.infer<typeof scheduleEntrySchema>;

/** A field of the manifest, by its path under `spec`. */
export type Field = Exclude<keyof Settings, 'workflow'> | `workflow.${keyof Settings['workflow']}`;

export interface LiveSchedule extends OwnedLive {
  /** Base64. */
  readonly conflictToken: string;
  readonly settings: Settings;
  /** The fields that hold a payload which is not plain JSON. They differ from whatever Git has. */
  readonly opaque: readonly Field[];
  /** The times that it skips, as cron expressions. Git has no field for them, so they survive an update. */
  readonly exclusions: readonly string[];
  /** How many more times it may fire, if someone has limited that. Git has no field for this either. */
  readonly remainingActions?: number | undefined;
  /** It is paused, and Git paused it. */
  readonly isPausedByUs: boolean;
}

interface ScheduleRef extends Scope {
  readonly name: string;
}

export interface ScheduleReads {
  schedule: { ask: ScheduleRef; gives: LiveSchedule };
  /** The list trails the Schedules themselves by a moment. */
  'schedule-ids': { ask: Scope; gives: readonly string[] };
}

export type ScheduleAction = ScheduleRef &
  (
    | {
        readonly type: 'create-schedule';
        readonly settings: Settings;
        readonly owner: string;
        readonly creation: string;
      }
    /** Sets only `fields`, and the owner mark. */
    | {
        readonly type: 'update-schedule';
        readonly id: string;
        readonly conflictToken: string;
        readonly settings: Settings;
        readonly fields: readonly Field[];
        readonly owner: string;
      }
    | { readonly type: 'delete-schedule' }
  );
