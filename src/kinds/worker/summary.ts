import * as z from 'zod';
import type { Parsed } from '../../core/schema-fields.js';
import { countField, listField, textField } from '../../core/schema-fields.js';

const figures = (description: string) =>
  z
    .object({
      runs: countField('The runs that met the build during the step.'),
      failedWorkflows: countField('Those that failed or timed out.'),
      failingTasks: countField('Those whose workflow task is being retried.'),
      failingActivities: countField('Those with an activity that is being retried.'),
    })
    .describe(description);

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
  hold: z
    .object({
      buildId: textField('The build that it holds.'),
      by: textField('Who ran `rollback`, as user@host.').optional(),
      since: textField('When, in RFC 3339.').optional(),
    })
    .optional()
    .describe('The emergency rollback in force.'),
  versions: countField('How many records Temporal holds. Unset if that could not be read.').optional(),
  cap: z
    .object({ maxVersions: countField('The cap.'), headroom: countField('The slots to keep free.') })
    .optional()
    .describe('Unset for a worker that is being retired.'),
  move: z
    .object({
      kind: z.enum(['rollout', 'rollback']).describe('Forward or back.'),
      steps: listField(
        z.object({
          rampPercentage: z.number().describe('The share of new work.'),
          pauseDuration: z.number().describe('In milliseconds.'),
          approval: z.literal(true).optional().describe('Set if it needs an approval.'),
        }),
        'Empty for all at once.',
      ),
      gate: textField('The gate’s workflow type.').optional(),
      check: textField('The check’s workflow type.').optional(),
      analysis: z.literal(true).optional().describe('Set if each step is analysed.'),
    })
    .optional()
    .describe('The way from Current to the target.'),
  steering: z
    .object({
      pausedBy: textField('Who paused it.').optional(),
      isRejected: z.boolean().describe('Whether the target is rejected.'),
      revision: countField('How often it was paused or resumed. Unset if that could not be read.').optional(),
      epoch: z.number().describe('When Current or the ramp’s build last changed, in milliseconds since 1970.'),
    })
    .optional()
    .describe('What has been decided about that move.'),
  analysis: z
    .object({
      verdict: z.enum(['passing', 'inconclusive', 'rejected']).describe('What the figures amount to so far.'),
      candidate: figures('The new build’s figures.'),
      current: figures('Current’s figures.'),
      workflowIds: listField(z.string(), 'A few of the new build’s runs that failed or are failing.'),
      unseen: listField(z.string(), 'The signals that the server does not give.'),
    })
    .optional()
    .describe('The analysis of the present step.'),
});

export type WorkerSummary = Parsed<typeof summarySchema>;
/** An emergency rollback that is in force. */
export type Hold = NonNullable<WorkerSummary['hold']>;
/** The way from Current to the target. */
export type Transition = NonNullable<WorkerSummary['move']>;
export type AnalysisSummary = NonNullable<WorkerSummary['analysis']>;
