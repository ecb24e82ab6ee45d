// What `-o json` prints, with the fields that the kinds add. It is public, so fields are only ever added.
import * as z from 'zod';
import { HEALTH } from '../core/reason.js';
import { dialledSchema, itemSchemaWith } from '../core/report.js';
import { listField, type Parsed, textField } from '../core/schema-fields.js';
import {
  type AboutVersion,
  aboutVersion,
  evidenceSchema,
  seriesSchema,
  versionSchema,
  WORKER_COMMANDS,
  writeFields,
} from './worker/report-fields.js';

export { type Evidence, evidenceSchema, type Series, seriesSchema } from './worker/report-fields.js';

/** An item, as far as the kinds add fields to it. */
export type Details = AboutVersion & { readonly message: string };
export const detailsOf = aboutVersion;

/** The part of its row that an item is about, unless it is about the whole row. */
export const partOf = ({ buildId }: Details) => buildId;

export const itemSchema = itemSchemaWith(versionSchema.shape);

const placeSchema = z.object({
  ...writeFields,
  temporalNamespace: textField('The Temporal namespace. It is empty for a write that concerns none.'),
});

export type WritePlace = Parsed<typeof placeSchema>;

const actionSchema = z.object({
  time: textField('In RFC 3339.'),
  action: textField('The kind of write.'),
  reason: itemSchema.shape.reason,
  verdict: itemSchema.shape.verdict,
  ...placeSchema.shape,
  message: textField('Why it was made.'),
  ...evidenceSchema.shape,
  error: textField('Set if it failed. A later record may show that it was made after all.').optional(),
});

/** All of a report but the kinds' sections. */
export const commonReportSchema = z.object({
  format: z.literal(1).describe('Within a format, fields are only ever added.'),
  name: textField('The `TemporalSync`’s name.'),
  namespace: textField('Its Kubernetes namespace.'),
  phase: z.enum(['plan', 'prepare', 'sync', 'sweep', 'watch', 'teardown', ...WORKER_COMMANDS]).describe('What ran.'),
  dryRun: z.boolean().describe('Whether writes were held back.'),
  time: textField('When it ran, in RFC 3339.'),
  outcome: z
    .enum(['failed', 'pending', 'waiting', 'done'])
    .describe('The first that holds: an error; a write that was not made; something waits; none of those.'),
  health: z
    .object({ status: z.enum(HEALTH).describe('The worst that any item gives.'), message: textField('Why.') })
    .describe('How the package stands, in the words of Argo CD.'),
  connections: listField(dialledSchema, 'What was dialled.'),
  notes: listField(itemSchema, 'Decisions about the package as a whole.'),
  actions: listField(actionSchema, 'The writes that were made, in order. The items are the state that they left.'),
  series: listField(
    seriesSchema,
    'The figures through each worker’s latest analysed rollout. Only `status` has them.',
  ).optional(),
});

export type CommonReport = Parsed<typeof commonReportSchema>;
export type Health = CommonReport['health'];
