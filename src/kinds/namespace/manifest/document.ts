import * as z from 'zod';
import { NAMESPACE_ANNOTATION as KEY } from '../../../core/labels.js';
import { API_VERSION } from '../../../manifests/labels.js';
import { selfHostedName, temporalNamespaceSpecSchema } from './schema.js';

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
