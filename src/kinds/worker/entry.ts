import * as z from 'zod';
import { pauseSchema, rejectionSchema } from './deployment/note-schema.js';
import { moveFields } from './moves/entry.js';

export type { MoveRecord } from './moves/entry.js';

const kindRef = { apiVersion: z.string(), kind: z.string(), name: z.string() };
const time = z.number();
/** `epoch` is when Current or the ramp's build had last changed. The record lapses with the next such change. */
const ofRamp = { buildId: z.string(), attempt: z.number(), epoch: time.optional() };

/** What is needed to retire a worker once Git no longer describes it, and the decisions that outlive a pass. */
export const workerEntrySchema = z.object({
  key: z.string(),
  server: z.string(),
  /** Earlier addresses of the same server, which older copies still name. */
  formerServers: z.array(z.string()).readonly().optional(),
  /** `TemporalSync`s that are gone from the cluster, and whose copies of this worker we took over. */
  formerSyncs: z.array(z.string()).readonly().optional(),
  connection: z.string(),
  temporalNamespace: z.string(),
  deploymentName: z.string(),
  /** The Worker Deployment's creation time. It tells a new address of one server from another server. */
  createdAt: time.optional(),
  /** Set where a diff has no ledger, and takes the entry from the earlier commit. It is never stored. */
  assumed: z.literal(true).optional(),
  sunset: z.object({ scaledownDelay: z.number(), deleteDelay: z.number(), inactiveDelay: z.number() }),
  keep: z.number().optional(),
  retiredQueues: z.array(z.string()).readonly().optional(),
  suspend: z.array(z.string()).readonly().optional(),
  ...moveFields,
  actAs: z.array(z.string()).readonly(),
  takeOverFrom: z.array(z.string()).readonly(),
  follower: z.boolean(),
  deletionPolicy: z.enum(['delete', 'retain']),
  /** It has, or may have, copies in the cluster. */
  copies: z.literal(true).optional(),
  resource: z.object({ ...kindRef, connection: z.object(kindRef) }).optional(),
  /** Found by an `orphans` rule, and retired only while one still matches. */
  orphanSince: time.optional(),
  /** It left Git with the policy `retain`, and this entry has kept an `orphans` rule off it. */
  spared: z.literal(true).optional(),
  /** When a pass first found that it had left Git. */
  leftAt: time.optional(),
  /** Since when every pass has found the queues of a removed worker's Current idle. */
  quietSince: time.optional(),
  pollerlessSince: time.optional(),
  /** The Current that we unset with no other workers to take its queues. New work makes it Current again. */
  formerCurrent: z.string().optional(),
  /** The builds of a removed worker that Temporal has listed, so that one which drops out of the list is noticed. */
  builds: z.array(z.string()).readonly().optional(),
  /** When Temporal first answered NOT_FOUND for the Worker Deployment. */
  missingSince: time.optional(),
  /** We deleted its Temporal namespace, after which its server may no longer answer for it at all. */
  namespaceDeleted: z.literal(true).optional(),
  /** This ledger has never held the worker. */
  newcomer: z.literal(true).optional(),
  /** Git's build was Current while this installation waited for another's silence, so the name is no typo. */
  claimed: z.literal(true).optional(),
  /** The installation that has used its own identity in `takeOverFrom`. */
  tookOverAs: z.string().optional(),
  /** No build that Git named has taken traffic there, and whether Git has named one. */
  unrouted: z.enum(['build', 'no-build']).optional(),
  /** When Current had last changed, as this entry knows it. */
  epoch: time.optional(),
  /** Builds that were rolled back from, or rejected. A record lapses when its build becomes Current again. */
  abandoned: z
    .array(z.object({ buildId: z.string(), lastCurrentAt: time.optional(), isNoted: z.literal(true).optional() }))
    .readonly()
    .optional(),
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
  /** Here only until the build's version has it. */
  source: z.object({ buildId: z.string(), commit: z.string() }).optional(),
  /** The percentage of the highest step whose analysis and approval this attempt has behind it. */
  passed: z.object({ ...ofRamp, percentage: z.number() }).optional(),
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
  /** Builds with copies whose record we are deleting, so that the copies need not wait for `inactiveDelay`. */
  condemned: z.array(z.string()).readonly().optional(),
  /** Builds that we know of but Temporal does not list, and when that was first seen. */
  unregistered: z
    .array(z.object({ buildId: z.string(), since: time }))
    .readonly()
    .optional(),
});

export type WorkerEntry = z.infer<typeof workerEntrySchema>;
