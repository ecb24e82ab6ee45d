import * as z from 'zod';
import { KINDS } from '../../kinds/registry.js';
import { SYNC_SCHEMA } from './read.js';

/** As a user writes it: before defaults are filled in. Unknown fields pass unless the source refuses them. */
export function jsonSchemaOf(schema: z.ZodType, title: string): z.core.JSONSchema.JSONSchema {
  return { title, ...z.toJSONSchema(schema, { io: 'input', target: 'draft-7' }) };
}

/** The schemas of the kinds' own resources, by the `kind` in their manifests. */
export const RESOURCE_SCHEMAS = KINDS.flatMap(({ manifest }) => Object.entries(manifest.schemas ?? {}));

/** Those, and the `TemporalSync`'s. */
export const MANIFEST_SCHEMAS: readonly (readonly [string, z.ZodType])[] = [
  ['TemporalSync', SYNC_SCHEMA],
  ...RESOURCE_SCHEMAS,
];

/** The name that kubeconform looks for, without its extension. */
export const schemaName = (kind: string) => `${kind.toLowerCase()}_v1alpha1`;
