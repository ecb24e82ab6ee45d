import * as z from 'zod';

/** What the intent holds of a version that is in Git as a `TemporalWorkerVersion`. */
export const restoredSchema = z.object({
  buildId: z.string(),
  /** The `replicas` that it states, by the Deployments' names in Git. One that has an autoscaler is left out. */
  sizes: z.record(z.string(), z.int().min(1)),
  /** The Deployments that `sizes` leaves out. */
  unsized: z.array(z.string()).readonly().optional(),
  /** Its autoscalers and budgets, as `Kind/name`. */
  attached: z.array(z.string()).readonly(),
  /** Set if its autoscalers are rendered. The engine would put back one that a Job deleted. */
  autoscaled: z.literal(true).optional(),
});

export type Restored = z.infer<typeof restoredSchema>;
