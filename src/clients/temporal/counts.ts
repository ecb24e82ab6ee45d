import type { Scope } from '../../core/facts.js';
import { isCountable } from '../../core/names.js';
import type { Connections } from './connections.js';

/** Not `= 'Running'`, which misses a paused run, and older servers do not know the word `Paused`. */
export const OPEN =
  "ExecutionStatus NOT IN ('Completed', 'Failed', 'Canceled', 'Terminated', 'ContinuedAsNew', 'TimedOut')";

export function literal(name: string): string {
  if (isCountable(name)) return `'${name}'`;
  throw new Error(
    `Temporal cannot count the workflows of ${JSON.stringify(name)}, because a query does not carry that name whole.`,
  );
}

export async function countMatching(connections: Connections, scope: Scope, query: () => string): Promise<number> {
  const answer = await connections.call(
    scope,
    ({ workflowService }) => workflowService.countWorkflowExecutions({ namespace: scope.namespace, query: query() }),
    'visibility',
  );
  return Number(answer.count);
}

export function countOpen(connections: Connections, scope: Scope): Promise<number> {
  return countMatching(connections, scope, () => OPEN);
}
