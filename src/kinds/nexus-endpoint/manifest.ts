import * as z from 'zod';
import { isCloudHost, isNamed } from '../../core/cloud.js';
import { GROUP } from '../../core/labels.js';
import { ledgerKey } from '../../core/ledger.js';
import type { DeclaredNamespace } from '../../core/neighbours.js';
import { problemAt, type Resource } from '../../manifests/krm/index.js';
import { addressIn } from '../../manifests/sync/connections.js';
import { cloudProject, temporalNamespace, text } from '../../manifests/sync/fields.js';
import {
  checkConnection,
  chooseConnection,
  chooseNamespace,
  deleteLimit,
  ownedDocument,
  readEach,
  readOwnership,
} from '../../manifests/sync/owned.js';
import { says, validate } from '../../manifests/sync/validate.js';
import type { KindManifest, PackageReading } from '../kind.js';
import { type EndpointTypes, MAX_DELETES, type NexusEndpoint } from './types.js';

const KIND = 'TemporalNexusEndpoint';
const TARGET = ['spec', 'target', 'temporalNamespace'];
const CLOUD_NAME = /^[a-z][a-z\d-]*\.[a-z\d]+$/;
const NOT_CLOUD = [
  'is not the full name of a Temporal Cloud namespace.',
  'Write it with its account, like shop.a1b2c.',
] as const;

const endpointName = z
  .string()
  .regex(
    /^[a-zA-Z][a-zA-Z0-9-]{0,198}[a-zA-Z0-9]$/,
    says(
      'is not a Nexus endpoint’s name.',
      'Use 2 to 200 letters, digits and dashes, from a letter to a letter or digit.',
    ),
  );

const endpointSpecSchema = z.strictObject({
  name: endpointName
    .optional()
    .describe('The endpoint’s name, which is unique on its server or in its Cloud account. Default: `metadata.name`.'),
  connection: text
    .optional()
    .describe('The connection to its server. Default: that of its target namespace, or as for a worker.'),
  target: z
    .strictObject({
      temporalNamespace: temporalNamespace
        .optional()
        .describe('The namespace of the workers. In Cloud it ends in the account. Default: as for a worker.'),
      taskQueue: text.describe('The task queue that they poll.'),
    })
    .describe('Where its calls go.'),
  description: z
    .string()
    // The server takes 20,000 bytes, which must hold our marks too.
    .refine(
      (written) => Buffer.byteLength(JSON.stringify(written)) <= 18_000,
      says('is too long.', 'Keep it to 18,000 bytes.'),
    )
    .refine((written) => !written.includes(`<!-- ${GROUP} `), says('holds an owner mark.', 'Remove that comment.'))
    .optional()
    .describe('Markdown for Temporal’s UI. Unset, an existing endpoint keeps its own.'),
  allowedCallers: z
    .array(z.string().regex(CLOUD_NAME, says(...NOT_CLOUD)))
    .transform((callers) => [...new Set(callers)])
    .optional()
    .describe('In Temporal Cloud, the namespaces that may call it. Unset, an existing endpoint keeps its own.'),
  project: cloudProject.optional(),
});

function readEndpoint(
  reading: PackageReading,
  namespaces: readonly DeclaredNamespace[],
  resource: Resource,
): NexusEndpoint | undefined {
  const { problems, connections, spec } = reading;
  const ownership = readOwnership(resource, problems);
  const written = validate(endpointSpecSchema, resource, ['spec'], problems);
  if (!written) return undefined;
  const { target, description, allowedCallers, project } = written;
  const name = written.name ?? validate(endpointName, resource, ['metadata', 'name'], problems);
  const namespace = chooseNamespace(reading, namespaces, resource, TARGET);
  if (name === undefined || namespace === undefined) return undefined;

  const wanted = chooseConnection(reading, connections.all, namespaces, { ...written, temporalNamespace: namespace });
  const connection = connections.all.find((one) => one.name === wanted);
  const declared = namespaces.find((one) => isNamed(one, namespace))?.backend;
  const looksLikeCloud = isCloudHost(connection?.hostPort) || (spec.cloud !== undefined && CLOUD_NAME.test(namespace));
  const isCloud = declared === undefined ? looksLikeCloud || allowedCallers !== undefined : declared === 'cloud';
  if (!isCloud || written.connection !== undefined)
    checkConnection(resource, ['spec', 'connection'], wanted, connections.all, problems);
  if (isCloud && !spec.cloud) {
    const mend =
      'Give the TemporalSync a spec.cloud.apiKeySecretRef or, on a self-hosted server, remove allowedCallers.';
    problems.push(
      problemAt(resource, ['spec'], 'is an endpoint in Temporal Cloud, which needs a Cloud API key.', mend),
    );
  } else if (isCloud && !CLOUD_NAME.test(namespace)) problems.push(problemAt(resource, TARGET, ...NOT_CLOUD));
  else if (!isCloud && allowedCallers) {
    problems.push(
      problemAt(
        resource,
        ['spec', 'allowedCallers'],
        'has no effect on a self-hosted server, where any namespace may call.',
        'Remove it.',
      ),
    );
  }
  if (!isCloud && project)
    problems.push(problemAt(resource, ['spec', 'project'], 'has no effect on a self-hosted server.', 'Remove it.'));
  const place = { connection: connection?.name, temporalNamespace: namespace, cloud: isCloud || undefined };
  return { name, ...place, ...ownership, taskQueue: target.taskQueue, description, allowedCallers, project };
}

export const manifest: KindManifest<EndpointTypes> = {
  resourceKinds: [KIND],
  schemas: {
    [KIND]: ownedDocument(
      KIND,
      'name',
      endpointSpecSchema,
      'A Nexus endpoint, self-hosted or in Temporal Cloud. It never reaches the cluster.',
    ),
  },
  syncFields: { nexusEndpoints: deleteLimit('Nexus endpoints', MAX_DELETES) },
  fromGit(reading: PackageReading<{ readonly nexusEndpoints?: { readonly maxDeletes: number } }>, { namespaces = [] }) {
    const nexusEndpoints = readEach(
      reading,
      KIND,
      (resource) => readEndpoint(reading, namespaces, resource),
      ({ cloud, connection, name }) => ledgerKey(cloud ? '' : addressIn(reading, connection), '', name),
    );
    return { intent: { nexusEndpoints, nexusEndpointDeletion: reading.spec.nexusEndpoints } };
  },
  credentials: ({ nexusEndpoints = [], cloud }) => ({
    connections: nexusEndpoints.map(({ connection }) => connection),
    secrets:
      cloud && nexusEndpoints.some((one) => one.cloud) ? [{ name: cloud.apiKeySecretRef.name, required: true }] : [],
  }),
};
