// What the worker adds to the fields that every kind's items and writes have in a report. They are public.
import * as z from 'zod';
import { countField, listField, type Parsed, textField } from '../../core/schema-fields.js';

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

const figures = z.record(z.string(), z.union([z.number(), z.record(z.string(), z.number())]).optional());

const comparedFields = {
  buildId: textField('The build that was judged.'),
  baseline: textField('The build that it was compared with. Unset for unversioned workers.').optional(),
  rampedAt: textField('When its ramp began, in RFC 3339. Unset for a bake alone.').optional(),
};

const lookFields = {
  percentage: z.number().describe('Its share of new work, which is 100 in a bake.'),
  verdict: z.enum(['passing', 'inconclusive', 'rejected']).describe('What the figures amounted to.'),
  candidate: figures.describe('Its figures since the step began, as in a worker’s `analysis`.'),
  current: figures.describe('The other build’s.'),
};

export const evidenceSchema = z.object({
  analysis: z
    .object({ ...comparedFields, ...lookFields })
    .optional()
    .describe('The figures on which a step ended, or a build was promoted or rejected.'),
});

export type Evidence = Parsed<typeof evidenceSchema>;

export const seriesSchema = z.object({
  worker: textField('The worker’s key.'),
  ...comparedFields,
  points: listField(
    z.object({ time: textField('In RFC 3339.'), ...lookFields }),
    'Oldest first, and only where the figures changed. They are thinned evenly in time, and each step keeps its last.',
  ),
});

export type Series = Parsed<typeof seriesSchema>;

export const WORKER_COMMANDS = ['rollback', 'release', 'promote', 'pause', 'resume', 'abort', 'detach'] as const;
