import * as z from 'zod';
import { itemsIn, type Scope, whyUnread } from '../../core/facts.js';
import { textField } from '../../core/schema-fields.js';
import { scannedOwnerField } from '../owned/summary.js';
import { declarable } from './init.js';
import type { Context } from './types.js';

/** Public: part of what `scan -o json` prints. */
export const scannedScheduleSchema = z.object({
  id: textField('The Schedule’s ID.'),
  workflowType: textField('The workflow type that it starts.').optional(),
  taskQueue: textField('The task queue of that workflow.').optional(),
  paused: z.boolean().optional().describe('Whether it is paused.'),
  owner: scannedOwnerField,
  error: textField('Why it could not be described. Then only its ID is known.').optional(),
});

/** A namespace's Schedules. Only the `listing` is printed, because what `init` may declare holds users' payloads. */
export function scanSchedules({ look }: Pick<Context, 'look'>, scope: Scope) {
  const list = look({ type: 'schedule-list', ...scope });
  const found = itemsIn(list)
    .map(({ name: id }) => ({ id, fact: look({ type: 'schedule', ...scope, name: id }) }))
    // The list still has a Schedule for a moment after its delete.
    .filter(({ fact }) => fact.state !== 'absent');
  const schedules = found.map(({ id, fact }) => {
    if (fact.state !== 'known') return { id, error: whyUnread(fact) };
    const { workflow, paused } = fact.value.settings;
    return { id, workflowType: workflow.type, taskQueue: workflow.taskQueue, paused, owner: fact.value.marks.owner };
  });
  return {
    listing: list.state === 'failed' ? { schedulesError: list.error } : { schedules },
    declarable: found.map(({ id, fact }) => declarable(id, scope.namespace, fact)),
  };
}
