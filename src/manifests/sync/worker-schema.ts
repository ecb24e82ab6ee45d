import * as z from 'zod';
import { buildId, deploymentName, isExactJson, keyRef, temporalNamespace, text, workflowType } from './fields.js';
import { duration, says } from './validate.js';

// Every field is optional here, because an entry is laid over `defaults`. policy.ts fills in what both leave out.

const stepSchema = z.strictObject({
  rampPercentage: z.number().gt(0).max(100).describe('The share of new work that the build takes, in percent.'),
  pauseDuration: duration.describe('The shortest time for which the build stays at this share.'),
});

const rolloutStepSchema = stepSchema.extend({
  approval: z
    .boolean()
    .optional()
    .describe(
      'After its pause, the step waits until someone runs `promote` or names the build in `approved`. Default: `false`.',
    ),
});

function checkRising(list: readonly { readonly rampPercentage: number }[], context: z.RefinementCtx): void {
  list.forEach(({ rampPercentage }, index) => {
    if (rampPercentage > (list[index - 1]?.rampPercentage ?? -Infinity)) return;
    const { error } = says('is not above the step before.', 'Make the percentages rise.');
    context.addIssue({ code: 'custom', path: [index, 'rampPercentage'], message: error });
  });
}

const analysisSchema = z.strictObject({
  minSamples: z
    .int()
    .min(1)
    .default(20)
    .describe('How many workflow runs the new build needs in each step before it can pass that step.'),
  maxFailureIncrease: z
    .number()
    .min(0)
    .lt(100)
    .default(5)
    .describe('By how many percentage points the new build’s failure rate may exceed the Current version’s.'),
  inconclusive: z
    .enum(['wait', 'proceed'])
    .default('wait')
    .describe('What a step does if its pause ends with the build neither passed nor rejected.'),
  ignoreWorkflowTypes: z
    .array(workflowType)
    .default([])
    .describe('The workflow types that the comparison leaves out, for both builds.'),
});

const probeSchema = z
  .strictObject({
    workflowType: text.describe('The workflow to run, pinned to the new build. It passes by completing.'),
    taskQueue: text
      .optional()
      .describe(
        'The task queue to run the workflow on. Default: it runs once on each workflow task queue of the build.',
      ),
    input: z
      .unknown()
      .refine(isExactJson, says('holds a number too large for JSON.', 'Put that number in quotes.'))
      .optional()
      .describe('The workflow’s one argument, as JSON. It is stored in a ConfigMap, so it must not be secret.'),
    inputFrom: z
      .strictObject({
        configMapKeyRef: z.strictObject(keyRef).optional().describe('A ConfigMap key that holds JSON.'),
        secretKeyRef: z.strictObject(keyRef).optional().describe('A Secret key that holds JSON.'),
      })
      .refine(
        (from) => (from.configMapKeyRef === undefined) !== (from.secretKeyRef === undefined),
        says('must name exactly one source.', 'Set configMapKeyRef or secretKeyRef.'),
      )
      .optional()
      .describe('Where the workflow’s argument is read from, in place of `input`.'),
  })
  .refine(
    (probe) => probe.input === undefined || probe.inputFrom === undefined,
    says('has both input and inputFrom, but the workflow takes only one argument.', 'Keep one of them.'),
  );

