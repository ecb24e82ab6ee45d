import * as z from 'zod';
import { SECOND } from '../../../core/duration.js';
import { GROUP } from '../../../core/labels.js';
import { isExactJson, temporalNamespace, text, workflowType } from '../../../manifests/sync/fields.js';
import { duration, says } from '../../../manifests/sync/validate.js';
import { zoneNamed } from '../plan/zone.js';
import { OVERLAPS } from '../types.js';

export const scheduleId = text
  .max(200)
  .refine(
    (id) => id === id.trim() && !/\p{Cc}/u.test(id),
    says('holds a control character, or a space at one end.', 'Remove it.'),
  );

/** JavaScript also takes abbreviations such as PST and IST, which the IANA database, and so the server, lacks. */
const ZONES_OF_THREE_LETTERS = 'CET EET EST GMT HST MET MST PRC ROC ROK UCT UTC WET'.split(' ');

/** The server reads its zone files by name, so it is stricter about letter case than JavaScript is. */
export function isTimeZone(name: string): boolean {
  if (!/^[A-Z][\w+-]*(\/[A-Z][\w+-]*)*$/.test(name) || !zoneNamed(name)) return false;
  if (/^[A-Z]{3}$/i.test(name)) return ZONES_OF_THREE_LETTERS.includes(name);
  const usual = new Intl.DateTimeFormat('en-US', { timeZone: name }).resolvedOptions().timeZone;
  return usual === name || usual.toLowerCase() !== name.toLowerCase();
}

export const NOT_A_ZONE = [
  'is not the name of a time zone.',
  'Write it as the IANA database does, such as Europe/Berlin.',
] as const;

const seconds = duration.refine((time) => time % SECOND === 0, says('is not a whole number of seconds.', 'Round it.'));
// A refinement, because strict validators refuse a JSON Schema that names a format.
const isTime = (written: string) => z.iso.datetime({ offset: true }).safeParse(written).success;
const time = z
  .string()
  .refine(isTime, says('is not a time with an offset.', 'Write it like "2030-01-31T09:30:00Z".'))
  .transform((written) => Math.floor(Date.parse(written) / SECOND) * SECOND)
  .refine((value) => value > 0, says('is too early.', 'Use a time after 1970.'));
const json = z
  .unknown()
  .refine(isExactJson, says('holds a number that JSON cannot carry exactly.', 'Put it in quotes.'));
const interval = z
  .strictObject({
    every: seconds
      .refine((every) => every > 0, says('is too short.', 'Make it at least 1s.'))
      .describe('The time between two firings.'),
    offset: seconds
      .optional()
      .describe('How far they are shifted from whole multiples of `every`, counted from 1970 in UTC.'),
  })
  .refine(
    ({ every, offset = 0 }) => !(offset >= every && every > 0),
    says('has an offset that is not less than `every`.', 'Make the offset smaller.'),
  );
const workflow = z.strictObject({
  type: workflowType.describe('The workflow type.'),
  taskQueue: text.describe('The task queue.'),
  id: text
    .optional()
    .describe('What each workflow’s ID starts with. Unset: the Schedule’s ID, and an existing Schedule keeps its own.'),
  input: z
    .array(json)
    .optional()
    .describe('The workflow’s arguments, one entry each. They are sent as plain JSON, with no codec.'),
  timeouts: z
    .strictObject({
      execution: duration.optional().describe('For the whole workflow, with its retries and continuations.'),
      run: duration.optional().describe('For one run.'),
      task: duration.optional().describe('For one workflow task.'),
    })
    .optional()
    .describe('The workflow’s timeouts.'),
  retry: z
    .strictObject({
      initialInterval: duration.optional().describe('The wait before the first retry.'),
      backoffCoefficient: z.number().min(1).optional().describe('How much longer each wait is than the one before.'),
      maximumInterval: duration.optional().describe('The longest wait.'),
      maximumAttempts: z
        .int()
        .min(0)
        .max(2 ** 31 - 1)
        .optional()
        .describe('The most attempts. 0 means no limit.'),
      nonRetryableErrorTypes: z.array(text).optional().describe('The error types that end the retries.'),
    })
    // The server accepts such a Schedule, and then refuses to start each of its workflows.
    .refine(
      ({ initialInterval, maximumInterval, maximumAttempts }) =>
        !maximumInterval || maximumAttempts === 1 || maximumInterval >= (initialInterval || SECOND),
      says(
        'has a maximumInterval below its initialInterval (1s by default), so no workflow could start.',
        'Raise maximumInterval, or lower initialInterval.',
      ),
    )
    .optional()
    .describe('The workflow’s retry policy. Without one it is not retried.'),
  memo: z
    .record(
      text.refine((key) => !key.startsWith(`${GROUP}/`), says('is reserved for the owner mark.', 'Use another key.')),
      json,
    )
    .optional()
    .describe('The workflow’s memo.'),
  searchAttributes: z
    .record(text, json)
    .optional()
    .describe('The workflow’s search attributes. The namespace must have each of them.'),
});

export const scheduleSpecSchema = z.strictObject({
  scheduleId: scheduleId.optional().describe('The Schedule’s ID. Default: `metadata.name`.'),
  temporalNamespace: temporalNamespace.optional().describe('Its Temporal namespace. Default: as for a worker.'),
  connection: text
    .optional()
    .describe('The connection to its server. Default: that of its namespace, or as for a worker.'),
  cron: z
    .array(text.max(1000))
    .max(100)
    .optional()
    .describe('Cron expressions, as Temporal reads them. It fires at the times of each.'),
  intervals: z.array(interval).max(100).optional().describe('Fixed intervals. It fires at their times too.'),
  timeZone: text
    .refine(isTimeZone, says(...NOT_A_ZONE))
    .optional()
    .describe('The zone in which `cron` is read. Default: `UTC`.'),
  jitter: duration.optional().describe('Each firing is put off by a random time up to this long.'),
  startAt: time.optional().describe('It does not fire before this time.'),
  endAt: time.optional().describe('It does not fire after this time.'),
  overlap: z
    .enum(OVERLAPS)
    .optional()
    .describe('What happens when the last workflow is still running. Default: `Skip`.'),
  catchupWindow: duration
    .refine((window) => window >= 10 * SECOND, says('is too short.', 'Make it at least 10s.'))
    .optional()
    .describe('How late a firing may still happen after the server was down. Default: `365d`.'),
  pauseOnFailure: z
    .boolean()
    .optional()
    .describe('Pauses the Schedule when one of its workflows fails or times out. Default: `false`.'),
  paused: z
    .boolean()
    .optional()
    .describe('`true` pauses it, and `false` undoes any pause. Unset, a person’s pause is left as it is.'),
  workflow: workflow.describe('The workflow that it starts.'),
});
