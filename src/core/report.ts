import * as z from 'zod';
import type { CommonReason } from './finding.js';
import type { KindTypes } from './kind-types.js';
import { HEALTH } from './reason.js';
import type { Parsed } from './schema-fields.js';
import { countField, listField, textField } from './schema-fields.js';

// What `-o json` prints. It is public, so fields are only ever added.

/** Later releases add reasons and actions, so the schema lists neither. */
const reason = textField('A reason code.');
const verdict = z.enum(['keep', 'wait', 'change', 'delete', 'fail']).describe('What the reason amounts to.');

export const itemSchema = z.object({
  reason: reason,
  verdict: verdict,
  level: z.enum(['info', 'warning', 'error']).describe('An error fails the command.'),
  message: textField('What happens, why, and when that will change. The wording may change.'),
  buildId: textField('The version that it is about.').optional(),
  status: z
    .enum(['Current', 'Ramping', 'Draining', 'Drained', 'Inactive', 'Created', 'Unknown', 'Unregistered'])
    .optional()
    .describe('The version’s state. `Unregistered` is a build with no record.'),
  pinnedWorkflows: countField(
    'The running workflows that are pinned to an old version, where they were counted.',
  ).optional(),
  until: textField('When time alone will change the decision, in RFC 3339.').optional(),
  action: textField('The write that is due.').optional(),
  health: z.enum(HEALTH).optional().describe('The health that it gives the package, unless that is `Healthy`.'),
});

const actionSchema = z.object({
  time: textField('In RFC 3339.'),
  action: textField('The kind of write.'),
  reason: reason,
  verdict: verdict,
  worker: textField('The worker’s key, if the write was for a worker.').optional(),
  name: textField('The name of what was written to, unless that is a worker or a namespace.').optional(),
  temporalNamespace: textField('The Temporal namespace.'),
  buildId: textField('The version.').optional(),
  message: textField('Why it was made.'),
  error: textField('Set if it failed. A later record may show that it was made after all.').optional(),
});

/** The fields that belong to no kind. */
export const commonReportSchema = z.object({
  format: z.literal(1).describe('Within a format, fields are only ever added.'),
  name: textField('The `TemporalSync`’s name.'),
  namespace: textField('Its Kubernetes namespace.'),
  phase: z
    .enum([
      'plan',
      'prepare',
      'sync',
      'sweep',
      'teardown',
      'rollback',
      'release',
      'promote',
      'pause',
      'resume',
      'abort',
    ])
    .describe('What ran.'),
  dryRun: z.boolean().describe('Whether writes were held back.'),
  time: textField('When it ran, in RFC 3339.'),
  outcome: z
    .enum(['failed', 'pending', 'waiting', 'done'])
    .describe('The first that holds: an error; a write that was not made; something waits; none of those.'),
  health: z
    .object({ status: z.enum(HEALTH).describe('The worst that any item gives.'), message: textField('Why.') })
    .describe('How the package stands, in the words of Argo CD.'),
  connections: listField(
    z.object({
      name: textField('The connection’s name.'),
      address: textField('The address dialled.'),
      credentials: textField('Where the credentials came from.'),
    }),
    'What was dialled.',
  ),
  notes: listField(itemSchema, 'Decisions about the package as a whole.'),
  actions: listField(actionSchema, 'The writes that were made, in order. The items are the state that they left.'),
});

export type CommonReport = Parsed<typeof commonReportSchema>;
export type Health = CommonReport['health'];
export type Dialled = CommonReport['connections'][number];

export interface ReportItemOf<T extends KindTypes> extends Parsed<typeof itemSchema> {
  readonly reason: T['reason'] | CommonReason;
  readonly action?: T['action']['type'] | undefined;
}

export interface ActionRecordOf<T extends KindTypes> extends Parsed<typeof actionSchema> {
  readonly reason: T['reason'] | CommonReason;
  readonly action: T['action']['type'];
}

/** How one row stands, and the decisions about it. */
export type ReportedOf<T extends KindTypes> = T['summary'] & { readonly items: readonly ReportItemOf<T>[] };
