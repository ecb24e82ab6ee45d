// A namespace as a stored intent has it. This shares nothing with the manifests' schemas, which may grow stricter.
import * as z from 'zod';
import type { Parsed } from '../../core/schema-fields.js';

export const ATTRIBUTE_TYPES = ['Text', 'Keyword', 'Int', 'Double', 'Bool', 'Datetime', 'KeywordList'] as const;

const text = z.string().min(1);
const strings = z.record(z.string(), z.string());
const searchAttributes = z.record(text, z.enum(ATTRIBUTE_TYPES));
const policy = z.enum(['delete', 'retain']);
const filter = z.object({
  commonName: text,
  organization: text,
  organizationalUnit: text,
  subjectAlternativeName: text,
});

const mtlsAuth = z.object({
  enabled: z.boolean(),
  /** PEM. */
  acceptedClientCA: text.optional(),
  certificateFilters: z.array(filter.partial()).optional(),
});

/** In both kinds of spec, a field that is unset is left as the server has it. */
const selfHostedSpec = z
  .object({ retention: z.number(), description: text, ownerEmail: text, data: strings, searchAttributes })
  .partial();
const cloudSpec = z
  .object({
    regions: z.array(text),
    retentionDays: z.number(),
    apiKeyAuth: z.boolean(),
    mtlsAuth,
    searchAttributes,
    tags: strings,
    deleteProtection: z.boolean(),
    /** Only a create uses it. */
    project: text,
  })
  .partial();

const ours = z.object({
  /** For Cloud, without the `.account` that workers add. */
  name: text,
  manager: z.literal('temporal-gitops'),
  policy: policy.optional(),
  deleteRunningWorkflows: z.boolean(),
  takeOverFrom: text.optional(),
  absentId: text.optional(),
});

export const storedNamespaceSchema = z.union([
  ours.extend({ backend: z.literal('self-hosted'), connection: text, spec: selfHostedSpec }),
  // Its connection is only where its workflows are counted.
  ours.extend({ backend: z.literal('cloud'), connection: text.optional(), spec: cloudSpec }),
  // An operator's is only previewed, and its policy is what the operator would do.
  z.object({
    name: text,
    manager: z.enum(['cloud-operator', 'temporal-operator']),
    backend: z.enum(['self-hosted', 'cloud']),
    connection: text.optional(),
    policy,
  }),
]);

export type NamespaceIntent = Parsed<typeof storedNamespaceSchema>;
export type OurNamespace = Extract<NamespaceIntent, { manager: 'temporal-gitops' }>;
export type OperatorNamespace = Exclude<NamespaceIntent, OurNamespace>;
export type NamespaceKind = NamespaceIntent['backend'];
export type SelfHostedSpec = Parsed<typeof selfHostedSpec>;
export type CloudSpec = Parsed<typeof cloudSpec>;
export type MtlsAuth = Parsed<typeof mtlsAuth>;
export type SearchAttributes = Parsed<typeof searchAttributes>;
