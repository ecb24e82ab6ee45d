import * as z from 'zod';
import { CLOUD_ADDRESS } from '../../core/cloud.js';
import { EVENTS, NOTIFICATION_FORMATS, TOKEN_FIELDS } from '../../core/intent.js';
import { API_VERSION } from '../labels.js';
import { dnsLabel, entryKey, hostPort, isPlainUrl, keyRef, nameRef, schedule, text } from './fields.js';
import { jobsSchema } from './jobs-schema.js';
import { duration, says } from './validate.js';

const oauth2Schema = z.strictObject({
  tokenUrl: z
    .string()
    .refine(
      (url) => isPlainUrl(url) && new URL(url).protocol === 'https:',
      says('is not an HTTPS URL without credentials.', 'Write it like https://login.example.com/oauth2/token.'),
    )
    .describe('The issuer’s token endpoint.'),
  clientId: text.describe('The client’s ID.'),
  clientSecretRef: z.strictObject(keyRef).describe('A Secret key with the client’s secret.'),
  scopes: z.array(text).optional().describe('The scopes to ask for.'),
  audience: text.optional().describe('The `audience` parameter, for an issuer that needs one.'),
});

const connectionFields = z.strictObject({
  hostPort: hostPort.describe('The address of the Temporal frontend, as the Jobs and the workers reach it.'),
  tls: z
    .strictObject({
      serverName: text.optional().describe('The name to expect on the server’s certificate, if not the host.'),
      caSecretRef: z.strictObject(keyRef).optional().describe('A Secret key with the server’s CA certificate.'),
      publicCA: z
        .boolean()
        .optional()
        .describe(
          'States that a public CA signed the server’s certificate. It only turns off the warning that the pods of managed workers have no CA.',
        ),
    })
    .optional()
    .describe('Turns TLS on, even if empty. Any credential does so too.'),
  mutualTLSSecretRef: z
    .strictObject(nameRef)
    .optional()
    .describe('A Secret with `tls.crt`, `tls.key` and, if needed, `ca.crt`.'),
  apiKeySecretRef: z.strictObject(keyRef).optional().describe('A Secret key with an API key.'),
  oauth2: oauth2Schema.optional().describe('The Jobs get short-lived tokens by OAuth 2.0’s client credentials grant.'),
  serviceAccountToken: z
    .strictObject({ audience: text.describe('The audience that the server expects.') })
    .optional()
    .describe('The Jobs send a short-lived token of their Kubernetes ServiceAccount.'),
});

export const connectionSchema = connectionFields.refine(
  (connection) => TOKEN_FIELDS.filter((field) => connection[field]).length <= 1,
  says('has more than one source of tokens.', `Keep one of ${TOKEN_FIELDS.join(', ')}.`),
);

const cloudSchema = z.strictObject({
  hostPort: hostPort.default(CLOUD_ADDRESS).describe('The address of the Cloud Ops API.'),
  apiKeySecretRef: z.strictObject(keyRef).describe('A Secret key with a Cloud API key.'),
});

const receiverSchema = z.strictObject({
  urlSecretRef: z.strictObject(keyRef).describe('A Secret key with the webhook’s URL.'),
  format: z
    .enum(NOTIFICATION_FORMATS)
    .default('json')
    .describe('The body that is posted: `json`, which has a schema, or `slack` for an incoming webhook of Slack.'),
  events: z
    .array(z.enum(EVENTS))
    .min(1)
    .default([...EVENTS])
    .describe('The events that it is sent.'),
});

