import * as z from 'zod';
import { buildId, deploymentName, isExactJson, keyRef, temporalNamespace, text, workflowType } from './fields.js';
import { duration, says } from './validate.js';

// Every field is optional here, because an entry is laid over `defaults`. policy.ts fills in what both leave out.

const stepSchema = z.strictObject({
  rampPercentage: z.number().gt(0).max(100).describe('The share of new work that the build takes, in percent.'),
  pauseDuration: duration.describe('The least time to stay at this share.'),
});

const rolloutStepSchema = stepSchema.extend({
  approval: z.boolean().optional().describe('After its pause, it waits for `promote` or `approved`. Default: `false`.'),
});

function checkRising(list: readonly { readonly rampPercentage: number }[], context: z.RefinementCtx): void {
  list.forEach(({ rampPercentage }, index) => {
    if (rampPercentage > (list[index - 1]?.rampPercentage ?? -Infinity)) return;
    const { error } = says('is not above the step before.', 'Make the percentages rise.');
    context.addIssue({ code: 'custom', path: [index, 'rampPercentage'], message: error });
  });
}

const analysisSchema = z.strictObject({
  minSamples: z.int().min(1).default(20).describe('How many runs the new build needs in each step to pass it.'),
  maxFailureIncrease: z
    .number()
    .min(0)
    .lt(100)
    .default(5)
    .describe('By how many percentage points its failure rate may exceed Current’s.'),
  inconclusive: z
    .enum(['wait', 'proceed'])
    .default('wait')
    .describe('What a step does if its pause ends with the build neither passed nor rejected.'),
  ignoreWorkflowTypes: z.array(workflowType).default([]).describe('Workflow types that are left out for both builds.'),
});

const probeSchema = z
  .strictObject({
    workflowType: text.describe('The workflow to run, pinned to the new build. It passes by completing.'),
    taskQueue: text.optional().describe('Where to run it. Default: once on each workflow queue of the build.'),
    input: z
      .unknown()
      .refine(isExactJson, says('holds a number too large for JSON.', 'Put that number in quotes.'))
      .optional()
      .describe('Its one argument, as JSON. It is stored in a ConfigMap, so it must not be secret.'),
    inputFrom: z
      .strictObject({
        configMapKeyRef: z.strictObject(keyRef).optional().describe('A ConfigMap key that holds JSON.'),
        secretKeyRef: z.strictObject(keyRef).optional().describe('A Secret key that holds JSON.'),
      })
      .refine(
        (from) => (from.configMapKeyRef === undefined) !== (from.secretKeyRef === undefined),
        says('needs exactly one source.', 'Set configMapKeyRef or secretKeyRef.'),
      )
      .optional()
      .describe('Where to read its argument, instead of `input`.'),
  })
  .refine(
    (probe) => probe.input === undefined || probe.inputFrom === undefined,
    says('has both input and inputFrom.', 'Keep one.'),
  );

const rolloutSchema = z.strictObject({
  strategy: z
    .enum(['Manual', 'AllAtOnce', 'Progressive'])
    .optional()
    .describe('How traffic moves to a new build. Under `Manual` it is yours to move. Default: `AllAtOnce`.'),
  steps: z
    .array(rolloutStepSchema)
    .superRefine(checkRising)
    .optional()
    .describe('The ramp of a `Progressive` rollout. Percentages must rise.'),
  approved: buildId.optional().describe('The build that needs no `promote` at the steps with `approval`.'),
  analysis: analysisSchema
    .nullish()
    .describe(
      'Compares the new build’s failures with Current’s all through each step. `{}` takes the defaults, and `null` undoes a default.',
    ),
  gate: probeSchema.nullish().describe('A workflow that must pass before any traffic. `null` undoes a default.'),
  check: probeSchema.nullish().describe('A workflow that must pass at the end of each step. `null` undoes a default.'),
  attempt: z.int().min(1).optional().describe('Raise it to try a rejected build again. Default: `1`.'),
  retiredQueues: z.array(text).optional().describe('Task queues (globs) that the new build drops on purpose.'),
});

