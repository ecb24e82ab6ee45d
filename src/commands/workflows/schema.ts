import * as z from 'zod';
import { listField, type Parsed, textField } from '../../core/schema-fields.js';
import { commonReportSchema } from '../../kinds/report.js';
import { heldWorkerSchema } from '../../kinds/worker/versions/held-schema.js';

// What `workflows -o json` prints. It is public, so fields are only ever added.

export const workflowsSchema = z.object({
  format: z.literal(1).describe('Within a format, fields are only ever added.'),
  time: textField('When it ran, in RFC 3339.'),
  connections: commonReportSchema.shape.connections,
  outcome: z.enum(['failed', 'done']).describe('`failed`: something could not be read.'),
  workers: listField(heldWorkerSchema, 'The workers that were asked for.'),
});

export type Workflows = Parsed<typeof workflowsSchema>;
