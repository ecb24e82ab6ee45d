import * as z from 'zod';
import { isMapping, valueAt } from '../../../manifests/krm/index.js';
import type { Context } from '../../../manifests/sync/context.js';
import { buildId, deploymentName, entryKey, temporalNamespace, text } from '../../../manifests/sync/fields.js';
import { respelt } from '../../../manifests/sync/respell.js';
import { moveManifestSchema } from '../moves/schema.js';
import { orphanSchema } from '../retirement/schema.js';
import { rollbackManifestSchema, rolloutManifestSchema } from '../rollout/schema.js';
import { sunsetManifestSchema } from '../versions/schema.js';

// Every field is optional here, because an entry is laid over `defaults`. What both leave out is filled in afterwards.

export const workerSchema = z.strictObject({
  external: z
    .boolean()
    .optional()
    .describe(
      'Set this if the worker’s pods are run by something other than a managed Deployment or a controller’s resource in this package. Default: `false`.',
    ),
  connection: text
    .optional()
    .describe('The name of the connection to the worker’s server. Default: `default`, or the only one.'),
  temporalNamespace: temporalNamespace
    .optional()
    .describe('The worker’s Temporal namespace. Default: the one that the package declares, if it declares just one.'),
  deploymentName: deploymentName
    .optional()
    .describe('The name of the worker’s Worker Deployment in Temporal. Default: `<namespace>/<key>`.'),
  buildId: buildId
    .optional()
    .describe(
      'The build that should serve. Default: the image tag and a content hash for a managed worker; ' +
        'none for an external one, which is then only pruned.',
    ),
  buildIdIgnores: z
    .array(text)
    .optional()
    .describe(
      'The fields (globs) that a managed worker’s build ID leaves out of its hash, such as `metadata.annotations.rollme`. ' +
        'A change to one of them updates the version in place and makes no new one.',
    ),
  rollout: rolloutManifestSchema
    .optional()
    .describe(
      'How a new build gets traffic. On a controller worker’s own entry, it takes routing from the controller.',
    ),
  rollback: rollbackManifestSchema.optional().describe('How an earlier build gets traffic back.'),
  sunset: sunsetManifestSchema.optional().describe('When old versions lose their pods and their records.'),
  moves: z
    .array(moveManifestSchema)
    .optional()
    .describe('Rules that move running workflows from the build that they are pinned to onto another build.'),
  suspend: z
    .array(buildId)
    .optional()
    .describe('The builds, by ID or image tag, whose pods stay stopped, even though workflows are pinned to them.'),
  actAs: z
    .array(text)
    .optional()
    .describe(
      'The manager identities (globs) that the Jobs may write under when one of them holds the Worker Deployment. Default: `temporal-worker-controller*` under a controller.',
    ),
  takeOverFrom: z
    .array(text)
    .optional()
    .describe('The manager identities (globs) that the Jobs may replace with this package’s own.'),
  migrate: z
    .boolean()
    .optional()
    .describe(
      'Keeps the original, unversioned Deployment running while the first version takes over from it. Default: `false`.',
    ),
  follower: z
    .boolean()
    .optional()
    .describe(
      'Set this if another installation routes and prunes this worker in Temporal. The Jobs then look after only this cluster’s pods. Default: `false`.',
    ),
  deletionPolicy: z
    .enum(['delete', 'retain'])
    .optional()
    .describe(
      'Whether the worker is retired (`delete`) or left alone (`retain`) once it leaves Git. Default: `delete`.',
    ),
});

export type WorkerManifest = z.output<typeof workerSchema>;

/** The fields that workers add to the `TemporalSync`'s spec. */
export const syncFields = {
  defaults: workerSchema.nullish().describe('Worker fields, merged under every worker.'),
  workers: z
    .record(entryKey, workerSchema.nullable())
    .nullish()
    .describe('Workers, by key. A key must match a Deployment or a controller’s resource, unless it is external.'),
  orphans: z.array(orphanSchema).nullish().describe('Worker Deployments to retire if Git does not declare them.'),
};

/** Those of them that passed the schema. */
export function fieldsOf({ spec }: Context) {
  return spec as z.output<z.ZodObject<typeof syncFields>>;
}

/** The entries under `workers`. A faulty one is undefined, so that the faults of the others are found in the same run. */
export function workerEntries({ sync }: Context): Map<string, WorkerManifest | undefined> {
  const written = valueAt(sync.value, ['spec', 'workers']);
  const entries = isMapping(written) ? Object.entries(written) : [];
  return new Map(entries.map(([key, value]) => [key, workerSchema.safeParse(respelt(workerSchema, value ?? {})).data]));
}
