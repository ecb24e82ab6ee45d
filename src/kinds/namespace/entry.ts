import * as z from 'zod';
import { storedOperationSchema } from '../../core/operation.js';

const time = z.number();

/** What is needed to follow a namespace's policy once Git no longer describes it. */
export const namespaceEntrySchema = z.object({
  name: z.string(),
  server: z.string(),
  backend: z.enum(['self-hosted', 'cloud']),
  /** Where its workflows are counted. */
  connection: z.object({ name: z.string(), hostPort: z.string() }).optional(),
  /** The annotations, as Git last had them. */
  policy: z.enum(['delete', 'retain']).optional(),
  deleteRunningWorkflows: z.literal(true).optional(),
  /** Unset until the namespace has been seen. Nothing is deleted without it. */
  identity: z.object({ id: z.string(), fullName: z.string(), acquired: z.enum(['created', 'adopted']) }).optional(),
  /** Stored before a self-hosted create, which writes it into the namespace: the proof that the create was ours. */
  creation: z.string().optional(),
  /** When a namespace that we created was first seen active. */
  activeAt: time.optional(),
  /** The owner mark, once it was seen to be ours. */
  owner: z.string().optional(),
  /** The owner mark of the package that it is borrowed from, which goes back when the namespace leaves Git. */
  borrowedFrom: z.string().optional(),
  markDeniedAt: time.optional(),
  /** The Cloud tags that came from Git, so that one which leaves Git is removed. */
  tags: z.array(z.string()).readonly().optional(),
  operation: storedOperationSchema.optional(),
  leftAt: time.optional(),
  /** When a namespace that is to be deleted was first found missing. */
  missingSince: time.optional(),
  /** Its last manifest was marked `absent`, so taking that out of Git calls the delete off. */
  absent: z.literal(true).optional(),
  /** Who manages it, in an entry that `diff` made up from BASE. Never stored, and never acted on. */
  assumed: z.enum(['temporal-gitops', 'cloud-operator', 'temporal-operator']).optional(),
});

export type NamespaceEntry = z.infer<typeof namespaceEntrySchema>;
