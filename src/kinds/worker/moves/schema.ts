import * as z from 'zod';
import { buildId, workflowType } from '../../../manifests/sync/fields.js';

export const moveManifestSchema = z.strictObject({
  from: buildId.describe(
    'The build ID, image tag or glob that workflows are moved from. It never matches the build in Git, or the Current or Ramping version.',
  ),
  to: buildId
    .default('current')
    .describe(
      'The build that workflows are moved to, by its ID or by a tag that only it has, or `current` for the Current version.',
    ),
  workflowTypes: z
    .array(workflowType)
    .default([])
    .describe('The workflow types to move. An empty list means all of them.'),
  perPass: z.int().min(1).max(10_000).default(100).describe('The most workflows that one run of a Job tries to move.'),
  proof: z
    .enum(['task', 'replay'])
    .default('task')
    .describe(
      'With `task`, the old version stays until each run has completed a task on the new one. With `replay`, a successful replay is enough.',
    ),
  acceptFailures: z
    .int()
    .min(0)
    .max(100)
    .optional()
    .describe(
      'How many failures of moved workflows you have looked at and accept. Any more make the package Degraded and keep runs on an old build that is good, and three more stop the move.',
    ),
});