const rolloutSchema = z.strictObject({
  strategy: z
    .enum(['Manual', 'AllAtOnce', 'Progressive'])
    .optional()
    .describe('How traffic moves to a new build. Under `Manual`, the Jobs leave that to you. Default: `AllAtOnce`.'),
  steps: z
    .array(rolloutStepSchema)
    .superRefine(checkRising)
    .optional()
    .describe(
      'The steps by which a `Progressive` rollout ramps traffic up. Each percentage must be above the one before.',
    ),
  approved: buildId
    .optional()
    .describe(
      'The build that is approved in Git. It passes the steps that have `approval` without waiting for `promote`.',
    ),
  analysis: analysisSchema
    .nullish()
    .describe(
      'Compares the new build’s failure rate with the Current version’s during each step, and rejects a worse build. `{}` takes the default settings, and `null` turns off an analysis from `defaults`.',
    ),
  gate: probeSchema
    .nullish()
    .describe(
      'A workflow that must complete on the new build before that gets any traffic. `null` turns off a gate from `defaults`.',
    ),
  check: probeSchema
    .nullish()
    .describe(
      'A workflow that must complete on the new build at the end of each step. `null` turns off a check from `defaults`.',
    ),
  attempt: z.int().min(1).optional().describe('Raise this number to try a rejected build again. Default: `1`.'),
  retiredQueues: z
    .array(text)
    .optional()
    .describe(
      'The task queues (globs) that the new build is meant to stop polling, so that the rollout does not wait for them.',
    ),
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
    .describe(
      'The steps by which a `Progressive` rollback ramps traffic back. Each percentage must be above the one before.',
    ),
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
      'How long a version keeps its pods after it has drained. Without worker heartbeats, make it longer than your longest activity. Default: `1h`.',
    ),
  deleteDelay: duration
    .optional()
    .describe('How long after the end of `scaledownDelay` a version is deleted. Default: `24h`.'),
  inactiveDelay: duration
    .optional()
    .describe('How long after its creation a version that never took traffic is deleted. Default: `24h`.'),
  keep: z
    .int()
    .min(0)
    .optional()
    .describe(
      'How many drained versions are kept for a rollback. Those that were Current most recently are chosen. Default: `1`, or `0` under a controller.',
    ),
  maxVersions: z
    .int()
    .min(1)
    .optional()
    .describe('The most versions that the server allows in one Worker Deployment. Default: `100`.'),
  headroom: z
    .int()
    .min(0)
    .optional()
    .describe(
      'How much room to keep free under `maxVersions`. To make it, versions that are safe to delete go before their delays end. Default: `5`, or what `maxVersions` allows.',
    ),
  warnDrainingAfter: duration
    .optional()
    .describe(
      'How long a version may drain before the Jobs warn about it. `0s` turns the warning off. Default: `14d`.',
    ),
});

const moveSchema = z.strictObject({
  from: buildId.describe(
    'The build ID, or a glob, that workflows are moved from. It never matches the build in Git, or the Current or Ramping version.',
  ),
  to: buildId
    .default('current')
    .describe('The build ID that workflows are moved to, or `current` for the Current version.'),
  workflowTypes: z
    .array(workflowType)
    .default([])
    .describe('The workflow types to move. An empty list means all of them.'),
  perPass: z.int().min(1).max(10_000).default(100).describe('The most workflows that one run of a Job tries to move.'),
  proof: z
    .enum(['task', 'replay'])
    .default('task')
    .describe(
      'With `task`, the old version stays until each run has completed a task on the new one. With `replay`, a successful replay is enough.',
    ),
  acceptFailures: z
    .int()
    .min(0)
    .max(100)
    .optional()
    .describe(
      'How many failures of moved workflows you have looked at and accept. Any more make the package Degraded, and three more stop the move.',
    ),
});

export const workerSchema = z.strictObject({
  external: z
    .boolean()
    .optional()
    .describe(
      'Set this if the worker’s pods are run by something other than a managed Deployment or a controller’s resource in this package. Default: `false`.',
    ),
  connection: text
    .optional()
    .describe('The name of the connection to the worker’s server. Default: `default`, or the only one.'),
  temporalNamespace: temporalNamespace
    .optional()
    .describe('The worker’s Temporal namespace. Default: the one that the package declares, if it declares just one.'),
  deploymentName: deploymentName
    .optional()
    .describe('The name of the worker’s Worker Deployment in Temporal. Default: `<namespace>/<key>`.'),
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
    .describe('Rules that move running workflows from the build that they are pinned to onto another build.'),
  suspend: z
    .array(buildId)
    .optional()
    .describe('The builds whose pods stay stopped, even though workflows are pinned to them.'),
  actAs: z
    .array(text)
    .optional()
    .describe(
      'The manager identities (globs) that the Jobs may write under when one of them holds the Worker Deployment. Default: `temporal-worker-controller*` under a controller.',
    ),
  takeOverFrom: z
    .array(text)
    .optional()
    .describe('The manager identities (globs) that the Jobs may replace with this package’s own.'),
  migrate: z
    .boolean()
    .optional()
    .describe(
      'Keeps the original, unversioned Deployment running while the first version takes over from it. Default: `false`.',
    ),
  follower: z
    .boolean()
    .optional()
    .describe(
      'Set this if another installation routes and prunes this worker in Temporal. The Jobs then look after only this cluster’s pods. Default: `false`.',
    ),
  deletionPolicy: z
    .enum(['delete', 'retain'])
    .optional()
    .describe(
      'Whether the worker is retired (`delete`) or left alone (`retain`) once it leaves Git. Default: `delete`.',
    ),
});

export type WorkerFields = z.output<typeof workerSchema>;
export type ProbeFields = z.output<typeof probeSchema>;
