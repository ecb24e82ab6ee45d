import * as z from 'zod';
import { ownedSummarySchema } from '../../core/owned/summary.js';
import type { Parsed } from '../../core/schema-fields.js';
import { textField } from '../../core/schema-fields.js';

/** Public: part of the JSON report. */
export const summarySchema = () =>
  ownedSummarySchema().extend({
    backend: z.enum(['self-hosted', 'cloud']).describe('Where it lives.'),
    taskQueue: textField('The task queue to which it sends calls.').optional(),
  });

export type EndpointSummary = Parsed<typeof summarySchema>;
