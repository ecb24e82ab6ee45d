// What the worker adds to the fields that every kind's items and writes have in a report. They are public.
import * as z from 'zod';
import { countField, type Parsed, textField } from '../../core/schema-fields.js';

export const versionSchema = z.object({
  buildId: textField('The version that it is about.').optional(),
  status: z
    .enum(['Current', 'Ramping', 'Draining', 'Drained', 'Inactive', 'Created', 'Unknown', 'Unregistered'])
    .optional()
    .describe('The version’s state. `Unregistered` is a build with no record.'),
  pinnedWorkflows: countField(
    'The running workflows that are pinned to an old version, where they were counted.',
  ).optional(),
});

/** Set on an item that is about one version. */
export type AboutVersion = Parsed<typeof versionSchema>;

export function aboutVersion({ buildId, status, pinnedWorkflows }: AboutVersion): AboutVersion {
  return { buildId, status, pinnedWorkflows };
}

export const writeFields = {
  worker: textField('The worker’s key, if the write was for a worker.').optional(),
  name: textField('The name of what was written to, unless that is a worker or a namespace.').optional(),
  buildId: textField('The version.').optional(),
};

export const WORKER_COMMANDS = ['rollback', 'release', 'promote', 'pause', 'resume', 'abort'] as const;
