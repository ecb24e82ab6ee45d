import * as z from 'zod';
import { duration } from '../../../manifests/sync/validate.js';

export const sunsetManifestSchema = z.strictObject({
  scaledownDelay: duration
    .optional()
    .describe(
      'How long a version keeps its pods after it has drained. Without worker heartbeats, make it longer than your longest activity. Default: `1h`.',
    ),
  deleteDelay: duration
    .optional()
    .describe('How long after the end of `scaledownDelay` a version is deleted. Default: `24h`.'),
  inactiveDelay: duration
    .optional()
    .describe('How long after its creation a version that never took traffic is deleted. Default: `24h`.'),
  keep: z
    .int()
    .min(0)
    .optional()
    .describe(
      'How many drained versions are kept for a rollback. Those that were Current most recently are chosen. Default: `1`, or `0` under a controller.',
    ),
  maxVersions: z
    .int()
    .min(1)
    .optional()
    .describe('The most versions that the server allows in one Worker Deployment. Default: `100`.'),
  headroom: z
    .int()
    .min(0)
    .optional()
    .describe(
      'How much room to keep free under `maxVersions`. To make it, versions that are safe to delete go before their delays end. Default: `5`, or what `maxVersions` allows.',
    ),
  drainingReplicas: z
    .int()
    .min(1)
    .optional()
    .describe(
      'How many pods each Deployment of a managed worker’s version has once it gets no new work. The version’s autoscaler is then deleted. Default: it keeps its size and its autoscaler.',
    ),
  warnDrainingAfter: duration
    .optional()
    .describe(
      'How long a version may drain before the Jobs warn about it. `0s` turns the warning off. Default: `14d`.',
    ),
});
