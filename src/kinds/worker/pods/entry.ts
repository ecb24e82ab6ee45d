import * as z from 'zod';

const kindRef = { apiVersion: z.string(), kind: z.string(), name: z.string() };

/** A Deployment of Current's that grew with Git's `replicas`: its size before that, and those that we have just given it. */
const grownSchema = z.object({ name: z.string(), from: z.number(), sizes: z.array(z.number()).readonly() });

export type Grown = z.infer<typeof grownSchema>;

/** A Deployment that a version has had in this cluster. */
const deployedSchema = z.object({
  buildId: z.string(),
  /** The name of its original. Without one, any Deployment of the version will do. */
  source: z.string().optional(),
  /** Until then, polls do not show that the version runs elsewhere. */
  until: z.number().optional(),
});

export type Deployed = z.infer<typeof deployedSchema>;

/** The fields of a worker’s ledger entry about its objects in the cluster. */
export const podFields = {
  /** It has, or may have, copies in the cluster. */
  copies: z.literal(true).optional(),
  /** Something changed the label by which some of them would be listed alone. */
  relabelled: z.literal(true).optional(),
  /** `TemporalSync`s that are gone from the cluster, and whose copies of this worker we took over. */
  formerSyncs: z.array(z.string()).readonly().optional(),
  /** For the versions that may have work. While one of these is missing, the cleanup deletes nothing. */
  deployed: z.array(deployedSchema).readonly().optional(),
  grown: z.array(grownSchema).readonly().optional(),
  resource: z.object({ ...kindRef, connection: z.object(kindRef) }).optional(),
};
