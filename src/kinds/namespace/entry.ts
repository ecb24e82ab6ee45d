import * as z from 'zod';
import { ownedEntrySchema } from '../owned/types.js';

/** What is needed to follow a namespace's policy once Git no longer describes it. */
export const namespaceEntrySchema = ownedEntrySchema.extend({
  backend: z.enum(['self-hosted', 'cloud']),
  /** Where its workflows are counted. */
  connection: z.object({ name: z.string(), hostPort: z.string() }).optional(),
  /** The annotation, as Git last had it. */
  deleteRunningWorkflows: z.literal(true).optional(),
  /** Unset until the namespace has been seen. Nothing is deleted without it. */
  identity: z.object({ id: z.string(), fullName: z.string(), acquired: z.enum(['created', 'adopted']) }).optional(),
  /** When a namespace that we created was first seen active. It is 0 for one that was there before. */
  activeAt: z.number().optional(),
  /** The Cloud tags that came from Git, so that one which leaves Git is removed. */
  tags: z.array(z.string()).readonly().optional(),
  /** The operator that manages it, in an entry that `diff` made up from BASE. */
  operator: z.enum(['cloud-operator', 'temporal-operator']).optional(),
});

export type NamespaceEntry = z.infer<typeof namespaceEntrySchema>;
