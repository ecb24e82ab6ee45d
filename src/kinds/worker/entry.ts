import * as z from 'zod';
import { deploymentFields } from './deployment/entry.js';
import { moveFields } from './moves/entry.js';
import { podFields } from './pods/entry.js';
import { retirementFields } from './retirement/entry.js';
import { rolloutFields } from './rollout/entry.js';
import { versionFields } from './versions/entry.js';

/** What is needed to retire a worker once Git no longer describes it, and the decisions that outlive a pass. */
export const workerEntrySchema = z.object({
  ...deploymentFields,
  ...versionFields,
  ...rolloutFields,
  ...moveFields,
  ...retirementFields,
  ...podFields,
});

export type WorkerEntry = z.infer<typeof workerEntrySchema>;
