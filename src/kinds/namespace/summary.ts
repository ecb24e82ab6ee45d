import * as z from 'zod';
import type { Parsed } from '../../core/schema-fields.js';
import { countField, listField, textField } from '../../core/schema-fields.js';
import { count } from '../../core/words.js';

/** Public: part of the JSON report. */
export const summarySchema = z.object({
  name: textField('Its name.'),
  server: textField('Empty for an operator’s namespace that no connection leads to.'),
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
  id: textField('The UUID, or Cloud’s creation time.').optional(),
  owner: textField('The owner mark.').optional(),
  borrowedFrom: textField('The owner mark of the package that it is borrowed from.').optional(),
  acquired: z.enum(['created', 'adopted']).optional().describe('How it came into the ledger.'),
  policy: z.enum(['delete', 'retain']).optional().describe('What leaving Git does. Unset if the ledger would tell.'),
  runningWorkflows: countField('Unset if they were not counted.').optional(),
  schedules: countField('Unset if they were not counted.').optional(),
  retentionCut: z
    .object({ from: textField('The retention on the server.'), to: textField('The retention in Git.') })
    .optional()
    .describe('Set if the plan shortens its retention.'),
  blockers: listField(
    z.object({
      type: textField('`schedule` or `nexus-endpoint`.'),
      name: textField('Its name.'),
      ours: z.boolean().describe('Whether this package manages it.'),
    }),
    'Up to 50 things that would block its delete. Unset if there are none, or its policy is `retain`.',
  ).optional(),
});

export type NamespaceSummary = Parsed<typeof summarySchema>;
export type NamespaceState = Exclude<NamespaceSummary['state'], 'Missing' | undefined>;

export function describeWork({
  runningWorkflows,
  schedules,
}: Pick<NamespaceSummary, 'runningWorkflows' | 'schedules'>) {
  if (runningWorkflows === undefined) return 'an uncounted number of running workflows';
  const running = count(runningWorkflows, 'running workflow');
  return schedules === undefined ? running : `${running} and ${count(schedules, 'schedule')}`;
}
