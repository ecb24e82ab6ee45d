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

/** A zone's name in the letter case that the server needs, where that is known. One that it takes stays as it is. */
export function usualZoneName(written: string): string {
  const name = written.replaceAll(' ', '_');
  if (isTimeZone(name) || !zoneNamed(name)) return name;
  const usual = new Intl.DateTimeFormat('en-US', { timeZone: name }).resolvedOptions().timeZone;
  if (usual.toLowerCase() === name.toLowerCase()) return usual;
  if (name.length === 3) return name.toUpperCase();
  // JavaScript knows some zones, such as Asia/Kolkata, only by an older name.
  const capitalised = name.toLowerCase().replace(/^us\b|utc$|(?<![a-z])[a-z]/g, (start) => start.toUpperCase());
  return /^((Asia|Europe|US)\/[a-z_]+|Etc\/UTC)$/i.test(name) ? capitalised : name;
}

export const NOT_A_ZONE = [
  'is not the name of a time zone.',
  'Write it as the IANA database does, such as Europe/Berlin.',
] as const;

const seconds = duration.refine((time) => time % SECOND === 0, says('is not a whole number of seconds.', 'Round it.'));
const TIME = /^(\d{4}-\d\d-\d\d)(?:[T ](\d\d?:\d\d)(:\d\d)?(?:\.\d+)? ?(Z|UTC|[+-]\d\d(?::?\d\d)?)?)?$/;

/** One that `isLocal` has no offset, so `at` is what the clocks of the Schedule's zone show. */
function timeIn(written: string): { at: number; isLocal: boolean } | undefined {
  const [, date, minutes = '00:00', seconds = ':00', zone] = TIME.exec(written.toUpperCase()) ?? [];
  const offset = zone?.replace(/^(...):?(\d\d)?$/, (_, hours, rest = '00') =>
    hours === 'UTC' ? 'Z' : `${hours}:${rest}`,
  );
  const whole = `${date}T${minutes.padStart(5, '0')}${seconds}${offset ?? 'Z'}`;
  const isValid = z.iso.datetime({ offset: true }).safeParse(whole).success;
  return isValid ? { at: Date.parse(whole), isLocal: zone === undefined } : undefined;
}

// A refinement, because strict validators refuse a JSON Schema that names a format.
const timeFrom = (text: z.ZodString) =>
  text
    .refine(timeIn, says('is not a time.', 'Write it like "2030-01-31 09:30", or "2030-01-31T09:30:00Z".'))
    .transform((written) => timeIn(written) ?? z.NEVER)
    .refine(({ at }) => at > 0, says('is too early.', 'Use a time after 1970.'));
const withTimeOfDay = z
  .string()
  .refine(
    (written) => !/^\d{4}-\d\d-\d\d$/.test(written),
    says('is a date alone, which may mean its start or its end.', 'Add a time of day, such as 23:59.'),
  );
const calendarField = (values: string, usual: string) =>
  z
    .union(
      [z.string().regex(/^[^#]+$/, says('is empty, or holds a #.', 'Write a number, a list or a range.')), z.int()],
      says('has the wrong type.', 'Write it as one text, such as "1,15".'),
    )
    .optional()
    .describe(`${values}, as in a cron expression. Default: \`${usual}\`.`);
const calendar = z.strictObject({
  second: calendarField('The seconds', '0'),
  minute: calendarField('The minutes', '0'),
  hour: calendarField('The hours', '0'),
  dayOfMonth: calendarField('The days of the month', '*'),
  month: calendarField('The months', '*'),
  dayOfWeek: calendarField('The days of the week', '*'),
  year: calendarField('The years', '*'),
});
/** A text in place of the list has an entry on each line. */
const lines = (most: number) =>
  z.preprocess(
    (written) => (typeof written === 'string' ? written.split('\n').filter((line) => line.trim()) : written),
    z.array(text.max(1000)).max(most),
  );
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
  cron: lines(100).optional().describe('Cron expressions. It fires at the times of each.'),
  calendars: z
    .array(calendar)
    .max(100)
    .optional()
    .describe('The same with named fields. It fires when all the fields of one match.'),
  intervals: z.array(interval).max(100).optional().describe('Fixed intervals. It fires at their times too.'),
  exclude: lines(500)
    .optional()
    .describe('Dates such as `2030-12-25`, or cron expressions, at which it does not fire.'),
  timeZone: text
    .overwrite(usualZoneName)
    .refine(isTimeZone, says(...NOT_A_ZONE))
    .optional()
    .describe('The zone in which all but `intervals` is read. Default: `UTC`.'),
  jitter: duration.optional().describe('Each firing is put off by a random time up to this long.'),
  startAt: timeFrom(z.string()).optional().describe('It does not fire before this time.'),
  endAt: timeFrom(withTimeOfDay).optional().describe('It does not fire after this time.'),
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
