import * as z from 'zod';
import { HOUR } from '../../../core/duration.js';
import { GROUP, NAMESPACE_ANNOTATION as KEY } from '../../../core/labels.js';
import { API_VERSION } from '../../../manifests/labels.js';
import { cloudProject, text } from '../../../manifests/sync/fields.js';
import { duration, says } from '../../../manifests/sync/validate.js';
import { isMarkTag } from '../marks.js';
import { ATTRIBUTE_TYPES } from '../spec.js';

const searchAttributes = z.record(text, z.enum(ATTRIBUTE_TYPES));
const ATTRIBUTES = `Custom search attributes, name to type (${ATTRIBUTE_TYPES.join(', ')}). They are never removed or retyped.`;

/** 241 leaves room, in a 255-character column, for the suffix that a delete adds. */
export const selfHostedName = text
  .max(241)
  .regex(/^([!-~]([ -~]*[!-~])?)?$/, says('is not a usable namespace name.', 'Use printable ASCII.'))
  .refine((name) => !name.includes('|'), says('contains a "|".', 'Use another name.'))
  .refine((name) => name !== 'temporal-system', says('is Temporal’s own namespace.', 'Use another name.'));

export const cloudName = z
  .string()
  .regex(
    /^(?!.*--)[a-z][a-z0-9-]{0,37}[a-z0-9]$/,
    says(
      'is not a Temporal Cloud namespace name.',
      'Use 2 to 39 of a-z, 0-9 and "-", from a letter to a letter or digit, with no two dashes in a row and without the account.',
    ),
  );

export const temporalNamespaceSpecSchema = z.strictObject({
  name: selfHostedName.optional().describe('The Temporal namespace’s name. Default: `metadata.name`.'),
  connection: text.optional().describe('The connection to its server. Default: `default`, or the only one.'),
  retention: duration
    .refine((value) => value >= HOUR, says('is too short.', 'Make it at least 1h.'))
    .refine((value) => value % 1000 === 0, says('is not a whole number of seconds.', 'Round it.'))
    .optional()
    .describe('How long closed workflows are kept. Unset: 72h for a new namespace, and an existing one keeps its own.'),
  description: text.optional().describe('The namespace’s description.'),
  ownerEmail: text.optional().describe('The owner’s email address.'),
  data: z
    .record(
      text.refine((key) => !key.startsWith(`${GROUP}/`), says('is reserved for the owner mark.', 'Use another key.')),
      z.string(),
    )
    .optional()
    .describe('Custom data. Temporal can change a key, but never remove one.'),
  searchAttributes: searchAttributes.optional().describe(ATTRIBUTES),
});

const tagText = z
  .string()
  .regex(/^[a-z0-9._@-]{1,63}$/, says('is not allowed in a Cloud tag.', 'Use 1 to 63 of a-z, 0-9 and . _ - @'));

const certificateFilter = z.strictObject({
  commonName: text.optional().describe('The certificate’s common name.'),
  organization: text.optional().describe('Its organization.'),
  organizationalUnit: text.optional().describe('Its organizational unit.'),
  subjectAlternativeName: text.optional().describe('One of its subject alternative names.'),
});

const mtlsAuth = z.strictObject({
  enabled: z.boolean().describe('Whether clients may use certificates.'),
  acceptedClientCA: text
    .refine((pem) => !pem.includes('PRIVATE KEY'), says('contains a private key.', 'Give only the CA’s certificate.'))
    .refine((pem) => pem.includes('-----BEGIN CERTIFICATE-----'), says('is not PEM.', 'Give the PEM text itself.'))
    .optional()
    .describe('The CA certificates, as PEM text.'),
  certificateFilters: z.array(certificateFilter).optional().describe('A client certificate must match one of these.'),
});

const operatorOnly = z
  .never(
    says('cannot be applied by temporal-gitops.', 'Remove it and set it in Temporal Cloud, where it is left alone.'),
  )
  .optional()
  .describe('Only the cloud-operator can apply this. It is an error on a managed namespace.');

/** The part of the cloud-operator's `Namespace` spec that we can honour. */
export const cloudNamespaceSpecSchema = z.strictObject({
  replicas: z
    .array(z.strictObject({ region: text.describe('Such as `aws-eu-west-1`.') }))
    .min(1)
    .refine(
      (replicas) => new Set(replicas.map(({ region }) => region)).size === replicas.length,
      says('names a region twice.', 'List each region once.'),
    )
    .describe('Where the namespace runs.'),
  retentionDays: z.int().min(1).max(90).describe('How long closed workflows are kept.'),
  apiKeyAuth: z
    .strictObject({ enabled: z.boolean().describe('Whether clients may use API keys.') })
    .optional()
    .describe('Authentication by API key.'),
  mtlsAuth: mtlsAuth.optional().describe('Authentication by client certificate.'),
  searchAttributes: searchAttributes.optional().describe(ATTRIBUTES),
  tags: z
    .record(
      tagText.refine((key) => !isMarkTag(key), says('is reserved for the owner mark.', 'Use another key.')),
      tagText,
    )
    .refine((tags) => Object.keys(tags).length <= 10, says('has too many entries.', 'Cloud allows 10 tags.'))
    .optional()
    .describe('Tags. Writing them takes a Global Admin’s key. Tags that Git never declared are left alone.'),
  lifecycle: z
    .strictObject({
      enableDeleteProtection: z.boolean().optional().describe('Turned on from Git, but never off.'),
    })
    .optional()
    .describe('Delete protection.'),
  project: cloudProject.optional(),
  description: operatorOnly,
  codecServer: operatorOnly,
  highAvailability: operatorOnly,
  connectivityRuleIDs: operatorOnly,
  capacity: operatorOnly,
  fairness: operatorOnly,
  encryptionValidation: operatorOnly,
});

/** A whole `TemporalNamespace`, for its JSON Schema and the reference page. */
export function namespaceDocument() {
  const flag = z.enum(['true', 'false']).optional();
  const annotations = z.looseObject({
    [KEY.policy]: z
      .enum(['delete', 'retain'])
      .optional()
      .describe('What leaving Git does to it. Default: `delete` if we created it, `retain` if we adopted it.'),
    [KEY.deleteRunningWorkflows]: flag.describe(
      'Delete it even with running workflows or schedules. Default: `false`.',
    ),
    [KEY.takeOverFrom]: z
      .string()
      .optional()
      .describe('The identity (a glob) of a package to take the namespace from. Without it, theirs is only borrowed.'),
    [KEY.absent]: flag.describe('Delete a namespace that the ledger never knew. It needs `id`. Default: `false`.'),
    [KEY.id]: z.string().optional().describe('With `absent`: the UUID, or Cloud’s creation time.'),
  });
  return z
    .strictObject({
      apiVersion: z.literal(API_VERSION).describe('The group and version of this kind.'),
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
}
