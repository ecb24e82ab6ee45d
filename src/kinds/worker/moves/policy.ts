import * as z from 'zod';
import type { Parsed } from '../../../core/schema-fields.js';

// A move, as the intent stores it. It shares nothing with the manifest’s schema, which may grow stricter.

const amount = z.number().min(0);

export const moveRuleSchema = z.object({
  /** A glob. */
  from: z.string(),
  /** A build ID, a tag, or `current`. */
  to: z.string(),
  workflowTypes: z.array(z.string()),
  perPass: amount,
  acceptFailures: amount.optional(),
  proof: z.enum(['task', 'replay']).catch('task'),
});

export type MoveRule = Parsed<typeof moveRuleSchema>;
