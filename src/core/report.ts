import * as z from 'zod';
import type { Action } from './action.js';
import type { ReasonCode } from './item.js';
import type { KindName, SummaryOf } from './kind.js';
import { HEALTH } from './reason.js';
import type { Parsed } from './schema-fields.js';
import { countField, listField, textField } from './schema-fields.js';

// What `-o json` prints. It is public, so fields are only ever added. The schemas are built on demand.

/** Later releases add reasons and actions, so the schema lists neither. */
const open = <T extends string>(description: string) => z.string().describe(description) as unknown as z.ZodType<T>;

const reason = () => open<ReasonCode>('A reason code.');
const verdict = () => z.enum(['keep', 'wait', 'change', 'delete', 'fail']).describe('What the reason amounts to.');

export const itemSchema = () =>
  z.object({
    reason: reason(),
    verdict: verdict(),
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
    action: open<Action['type']>('The write that is due.').optional(),
    health: z.enum(HEALTH).optional().describe('The health that it gives the package, unless that is `Healthy`.'),
  });

const actionSchema = () =>
  z.object({
    time: textField('In RFC 3339.'),
    action: open<Action['type']>('The kind of write.'),
    reason: reason(),
    verdict: verdict(),
    worker: textField('The worker’s key, if the write was for a worker.').optional(),
    name: textField('The name of what was written to, unless that is a worker or a namespace.').optional(),
    temporalNamespace: textField('The Temporal namespace.'),
    buildId: textField('The version.').optional(),
    message: textField('Why it was made.'),
    error: textField('Set if it failed. A later record may show that it was made after all.').optional(),
  });

/** The fields that belong to no kind. */
export const commonReportSchema = () =>
  z.object({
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
    notes: listField(itemSchema(), 'Decisions about the package as a whole.'),
    actions: listField(actionSchema(), 'The writes that were made, in order. The items are the state that they left.'),
  });

export type ReportItem = Parsed<typeof itemSchema>;
export type ActionRecord = Parsed<typeof actionSchema>;
export type Health = Report['health'];
export type Dialled = Report['connections'][number];

/** How one row stands, and the decisions about it. */
export type Reported<N extends KindName = KindName> = SummaryOf<N> & { readonly items: readonly ReportItem[] };

type Sections = { readonly [N in KindName]: readonly Reported<N>[] };

export interface Report extends Parsed<typeof commonReportSchema>, Sections {}