const rollbackSchema = z.strictObject({
  strategy: z
    .enum(['AllAtOnce', 'Progressive', 'SameAsRollout'])
    .optional()
    .describe('How traffic moves back to an earlier build. No gate or check runs. Default: `AllAtOnce`.'),
  steps: z
    .array(stepSchema)
    .superRefine(checkRising)
    .optional()
    .describe('The ramp of a `Progressive` rollback. Percentages must rise.'),
  maxVersionAge: duration
    .optional()
    .describe(
      'How long after a build stopped serving a return to it is still a rollback. `0s` turns rollbacks off. ' +
        'Default: any age for the previous Current, and an hour for others.',
    ),
});

const sunsetSchema = z.strictObject({
  scaledownDelay: duration
    .optional()
    .describe(
      'From drained to no pods. Without worker heartbeats, make it longer than your longest activity. Default: `1h`.',
    ),
  deleteDelay: duration.optional().describe('From the end of `scaledownDelay` to deletion. Default: `24h`.'),
  inactiveDelay: duration
    .optional()
    .describe('From creation to deletion, for a version that never took traffic. Default: `24h`.'),
  keep: z
    .int()
    .min(0)
    .optional()
    .describe('How many of the most recently Current drained versions stay. Default: `1`, or `0` under a controller.'),
  maxVersions: z.int().min(1).optional().describe('The server’s cap on versions in a deployment. Default: `100`.'),
  headroom: z
    .int()
    .min(0)
    .optional()
    .describe('Slots kept free under the cap, by deleting safe versions early. Default: `5`, or what the cap allows.'),
  warnDrainingAfter: duration
    .optional()
    .describe('How long a version may drain before that is a warning. `0s` turns the warning off. Default: `14d`.'),
});

const moveSchema = z.strictObject({
  from: buildId.describe('A build ID, or a glob. It never matches the build in Git, Current or Ramping.'),
  to: buildId.default('current').describe('A build ID, or `current`.'),
  workflowTypes: z.array(workflowType).default([]).describe('Only these workflow types. All, if empty.'),
  perPass: z.int().min(1).max(10_000).default(100).describe('The most runs that one pass tries.'),
  proof: z
    .enum(['task', 'replay'])
    .default('task')
    .describe(
      'With `task`, the old version stays until each run has completed a task on the new one. With `replay`, it need not.',
    ),
});

export const workerSchema = z.strictObject({
  external: z.boolean().optional().describe('Its pods are not in this package. Default: `false`.'),
  connection: text.optional().describe('The connection to its server. Default: `default`, or the only one.'),
  temporalNamespace: temporalNamespace
    .optional()
    .describe('Its Temporal namespace. Default: the one that the package declares, if it declares just one.'),
  deploymentName: deploymentName.optional().describe('Its Worker Deployment. Default: `<namespace>/<key>`.'),
  buildId: buildId
    .optional()
    .describe(
      'The build that should serve. Default: the image tag and a content hash for a managed worker; ' +
        'none for an external one, which is then only pruned.',
    ),
  buildIdIgnores: z
    .array(text)
    .optional()
    .describe(
      'The fields (globs) that a managed worker’s build ID leaves out of its hash, such as `metadata.annotations.rollme`. ' +
        'A change to one of them updates the version in place and makes no new one.',
    ),
  rollout: rolloutSchema
    .optional()
    .describe(
      'How a new build gets traffic. On a controller worker’s own entry, it takes routing from the controller.',
    ),
  rollback: rollbackSchema.optional().describe('How an earlier build gets traffic back.'),
  sunset: sunsetSchema.optional().describe('When old versions lose their pods and their records.'),
  moves: z
    .array(moveSchema)
    .optional()
    .describe('Running workflows to take from the build that they are pinned to, to another.'),
  suspend: z.array(buildId).optional().describe('Builds whose pods stay at zero, although work is pinned to them.'),
  actAs: z
    .array(text)
    .optional()
    .describe('Manager identities (globs) to act under. Default: `temporal-worker-controller*` under a controller.'),
  takeOverFrom: z.array(text).optional().describe('Manager identities (globs) to replace with our own.'),
  migrate: z
    .boolean()
    .optional()
    .describe('Also emit the original, unversioned Deployment, while moving off it. Default: `false`.'),
  follower: z
    .boolean()
    .optional()
    .describe('Another installation owns Temporal’s side; only look after our pods. Default: `false`.'),
  deletionPolicy: z
    .enum(['delete', 'retain'])
    .optional()
    .describe('Whether it is retired or left alone once it leaves Git. Default: `delete`.'),
});

export type WorkerFields = z.output<typeof workerSchema>;
export type ProbeFields = z.output<typeof probeSchema>;
