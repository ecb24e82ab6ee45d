import * as z from 'zod';
import type { Parsed } from '../../core/schema-fields.js';
import { countField, listField, textField } from '../../core/schema-fields.js';

/** Public: part of the JSON report. It is built on demand, because only `npm run generate` needs more than its type. */
export const summarySchema = () =>
  z.object({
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
          }),
          'Empty for all at once.',
        ),
        gate: textField('The gate’s workflow type.').optional(),
        check: textField('The check’s workflow type.').optional(),
      })
      .optional()
      .describe('The way from Current to the target.'),
  });

export type WorkerSummary = Parsed<typeof summarySchema>;
/** An emergency rollback that is in force. */
export type Hold = NonNullable<WorkerSummary['hold']>;
/** The way from Current to the target. */
export type Move = NonNullable<WorkerSummary['move']>;
