import * as z from 'zod';
import { diffSchema } from '../../src/commands/diff/schema.js';
import { scanSchema } from '../../src/commands/scan/schema.js';
import { workflowsSchema } from '../../src/commands/workflows/schema.js';
import { KINDS } from '../../src/kinds/registry.js';
import { SYNC_SCHEMA } from '../../src/manifests/package/read.js';
import { reportSchema } from '../../src/report/schema.js';
import { historySchema } from '../../src/stored/history.js';
import { notificationSchema } from '../../src/stored/outbox.js';

/** As a user writes it: before defaults are filled in. Unknown fields pass unless the source refuses them. */
export function jsonSchemaOf(schema: z.ZodType, title: string): z.core.JSONSchema.JSONSchema {
  return { title, ...z.toJSONSchema(schema, { io: 'input', target: 'draft-7' }) };
}

/** Those of the kinds' own resources. */
export const KIND_SCHEMAS = KINDS.flatMap(({ manifest }) => Object.entries(manifest.schemas ?? {})).map(
  ([kind, schema]) => jsonSchemaOf(schema, kind),
);

/** By file name. The kinds' names are those that kubeconform looks for. */
export const SCHEMAS = {
  'temporalsync_v1alpha1.json': jsonSchemaOf(SYNC_SCHEMA, 'TemporalSync'),
  ...Object.fromEntries(KIND_SCHEMAS.map((schema) => [`${schema.title?.toLowerCase()}_v1alpha1.json`, schema])),
  'report.json': jsonSchemaOf(reportSchema, 'Report'),
  'history.json': jsonSchemaOf(historySchema, 'History'),
  'notification.json': jsonSchemaOf(notificationSchema, 'Notification'),
  'diff.json': jsonSchemaOf(diffSchema, 'Diff'),
  'scan.json': jsonSchemaOf(scanSchema, 'Scan'),
  'workflows.json': jsonSchemaOf(workflowsSchema, 'Workflows'),
};
