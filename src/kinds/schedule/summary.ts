import * as z from 'zod';
import type { Parsed } from '../../core/schema-fields.js';
import { listField, textField } from '../../core/schema-fields.js';
import { ownedSummarySchema } from '../owned/summary.js';

/** Public: part of the JSON report. */
export const summarySchema = ownedSummarySchema.extend({
  workflowType: textField('The workflow that it starts.').optional(),
  taskQueue: textField('The task queue on which it starts it.').optional(),
  paused: z.boolean().optional().describe('Whether it is paused on the server.'),
  overwrites: textField('What bringing it in line with Git destroys, which no revert puts back.').optional(),
  timeZone: textField('The zone of `next`.').optional(),
  next: listField(
    z.string(),
    'Its next three times as Git declares it, without jitter, in RFC 3339 in its own zone. `apply` leaves them out for a Schedule that is as Git declares it.',
  ).optional(),
  upcoming: listField(
    z.string(),
    'In a Job’s report, the next five times that Temporal gave then, in RFC 3339.',
  ).optional(),
  nextBefore: listField(z.string(), 'The same as the server has it, where that differs.').optional(),
});

export type ScheduleSummary = Parsed<typeof summarySchema>;
