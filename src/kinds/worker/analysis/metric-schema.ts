// One entry of `analysis.metrics`: in Git, in the intent, and in a diff.
import * as z from 'zod';
import { lowered, raised, UNSET, type Weakening, weakenedIf } from '../../../core/guard.js';
import type { Parsed } from '../../../core/schema-fields.js';
import { entryKey, isPlainUrl, keyRef } from '../../../manifests/sync/fields.js';
import { says } from '../../../manifests/sync/validate.js';
import { outsideStrings, PLACEHOLDER } from './promql.js';

const metricSchema = z
  .strictObject({
    name: entryKey.describe('What reports call the metric.'),
    prometheus: z
      .string()
      .refine(
        (address) => isPlainUrl(address) && !/[?#\s]/.test(address),
        says(
          'is not an HTTP URL without credentials or parameters.',
          'Write it like http://prometheus.monitoring:9090, and put a token in tokenSecretRef.',
        ),
      )
      .describe('The URL of Prometheus, or of a server with its query API, without `/api/v1`.'),
    tokenSecretRef: z.strictObject(keyRef).optional().describe('A Secret key that holds a bearer token for it.'),
    query: z
      .string()
      .min(1)
      .max(8192)
      .refine((query) => !/\$\{\s*BUILD_ID/.test(query), says('has BUILD_ID in braces.', `Write ${PLACEHOLDER}.`))
      .refine(
        (query) => !outsideStrings(query).includes(PLACEHOLDER),
        says(`has ${PLACEHOLDER} outside a string.`, `Put it in quotes, as in {build="${PLACEHOLDER}"}.`),
      )
      .describe('A PromQL query. `$BUILD_ID`, within a string, stands for the build’s ID.'),
    max: z.number().optional().describe('The highest value that passes.'),
    min: z.number().optional().describe('The lowest value that passes.'),
  })
  .refine(({ max, min }) => (max ?? min) !== undefined, says('has no bound.', 'Set max, min or both.'))
  .refine(
    ({ max = Infinity, min = -Infinity }) => min <= max,
    says('has a min above its max, so no build could pass.', 'Swap them.'),
  );

export const writtenMetrics = z
  .array(metricSchema)
  .refine((list) => list.length <= 20, says('has over 20 metrics.', 'Combine some in one query.'))
  .superRefine((list, context) => {
    const { error } = says('is the name of another metric too.', 'Give each its own.');
    for (const [index, { name }] of list.entries())
      if (list.findIndex((one) => one.name === name) < index)
        context.addIssue({ code: 'custom', path: [index, 'name'], message: error });
  })
  .optional()
  .describe('Prometheus queries whose values must stay within bounds for the new build.');

export const storedMetrics = z
  .array(
    z.object({
      name: z.string(),
      prometheus: z.string(),
      // The names become a path in the Job's file system.
      tokenSecretRef: z.object(keyRef).optional(),
      query: z.string(),
      max: z.number().optional(),
      min: z.number().optional(),
    }),
  )
  .optional();

export type Metric = NonNullable<Parsed<typeof storedMetrics>>[number];

/** Nothing tells whether another query or server proves as much, so any change of those counts. */
export function weakenedMetric(before: Metric, after: Metric | undefined): Weakening[] {
  const field = `rollout.analysis.metrics.${before.name}`;
  if (!after) return [{ field, before: 'on', after: 'off', risk: 'That metric no longer counts against a build.' }];
  const looser = 'A build passes with a value that would have counted against it.';
  const show = (bound: number) => (Number.isFinite(bound) ? String(bound) : UNSET);
  const changed = (part: 'prometheus' | 'query') =>
    weakenedIf(
      before[part] !== after[part],
      `${field}.${part}`,
      [before[part], after[part]],
      'The metric may now pass a build that it would have rejected.',
      (text) => text.trim().replace(/\s+/g, ' '),
    );
  return [
    ...raised(`${field}.max`, [before.max ?? Infinity, after.max ?? Infinity], looser, show),
    ...lowered(`${field}.min`, [before.min ?? -Infinity, after.min ?? -Infinity], looser, show),
    ...changed('prometheus'),
    ...changed('query'),
  ];
}
