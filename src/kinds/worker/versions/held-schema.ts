import * as z from 'zod';
import { countField, listField, type Parsed, textField } from '../../../core/schema-fields.js';

// What holds a worker's versions, as `workflows -o json` prints it. It is public, so fields are only ever added.

const runSchema = z.object({
  workflowId: textField('Its workflow ID.'),
  runId: textField('Its run ID.'),
  type: textField('Its workflow type.'),
  startedAt: textField('When it started, in RFC 3339.'),
  failing: z.enum(['task', 'activity']).optional().describe('Set if a workflow task or an activity is being retried.'),
});

const versionSchema = z.object({
  buildId: textField('The version.'),
  status: textField('Its state, such as `Draining`.'),
  error: textField('Set if its workflows could not be read. The fields below are then unset.').optional(),
  query: textField('The visibility query that lists all its pinned workflows.').optional(),
  count: countField('How many running workflows are pinned to it.').optional(),
  types: listField(
    z.object({ type: textField('A workflow type.'), count: countField('How many have that type.') }),
    'The commonest first. With more than 1,000 runs, some types may be left out.',
  ).optional(),
  oldest: runSchema.optional().describe('The run that started first.'),
  reportedFailing: countField(
    'How many of all its runs Temporal reports for a workflow task that keeps failing. Unset if the server does not say.',
  ).optional(),
  runs: listField(runSchema, 'Up to 100 runs, each checked for failures. The failing come first.').optional(),
});

export const heldWorkerSchema = z.object({
  key: textField('Its key under `workers`.'),
  temporalNamespace: textField('Its Temporal namespace.'),
  deploymentName: textField('Its Worker Deployment.'),
  error: textField('Set if the deployment could not be read, or lacks the build that was asked for.').optional(),
  versions: listField(versionSchema, 'All but Current and Ramping, oldest first, or those that `--build` names.'),
});

export type HeldVersion = Parsed<typeof versionSchema>;
export type HeldWorker = Parsed<typeof heldWorkerSchema>;
