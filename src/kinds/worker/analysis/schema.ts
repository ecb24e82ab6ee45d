import * as z from 'zod';
import { workflowType } from '../../../manifests/sync/fields.js';

export const analysisManifestSchema = z.strictObject({
  minSamples: z
    .int()
    .min(1)
    .default(20)
    .describe('How many workflow runs the new build needs in each step before it can pass that step.'),
  maxFailureIncrease: z
    .number()
    .min(0)
    .lt(100)
    .default(5)
    .describe('By how many percentage points the new build’s failure rate may exceed the Current version’s.'),
  inconclusive: z
    .enum(['wait', 'proceed'])
    .default('wait')
    .describe('What a step does if its pause ends with the build neither passed nor rejected.'),
  ignoreWorkflowTypes: z
    .array(workflowType)
    .default([])
    .describe('The workflow types that the comparison leaves out, for both builds.'),
});
