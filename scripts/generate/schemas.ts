import type * as z from 'zod';
import { diffSchema } from '../../src/commands/diff/schema.js';
import { scanSchema } from '../../src/commands/scan/schema.js';
import { workflowsSchema } from '../../src/commands/workflows/schema.js';
import { jsonSchemaOf, RESOURCE_SCHEMAS, schemaName } from '../../src/manifests/package/json-schema.js';
import { SYNC_SCHEMA } from '../../src/manifests/package/read.js';
import { reportSchema } from '../../src/report/schema.js';
import { historySchema } from '../../src/stored/history.js';
import { notificationSchema } from '../../src/stored/outbox.js';

/** Those of the kinds' own resources. */
export const KIND_SCHEMAS: z.core.JSONSchema.JSONSchema[] = RESOURCE_SCHEMAS.map(([kind, schema]) =>
  jsonSchemaOf(schema, kind),
);

/** By file name. */
export const SCHEMAS = {
  'temporalsync_v1alpha1.json': jsonSchemaOf(SYNC_SCHEMA, 'TemporalSync'),
  ...Object.fromEntries(KIND_SCHEMAS.map((schema) => [`${schemaName(schema.title ?? '')}.json`, schema])),
  'report.json': jsonSchemaOf(reportSchema, 'Report'),
  'history.json': jsonSchemaOf(historySchema, 'History'),
  'notification.json': jsonSchemaOf(notificationSchema, 'Notification'),
  'diff.json': jsonSchemaOf(diffSchema, 'Diff'),
  'scan.json': jsonSchemaOf(scanSchema, 'Scan'),
  'workflows.json': jsonSchemaOf(workflowsSchema, 'Workflows'),
};
