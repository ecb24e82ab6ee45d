import * as z from 'zod';
import type { Parsed } from '../../../core/schema-fields.js';

// `analysis`, as the intent stores it. It shares nothing with the manifest’s schema, which may grow stricter.

const amount = z.number().min(0);

export const analysisSchema = z.object({
  minSamples: amount,
  /** In percentage points. */
  maxFailureIncrease: amount,
  inconclusive: z.enum(['wait', 'proceed']).catch('wait'),
  ignoreWorkflowTypes: z.array(z.string()),
});

export type Analysis = Parsed<typeof analysisSchema>;
