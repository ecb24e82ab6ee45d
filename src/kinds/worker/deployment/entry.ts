import * as z from 'zod';
import { meetingSchema } from '../../../core/tenure.js';

const time = z.number();

/** The fields of a worker’s ledger entry about its Worker Deployment: where it is, who holds it, and its past. */
export const deploymentFields = {
  key: z.string(),
  server: z.string(),
  /** Earlier addresses of the same server, which older copies still name. */
  formerServers: z.array(z.string()).readonly().optional(),
  connection: z.string(),
  temporalNamespace: z.string(),
  deploymentName: z.string(),
  /** The Worker Deployment's creation time. It tells a new address of one server from another server. */
  createdAt: time.optional(),
  /** Set where a diff has no ledger, and takes the entry from the earlier commit. It is never stored. */
  assumed: z.literal(true).optional(),
  actAs: z.array(z.string()).readonly(),
  takeOverFrom: z.array(z.string()).readonly(),
  follower: z.boolean(),
  /** When Temporal first answered NOT_FOUND for the Worker Deployment. */
  missingSince: time.optional(),
  /** This ledger has never held the worker. */
  newcomer: z.literal(true).optional(),
  /** Git's build was Current while this installation waited for another's silence, so the name is no typo. */
  claimed: z.literal(true).optional(),
  /** What this installation has seen of another that holds it. */
  meeting: meetingSchema.optional(),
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
  /** Here only until the build's version has it. */
  source: z.object({ buildId: z.string(), commit: z.string() }).optional(),
};