const pointer = z.string().regex(/^\//, says('is not a JSON pointer.', 'Write it like /spec/nodeSelector.'));

const patchSchema = z.strictObject({
  op: z.enum(['add', 'remove', 'replace', 'move', 'copy', 'test']).describe('The operation.'),
  path: pointer.describe('Where, from the top of the pod template.'),
  from: pointer.optional().describe('The source, for `move` and `copy`.'),
  value: z.unknown().optional().describe('The value, for `add`, `replace` and `test`.'),
});

export const specSchema = z.strictObject({
  image: z
    .string()
    .regex(/^\S+$/, says('is not an image.', 'Write it like registry.example.com/temporal-gitops:0.2.0.'))
    .optional()
    .describe(
      'The temporal-gitops image that the Jobs run. Under the Argo CD plugin, the default is the sidecar’s own. Anything else needs it to emit the Jobs.',
    ),
  engine: z
    .enum(['argocd', 'plain'])
    .default('argocd')
    .describe('What applies the output: Argo CD, or `plain` for kpt live, kubectl and Flux.'),
  dryRun: z.boolean().default(false).describe('The Jobs report what they would do, and change nothing.'),
  schedule: schedule.default('*/5 * * * *').describe('When the sweep runs, as a CronJob schedule.'),
  hookTimeout: duration
    .refine((time) => time >= 1000, says('is too short.', 'Make it at least 1s.'))
    .prefault('10m')
    .describe('The longest that a hook Job may take.'),
  teardown: z.boolean().default(false).describe('Also clean up when the whole Argo CD Application is deleted.'),
  identity: text
    .max(255)
    .optional()
    .describe('Our manager identity in Temporal. Default: `temporal-gitops/<namespace>/<name>`.'),
  connections: z.record(entryKey, connectionSchema).nullish().describe('Temporal servers, by name.'),
  cloud: cloudSchema.optional().describe('Access to Temporal Cloud, for the namespaces that we manage there.'),
  namespaces: z
    .strictObject({
      maxDeletes: z.int().min(0).default(1).describe('If more are due at once, none is deleted and the Job fails.'),
      deleteAfter: duration
        .optional()
        .describe(
          'How long one must have been out of Git. Default: no time for an empty namespace, and 24 hours without new work for one that holds workflow history.',
        ),
    })
    .prefault({})
    .describe('Limits on deleting Temporal namespaces.'),
  pushgateway: z
    .string()
    .refine(isPlainUrl, says('is not an HTTP URL without credentials.', 'Write it like http://pushgateway:9091.'))
    .nullish()
    .describe('The Prometheus Pushgateway that gets the Jobs’ metrics.'),
  notifications: z
    .array(receiverSchema)
    .nullish()
    .describe('Webhooks that the Jobs tell of rollouts, faults and deletes.'),
  jobs: jobsSchema.nullish().describe('How the Jobs fit into a cluster that restricts them.'),
  jobPatches: z.array(patchSchema).nullish().describe('RFC 6902 patches, applied last to the Jobs’ pod template.'),
});

export const temporalSyncSchema = z
  .strictObject({
    apiVersion: z.literal(API_VERSION).describe('The group and version of this kind.'),
    kind: z.literal('TemporalSync').describe('The kind.'),
    metadata: z
      .looseObject({
        name: dnsLabel.describe('Names everything that is emitted.'),
        namespace: dnsLabel
          .nullish()
          .describe('Where the Jobs run. Default: `--namespace`, Argo CD’s destination, or the package’s only one.'),
      })
      .describe('Kubernetes metadata.'),
    spec: specSchema.describe('What to look after, and how.'),
  })
  .describe('The Temporal workers and namespaces of one package. It never reaches the cluster.');

export type Spec = z.output<typeof specSchema> & {
  /** The workers add this field, and the other kinds follow these two of its own. */
  readonly defaults?:
    | { readonly connection?: string | undefined; readonly temporalNamespace?: string | undefined }
    | null
    | undefined;
};

/** The `TemporalSync`, with the fields that the kinds add. */
export function withKindFields(kindFields: readonly (z.ZodRawShape | undefined)[]) {
  const spec = specSchema
    .extend(Object.assign({}, ...kindFields))
    .describe(temporalSyncSchema.shape.spec.description ?? '');
  const whole = temporalSyncSchema.extend({ spec }).describe(temporalSyncSchema.description ?? '');
  return whole as unknown as typeof temporalSyncSchema;
}
