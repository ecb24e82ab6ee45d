import * as z from 'zod';
import { EVENTS } from '../core/intent.js';
import { type Parsed, textField } from '../core/schema-fields.js';

/** Public: the body of a webhook with the format `json`. */
export const notificationSchema = z.object({
  format: z.literal(1).describe('Within a format, fields are only ever added.'),
  id: textField('The same in every delivery of this event, so that a receiver can drop a repeat.'),
  event: z.enum(EVENTS).describe('What happened.'),
  time: textField('When it was noticed, in RFC 3339.'),
  name: textField('The `TemporalSync`’s name.'),
  namespace: textField('Its Kubernetes namespace.'),
  subject: z
    .object({
      type: textField('`worker`, `namespace`, `schedule` or `nexus-endpoint`.'),
      name: textField('A worker’s key, or else its name in Temporal.'),
      temporalNamespace: textField('The Temporal namespace.').optional(),
    })
    .optional()
    .describe('What it is about, unless that is the whole package.'),
  buildId: textField('The version.').optional(),
  reason: textField('A reason code. `recovered` has none.').optional(),
  message: textField('What happened, and why. The wording may change.'),
  command: textField('The command to run next.'),
});

const rowSchema = z.object({
  /** A worker's Current build, or an empty text if it is known to have none. */
  current: z.string().optional(),
  /** The build that was Current before that. */
  previous: z.string().optional(),
  /** False once its delete has been announced. */
  exists: z.boolean().optional(),
  /** What has been announced and still holds. One with a `scope`, such as a step of a ramp, holds for as long as that does. */
  standing: z.array(z.object({ key: z.string(), scope: z.string().optional() })),
  /** The reason codes by which it makes the package Degraded. */
  faults: z.array(z.string()),
});

/** What the receivers have been told, and what they are still to be sent. */
export const outboxSchema = z.object({
  format: z.literal(1),
  /** The latest applications of the intent that had receivers. A report about any other shows that they were off. */
  applied: z.array(z.string()),
  rows: z.record(z.string(), rowSchema),
  /** The reason codes that have been announced since the package last recovered. */
  faults: z.array(z.string()),
  /** Oldest first, each with the receivers that have not had it. */
  queue: z.array(z.object({ notification: notificationSchema, to: z.array(z.string()) })),
  /** By receiver: the pass that is sending to it. */
  claims: z.record(z.string(), z.object({ by: z.string(), until: z.number() })),
});

export type Notification = Parsed<typeof notificationSchema>;
export type Outbox = Parsed<typeof outboxSchema>;
export type ToldRow = Parsed<typeof rowSchema>;

export const EMPTY_OUTBOX: Outbox = { format: 1, applied: [], rows: {}, faults: [], queue: [], claims: {} };
