import * as z from 'zod';
import type { KindStorage } from '../kind.js';
import { namespaceEntrySchema } from './entry.js';
import { ATTRIBUTE_TYPES, type NamespaceIntent, type NamespaceTypes } from './types.js';

const text = z.string().min(1);
const strings = z.record(z.string(), z.string());
const searchAttributes = z.record(text, z.enum(ATTRIBUTE_TYPES));
const filter = z
  .object({ commonName: text, organization: text, organizationalUnit: text, subjectAlternativeName: text })
  .partial();
const policy = z.enum(['delete', 'retain']);
const ours = {
  name: text,
  manager: z.literal('temporal-gitops'),
  policy: policy.optional(),
  deleteRunningWorkflows: z.boolean(),
  takeOverFrom: text.optional(),
  absentId: text.optional(),
};

/** A namespace in a stored intent. It shares nothing with the manifests' schemas, which may grow stricter. */
export const storedNamespaceSchema: z.ZodType<NamespaceIntent> = z.union([
  z.object({
    ...ours,
    backend: z.literal('self-hosted'),
    connection: text,
    spec: z.object({
      retention: z.number().optional(),
      description: text.optional(),
      ownerEmail: text.optional(),
      data: strings.optional(),
      searchAttributes: searchAttributes.optional(),
    }),
  }),
  z.object({
    ...ours,
    backend: z.literal('cloud'),
    connection: text.optional(),
    spec: z.object({
      regions: z.array(text).optional(),
      retentionDays: z.number().optional(),
      apiKeyAuth: z.boolean().optional(),
      mtlsAuth: z
        .object({
          enabled: z.boolean(),
          acceptedClientCA: text.optional(),
          certificateFilters: z.array(filter).optional(),
        })
        .optional(),
      searchAttributes: searchAttributes.optional(),
      tags: strings.optional(),
      deleteProtection: z.boolean().optional(),
    }),
  }),
  z.object({
    name: text,
    manager: z.enum(['cloud-operator', 'temporal-operator']),
    backend: z.enum(['self-hosted', 'cloud']),
    connection: text.optional(),
    policy,
  }),
]);

export const stored: KindStorage<NamespaceTypes> = {
  entry: namespaceEntrySchema,
  decode({ parse }) {
    const namespaceDeletion = z.object({ maxDeletes: z.number().min(0), deleteAfter: z.number().min(0).optional() });
    return parse(z.object({ namespaces: z.array(storedNamespaceSchema), namespaceDeletion }));
  },
};
