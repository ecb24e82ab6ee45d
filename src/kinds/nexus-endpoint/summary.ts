import * as z from 'zod';
import type { Parsed } from '../../core/schema-fields.js';
import { textField } from '../../core/schema-fields.js';
import { ownedSummarySchema } from '../owned/summary.js';

/** Public: part of the JSON report. */
export const summarySchema = ownedSummarySchema.extend({
  backend: z.enum(['self-hosted', 'cloud']).describe('Where it lives.'),
  taskQueue: textField('The task queue to which it sends calls.').optional(),
});

export type EndpointSummary = Parsed<typeof summarySchema>;
