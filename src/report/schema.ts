import * as z from 'zod';
import type { Action } from '../core/action.js';
import type { ReasonCode } from '../core/item.js';
import type { KindName } from '../core/kind.js';
import type { Report } from '../core/report.js';
import type { Shape } from '../core/schema-fields.js';
import { listField, textField } from '../core/schema-fields.js';
import { perKind } from '../kinds/registry.js';

/** Later releases add reasons and actions, so the schema lists neither. */
const open = <T extends string>(description: string) => z.string().describe(description) as unknown as z.ZodType<T>;

const reason = open<ReasonCode>('A reason code.');
const verdict = z.enum(['keep', 'wait', 'change', 'delete', 'fail']).describe('What the reason amounts to.');

export const itemSchema = z.object({
  reason,
  verdict,
  level: z.enum(['info', 'warning', 'error']).describe('An error fails the command.'),
  message: textField('What happens, why, and when that will change. The wording may change.'),
  buildId: textField('The version that it is about.').optional(),
  status: z
    .enum(['Current', 'Ramping', 'Draining', 'Drained', 'Inactive', 'Created', 'Unknown', 'Unregistered'])
    .optional()
    .describe('The version’s state. `Unregistered` is a build with no record.'),
  until: textField('When time alone will change the decision, in RFC 3339.').optional(),
  action: open<Action['type']>('The write that is due.').optional(),
});

const items = listField(itemSchema, 'The decisions about it.');

const action = z.object({
  time: textField('In RFC 3339.'),
  action: open<Action['type']>('The kind of write.'),
  reason,
  verdict,
  worker: textField('The worker’s key, unless the write was to a namespace.').optional(),
  temporalNamespace: textField('The Temporal namespace.'),
  buildId: textField('The version.').optional(),
  message: textField('Why it was made.'),
  error: textField('Set if it failed. A later record may show that it was made after all.').optional(),
});

export const reportSchema = z.object({
  format: z.literal(1).describe('Within a format, fields are only ever added.'),
  name: textField('The `TemporalSync`’s name.'),
  namespace: textField('Its Kubernetes namespace.'),
  phase: z.enum(['plan', 'prepare', 'sync', 'sweep', 'teardown', 'rollback', 'release']).describe('What ran.'),
  dryRun: z.boolean().describe('Whether writes were held back.'),
  time: textField('When it ran, in RFC 3339.'),
  outcome: z
    .enum(['failed', 'pending', 'waiting', 'done'])
    .describe('The first that holds: an error; a write that was not made; something waits; none of those.'),
  connections: listField(
    z.object({
      name: textField('The connection’s name.'),
      address: textField('The address dialled.'),
      credentials: textField('Where the credentials came from.'),
    }),
    'What was dialled.',
  ),
  ...perKind(({ report }) => listField(report.schema().extend({ items }), report.section)),
  notes: listField(itemSchema, 'Decisions about the package as a whole.'),
  actions: listField(action, 'The writes that were made, in order. The items are the state that they left.'),
});

// These stop compiling when the schema and `Report` drift apart.
type Common<T> = Shape<Omit<T, KindName>>;
({}) as Common<Report> satisfies Common<z.infer<typeof reportSchema>>;
({}) as Common<z.infer<typeof reportSchema>> satisfies Common<Report>;
