import * as z from 'zod';
import { GROUP } from '../../../core/labels.js';
import { API_VERSION } from '../../../manifests/labels.js';
import { buildId, entryKey, text } from '../../../manifests/sync/fields.js';

export const KIND = 'TemporalWorkerVersion';

/** On the manifest: the digest of its code as `restore` found it. Any other digest means a hotfix. */
export const RESTORED_AS = `${GROUP}/restored-as`;

export const specSchema = z.strictObject({
  worker: entryKey.describe('The key of a managed worker in this package.'),
  buildId: buildId.describe('The version’s whole build ID.'),
  manifests: text.describe(
    'Its per-version objects, as a YAML stream. They are text, so that an overlay’s images and prefixes leave them alone.',
  ),
});

export const documentSchema = z
  .strictObject({
    apiVersion: z.literal(API_VERSION).describe('The group and version of this kind.'),
    kind: z.literal(KIND).describe('The kind.'),
    metadata: z
      .looseObject({ name: z.string().describe('Any name that is unique in the package.') })
      .describe('Kubernetes metadata.'),
    spec: specSchema.describe('The version.'),
  })
  .describe('An old version of a managed worker, as `restore` writes it. Only the objects in it reach the cluster.');
