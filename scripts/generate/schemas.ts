import * as z from 'zod';
import { diffSchema } from '../../src/commands/diff/schema.js';
import { scanSchema } from '../../src/commands/scan/schema.js';
import { workflowsSchema } from '../../src/commands/workflows/schema.js';
import { historySchema } from '../../src/core/history.js';
import { NAMESPACE_ANNOTATION } from '../../src/core/labels.js';
import { selfHostedName, temporalNamespaceSpecSchema } from '../../src/kinds/namespace/manifest/schema.js';
import { KINDS } from '../../src/kinds/registry.js';
import { SYNC_SCHEMA } from '../../src/manifests/package/read.js';
import { temporalSyncSchema } from '../../src/manifests/sync/schema.js';
import { reportSchema } from '../../src/report/schema.js';

const flag = z.enum(['true', 'false']).optional();

const annotations = z.looseObject({
  [NAMESPACE_ANNOTATION.policy]: z
    .enum(['delete', 'retain'])
    .optional()
    .describe('What leaving Git does to it. Default: `delete` if we created it, `retain` if we adopted it.'),
  [NAMESPACE_ANNOTATION.deleteRunningWorkflows]: flag.describe(
    'Delete it even with running workflows or schedules. Default: `false`.',
  ),
  [NAMESPACE_ANNOTATION.takeOverFrom]: z
    .string()
    .optional()
    .describe('The identity (a glob) of a package to take the namespace from. Without it, theirs is only borrowed.'),
  [NAMESPACE_ANNOTATION.absent]: flag.describe(
    'Delete a namespace that the ledger never knew. It needs `id`. Default: `false`.',
  ),
  [NAMESPACE_ANNOTATION.id]: z.string().optional().describe('With `absent`: the UUID, or Cloud’s creation time.'),
});

const temporalNamespaceSchema = z
  .strictObject({
    apiVersion: temporalSyncSchema.shape.apiVersion,
    kind: z.literal('TemporalNamespace').describe('The kind.'),
    metadata: z
      .looseObject({
        name: selfHostedName.describe('The Temporal namespace’s name, unless `spec.name` is set.'),
        annotations: annotations.optional().describe('How it is deleted.'),
      })
      .describe('Kubernetes metadata.'),
    spec: temporalNamespaceSpecSchema.optional().describe('A field that is unset is left as the server has it.'),
  })
  .describe('A namespace on a self-hosted server. It never reaches the cluster.');

/** As a user writes it: before defaults are filled in. Unknown fields pass unless the source refuses them. */
export function jsonSchemaOf(schema: z.ZodType, title: string): z.core.JSONSchema.JSONSchema {
  return { title, ...z.toJSONSchema(schema, { io: 'input', target: 'draft-7' }) };
}

/** Those of the kinds that bring their own. */
export const KIND_SCHEMAS = KINDS.flatMap(({ manifest }) => Object.entries(manifest.schemas?.() ?? {})).map(
  ([kind, schema]) => jsonSchemaOf(schema, kind),
);

/** By file name. The kinds' names are those that kubeconform looks for. */
export const SCHEMAS = {
  'temporalsync_v1alpha1.json': jsonSchemaOf(SYNC_SCHEMA, 'TemporalSync'),
  'temporalnamespace_v1alpha1.json': jsonSchemaOf(temporalNamespaceSchema, 'TemporalNamespace'),
  ...Object.fromEntries(KIND_SCHEMAS.map((schema) => [`${schema.title?.toLowerCase()}_v1alpha1.json`, schema])),
  'report.json': jsonSchemaOf(reportSchema, 'Report'),
  'history.json': jsonSchemaOf(historySchema(), 'History'),
  'diff.json': jsonSchemaOf(diffSchema, 'Diff'),
  'scan.json': jsonSchemaOf(scanSchema(), 'Scan'),
  'workflows.json': jsonSchemaOf(workflowsSchema(), 'Workflows'),
};
