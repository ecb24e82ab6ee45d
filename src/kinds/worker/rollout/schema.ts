import * as z from 'zod';
import { buildId, entryKey, isExactJson, keyRef, percent, text } from '../../../manifests/sync/fields.js';
import { duration, says } from '../../../manifests/sync/validate.js';
import { analysisManifestSchema } from '../analysis/schema.js';

const stepSchema = z.strictObject({
  rampPercentage: percent(z.number().gt(0).max(100)).describe(
    'The share of new work that the build takes, in percent.',
  ),
  pauseDuration: duration.describe('The shortest time for which the build stays at this share.'),
});

const rolloutStepSchema = stepSchema
  .extend({
    pauseDuration: duration
      .optional()
      .describe('The shortest time for which the build stays at this share. Only a step with `approval` may lack it.'),
    approval: z
      .boolean()
      .optional()
      .describe(
        'After its pause, the step waits until someone runs `promote` or names the build in `approved`. Default: `false`.',
      ),
  })
  .refine(({ pauseDuration, approval }) => pauseDuration !== undefined || approval, {
    path: ['pauseDuration'],
    ...says('is missing.', 'Add it, or set approval: true.'),
  });

function checkRising(list: readonly { readonly rampPercentage: number }[], context: z.RefinementCtx): void {
  list.forEach(({ rampPercentage }, index) => {
    if (rampPercentage > (list[index - 1]?.rampPercentage ?? -Infinity)) return;
    const { error } = says('is not above the step before.', 'Make the percentages rise.');
    context.addIssue({ code: 'custom', path: [index, 'rampPercentage'], message: error });
  });
}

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

export const rolloutManifestSchema = z.strictObject({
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
  group: entryKey
    .nullish()
    .describe(
      'The name of a group of workers that are released together. They take each step together, and one rejection backs all of them out. `null` turns off a group from `defaults`.',
    ),
  approved: buildId
    .optional()
    .describe(
      'The build that is approved in Git, by its ID or by a tag that only it has. It passes the steps that have `approval` without waiting for `promote`.',
    ),
  analysis: analysisManifestSchema
    .nullish()
    .describe(
      'Compares the new build with the Current version during each step, and rejects a worse build. It judges failures, hangs, slowness, replay errors and activities, and any `metrics` that you give. `{}` takes the default settings, and `null` turns off an analysis from `defaults`.',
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

export const rollbackManifestSchema = z.strictObject({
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

export type ProbeFields = z.output<typeof probeSchema>;
