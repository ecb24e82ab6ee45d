import * as z from 'zod';
import { pauseSchema, rejectionSchema } from '../deployment/note-schema.js';

const time = z.number();
/** `epoch` is when Current or the ramp's build had last changed. The record lapses with the next such change. */
const ofRamp = { buildId: z.string(), attempt: z.number(), epoch: time.optional() };

/** The fields of a worker’s ledger entry about its rollout. */
export const rolloutFields = {
  /** Its rollout needs the watcher. */
  watched: z.literal(true).optional(),
  retiredQueues: z.array(z.string()).readonly().optional(),
  /** The build that traffic is being rolled back to. */
  rollback: z.string().optional(),
  // Copies of the latest stops, in case their version is deleted. `notedOn` is the version that is known to have one.
  rejected: z
    .array(rejectionSchema.extend({ notedOn: z.string().optional() }))
    .readonly()
    .optional(),
  pauses: z
    .array(pauseSchema.extend({ notedOn: z.string().optional() }))
    .readonly()
    .optional(),
  /** The percentage of the highest step whose analysis and approval this attempt has behind it. */
  passed: z.object({ ...ofRamp, percentage: z.number() }).optional(),
  /** When a build's workers were first seen to look dead, on Temporal's clock, and under which routing. */
  silent: z.object({ buildId: z.string(), epoch: time, since: time }).optional(),
  /** What people have asked of this attempt. */
  steering: z
    .object({
      ...ofRamp,
      /** `promote` ended the waits of the steps up to this percentage. */
      promoted: z.number().optional(),
      /** `promote --full` skips the steps that are left. */
      full: z.literal(true).optional(),
      /** Only read: a pause that an earlier release stored. */
      pausedBy: z.string().optional(),
    })
    .optional(),
};
