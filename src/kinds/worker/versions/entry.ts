import * as z from 'zod';

const time = z.number();

/** The fields of a worker’s ledger entry about its old versions. */
export const versionFields = {
  sunset: z.object({
    scaledownDelay: z.number(),
    deleteDelay: z.number(),
    inactiveDelay: z.number(),
    warnDrainingAfter: z.number().optional(),
  }),
  drainingReplicas: z.number().optional(),
  keep: z.number().optional(),
  suspend: z.array(z.string()).readonly().optional(),
  /** The builds of a removed worker that Temporal has listed, so that one which drops out of the list is noticed. */
  builds: z.array(z.string()).readonly().optional(),
  /** Builds with copies whose record we are deleting, so that the copies need not wait for `inactiveDelay`. */
  condemned: z.array(z.string()).readonly().optional(),
  /** Builds that we know of but Temporal does not list, and when that was first seen. */
  unregistered: z
    .array(z.object({ buildId: z.string(), since: time }))
    .readonly()
    .optional(),
};
