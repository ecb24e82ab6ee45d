import * as z from 'zod';
import { textField } from '../../core/schema-fields.js';
import type { ReasonCode, Report } from '../../kinds/index.js';
import { KINDS } from '../../kinds/registry.js';
import { itemSchema } from '../../kinds/report.js';
import { reportSchema } from '../../report/schema.js';

const effect = z.object({
  subject: z.enum([...KINDS.map(({ type }) => type), 'package']).describe('What it happens to.'),
  name: textField('Its name in Git, such as a worker’s key. For the package, the `TemporalSync`’s name.'),
  server: textField('The address of the server that has it.').optional(),
  temporalNamespace: textField('The Temporal namespace that it is in.').optional(),
  temporalName: textField('What Temporal calls it, where that is not `name`: a worker’s Worker Deployment.').optional(),
  headline: textField('On a main effect, such as a rollout: one short sentence that names its subject.').optional(),
  guard: z
    .object({
      field: textField('The field or annotation, such as `sunset.keep`.'),
      before: textField('Its value at BASE, in words.'),
      after: textField('Its value at HEAD, in words.'),
    })
    .optional()
    .describe('Set if the change weakens a guard, such as a gate, a delay or a limit. The effect is then a warning.'),
  cause: z.enum(['change', 'due']).describe('Caused by this change, or due at BASE too.'),
  irreversible: z.boolean().describe('It deletes something in Temporal, at once or once it has waited.'),
  reason: itemSchema.shape.reason.optional().describe('A reason code. Unset where it sums up several decisions.'),
  ...itemSchema.omit({ reason: true }).shape,
});

const operation = z.object({
  op: z.enum(['add', 'remove', 'replace']).describe('As in RFC 6902.'),
  path: textField('A JSON Pointer.'),
  value: z.unknown().optional().describe('A Secret’s value is replaced by `(secret N)`.'),
});

const resource = z.object({
  change: z
    .enum(['added', 'changed', 'removed', 'left'])
    .describe('`left`: no longer rendered, but marked so that the sync leaves it in the cluster.'),
  apiVersion: textField('Of the object.'),
  kind: textField('Of the object.'),
  name: textField('Of the object.'),
  namespace: textField('Of the object.').optional(),
  later: z.boolean().optional().describe('Set if the cleanup removes it, once no old version needs it.'),
  predecessor: textField(
    'For a new per-version object, the one at BASE that it is compared with, which stays.',
  ).optional(),
  patch: z.array(operation).describe('RFC 6902, from BASE to HEAD. An added object is one `add` at the root.'),
  lines: z
    .array(z.string())
    .describe('The same as a unified diff of YAML, without digests and values that only repeat a new build ID.'),
});

const problem = z.object({
  level: z.enum(['warning', 'error']).describe('An error fails the command.'),
  message: textField('With the file, line, field and fix.'),
});

export const diffSchema = z.object({
  format: z.literal(1).describe('Within a format, fields are only ever added.'),
  base: textField('BASE, as given.'),
  head: textField('HEAD, as given.'),
  package: z.enum(['added', 'kept', 'removed']).describe('`added` and `removed`: absent at BASE, or at HEAD.'),
  outcome: z
    .enum(['failed', 'changed', 'unchanged'])
    .describe('`failed`: the sync or the sweeps would fail. What is due anyway does not count as changed.'),
  dryRun: z.boolean().describe('HEAD sets `dryRun`, so the effects will be reported and not made.'),
  problems: z.array(problem).describe('What is wrong with HEAD’s files.'),
  effects: z
    .array(effect)
    .describe('What will happen in Temporal, and which guards are weakened. Irreversible effects come first.'),
  unseen: z.array(z.string()).describe('What the diff could not see.'),
  resources: z.array(resource).describe('The rendered resources that differ.'),
  folded: z.int().min(0).describe('How many of our own Jobs differ only in the intent’s digest, and are not listed.'),
  plan: reportSchema.optional().describe('HEAD’s whole plan, as a report. Unset if Temporal was not asked.'),
});

export type Effect = z.infer<typeof effect> & { readonly reason?: ReasonCode | undefined };
export type ResourceChange = z.infer<typeof resource>;
export type Diff = Omit<z.infer<typeof diffSchema>, 'plan' | 'effects'> & {
  readonly effects: Effect[];
  readonly plan?: Report | undefined;
};
