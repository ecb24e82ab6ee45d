import * as z from 'zod';
import { countField, listField, type Parsed, textField } from '../../core/schema-fields.js';
import { holdSummary, rolloutSummary } from './rollout/summary.js';

/** Public: part of the JSON report. */
export const summarySchema = z.object({
  key: textField('Its key under `workers`.'),
  server: textField('The `hostPort` of its connection.'),
  temporalNamespace: textField('Its Temporal namespace.'),
  deploymentName: textField('Its Worker Deployment.'),
  origin: z.enum(['git', 'removed', 'orphan']).describe('In Git, removed from it, or found by `orphans`.'),
  target: textField('The build in Git.').optional(),
  current: textField('The Current build.').optional(),
  ramp: z
    .object({
      buildId: textField('Unset for a ramp to unversioned workers.').optional(),
      percentage: z.number().describe('Its share of new work.'),
    })
    .optional()
    .describe('The ramp in force.'),
  manager: textField('The manager identity.').optional(),
  hold: holdSummary,
  versions: countField('How many records Temporal holds. Unset if that could not be read.').optional(),
  cap: z
    .object({ maxVersions: countField('The cap.'), headroom: countField('The slots to keep free.') })
    .optional()
    .describe('Unset for a worker that is being retired.'),
  pods: listField(
    z.object({
      buildId: textField('The version.'),
      wanted: countField('The replicas of its Deployments.'),
      ready: countField('How many of those are Ready.'),
    }),
    'For each version that has pods. Unset unless the worker is a managed one, and the cluster was read.',
  ).optional(),
  earlier: listField(
    z.string(),
    'Up to five builds that were Current before, and may be rolled back to, latest first.',
  ).optional(),
  ...rolloutSummary,
});

export type WorkerSummary = Parsed<typeof summarySchema>;
