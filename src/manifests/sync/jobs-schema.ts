import * as z from 'zod';
import { nameRef } from './fields.js';
import { says } from './validate.js';

export const jobsSchema = z
  .strictObject({
    role: z
      .enum(['full', 'minimal', 'none'])
      .default('full')
      .describe(
        'The rights that are emitted for the Jobs. `full` always includes those for KEDA and the worker controller. `minimal` adds those only when the package has such resources, so that a namespace admin can apply it. `none` emits no Role and no RoleBinding.',
      ),
    serviceAccountName: nameRef.name
      .optional()
      .describe('An existing ServiceAccount for the Jobs to run as. Without it, one is emitted.'),
    imagePullSecrets: z
      .array(z.strictObject(nameRef))
      .optional()
      .describe('The Secrets with which `spec.image` is pulled from a private registry.'),
    mesh: z
      .enum(['no-sidecar', 'native-sidecar'])
      .optional()
      .describe(
        'What to ask of a service mesh, whose ordinary sidecar would keep a Job from ending. `no-sidecar` keeps the Jobs out of the mesh. `native-sidecar` asks for a proxy that Kubernetes stops when the Job is done.',
      ),
  })
  .refine(({ role, serviceAccountName }) => role !== 'none' || serviceAccountName !== undefined, {
    path: ['role'],
    ...says(
      'is none, so the ServiceAccount that is emitted for the Jobs would have no rights.',
      'Set serviceAccountName to an account that has them.',
    ),
  });

export type JobOptions = z.output<typeof jobsSchema>;
