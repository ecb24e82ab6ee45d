import * as z from 'zod';
import { temporalNamespace, text } from '../../../manifests/sync/fields.js';
import { duration } from '../../../manifests/sync/validate.js';

export const CONTROLLER_IDENTITIES = ['temporal-worker-controller*'];

export const orphanSchema = z.strictObject({
  connection: text.optional().describe('The connection to look on. Default: as for a worker.'),
  temporalNamespace: temporalNamespace.optional().describe('The namespace to look in. Default: as for a worker.'),
  match: text.describe('A glob over the names of Worker Deployments.'),
  after: duration.prefault('168h').describe('How long its routing must have stood unchanged.'),
  actAs: z.array(text).default(CONTROLLER_IDENTITIES).describe('Manager identities (globs) to act under.'),
});
