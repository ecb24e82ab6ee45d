import * as z from 'zod';
import type { Action } from '../core/action.js';
import type { ReasonCode } from '../core/item.js';
import type { Report } from '../core/report.js';

/** Later releases add reasons and actions, so the schema lists neither. */
const open = <T extends string>(description: string) => z.string().describe(description) as unknown as z.ZodType<T>;
const text = (description: string) => z.string().describe(description);
const count = (description: string) => z.int().min(0).describe(description);
const list = <T extends z.ZodType>(item: T, description: string) => z.array(item).describe(description);

const reason = open<ReasonCode>('A reason code.');
const verdict = z.enum(['keep', 'wait', 'change', 'delete', 'fail']).describe('What the reason amounts to.');

export const itemSchema = z.object({
  reason,
  verdict,
  level: z.enum(['info', 'warning', 'error']).describe('An error fails the command.'),
  message: text('What happens, why, and when that will change. The wording may change.'),
  buildId: text('The version that it is about.').optional(),
  status: z
    .enum(['Current', 'Ramping', 'Draining', 'Drained', 'Inactive', 'Created', 'Unknown', 'Unregistered'])
    .optional()
    .describe('The version’s state. `Unregistered` is a build with no record.'),
  until: text('When time alone will change the decision, in RFC 3339.').optional(),
  action: open<Action['type']>('The write that is due.').optional(),
});

const items = list(itemSchema, 'The decisions about it.');

const worker = z.object({
  key: text('Its key under `workers`.'),
  server: text('The `hostPort` of its connection.'),
  temporalNamespace: text('Its Temporal namespace.'),
  deploymentName: text('Its Worker Deployment.'),
  origin: z.enum(['git', 'removed', 'orphan']).describe('In Git, removed from it, or found by `orphans`.'),
  target: text('The build in Git.').optional(),
  current: text('The Current build.').optional(),
  ramp: z
    .object({
      buildId: text('Unset for a ramp to unversioned workers.').optional(),
      percentage: z.number().describe('Its share of new work.'),
    })
    .optional()
    .describe('The ramp in force.'),
  manager: text('The manager identity.').optional(),
  hold: z
    .object({
      buildId: text('The build that it holds.'),
      by: text('Who ran `rollback`, as user@host.').optional(),
      since: text('When, in RFC 3339.').optional(),
    })
    .optional()
    .describe('The emergency rollback in force.'),
  versions: count('How many records Temporal holds. Unset if that could not be read.').optional(),
  cap: z
    .object({ maxVersions: count('The cap.'), headroom: count('The slots to keep free.') })
    .optional()
    .describe('Unset for a worker that is being retired.'),
  move: z
    .object({
      kind: z.enum(['rollout', 'rollback']).describe('Forward or back.'),
      steps: list(
        z.object({
          rampPercentage: z.number().describe('The share of new work.'),
          pauseDuration: z.number().describe('In milliseconds.'),
        }),
        'Empty for all at once.',
      ),
      gate: text('The gate’s workflow type.').optional(),
      check: text('The check’s workflow type.').optional(),
    })
    .optional()
    .describe('The way from Current to the target.'),
  items,
});

const namespace = z.object({
  name: text('Its name.'),
  server: text('Empty for an operator’s namespace that no connection leads to.'),
  backend: z.enum(['self-hosted', 'cloud']).describe('Where it lives.'),
  manager: z.enum(['temporal-gitops', 'cloud-operator', 'temporal-operator']).describe('Who creates and deletes it.'),
  origin: z.enum(['git', 'absent', 'removed']).describe('In Git, in Git as `absent`, or removed from it.'),
  state: z
    .enum([
      ...(['Active', 'Activating', 'ActivationFailed', 'Updating', 'UpdateFailed', 'Deleting'] as const),
      ...(['DeleteFailed', 'Deleted', 'Deprecated', 'Suspended', 'Expired', 'Unknown', 'Missing'] as const),
    ])
    .optional()
    .describe('Unset if it was not read.'),
  id: text('The UUID, or Cloud’s creation time.').optional(),
  owner: text('The owner mark.').optional(),
  borrowedFrom: text('The owner mark of the package that it is borrowed from.').optional(),
  acquired: z.enum(['created', 'adopted']).optional().describe('How it came into the ledger.'),
  policy: z.enum(['delete', 'retain']).optional().describe('What leaving Git does. Unset if the ledger would tell.'),
  runningWorkflows: count('Unset if they were not counted.').optional(),
  schedules: count('Unset if they were not counted.').optional(),
  items,
});

const action = z.object({
  time: text('In RFC 3339.'),
  action: open<Action['type']>('The kind of write.'),
  reason,
  verdict,
  worker: text('The worker’s key, unless the write was to a namespace.').optional(),
  temporalNamespace: text('The Temporal namespace.'),
  buildId: text('The version.').optional(),
  message: text('Why it was made.'),
  error: text('Set if it failed. A later record may show that it was made after all.').optional(),
});

export const reportSchema = z.object({
  format: z.literal(1).describe('Within a format, fields are only ever added.'),
  name: text('The `TemporalSync`’s name.'),
  namespace: text('Its Kubernetes namespace.'),
  phase: z.enum(['plan', 'prepare', 'sync', 'sweep', 'teardown', 'rollback', 'release']).describe('What ran.'),
  dryRun: z.boolean().describe('Whether writes were held back.'),
  time: text('When it ran, in RFC 3339.'),
  outcome: z
    .enum(['failed', 'pending', 'waiting', 'done'])
    .describe('The first that holds: an error; a write that was not made; something waits; none of those.'),
  connections: list(
    z.object({
      name: text('The connection’s name.'),
      address: text('The address dialled.'),
      credentials: text('Where the credentials came from.'),
    }),
    'What was dialled.',
  ),
  workers: list(worker, 'Every worker, with removed ones and orphans.'),
  namespaces: list(namespace, 'Every namespace, with removed ones.'),
  notes: list(itemSchema, 'Decisions about the package as a whole.'),
  actions: list(action, 'The writes that were made, in order. The items are the state that they left.'),
});

/** Every field required and writable, so that a comparison also sees the optional ones. */
type Shape<T> = T extends readonly (infer Item)[]
  ? Shape<Item>[]
  : T extends object
    ? { -readonly [Key in keyof T]-?: Shape<NonNullable<T[Key]>> | (undefined extends T[Key] ? null : never) }
    : T;

// These stop compiling when the schema and `Report` drift apart.
({}) as Shape<Report> satisfies Shape<z.infer<typeof reportSchema>>;
({}) as Shape<z.infer<typeof reportSchema>> satisfies Shape<Report>;
