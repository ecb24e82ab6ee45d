import { status } from '@grpc/grpc-js';
import type { Connections } from '../../../clients/temporal/connections.js';
import { countOpen } from '../../../clients/temporal/counts.js';
import { hasCode } from '../../../clients/temporal/errors.js';
import { schedulePages } from '../../../clients/temporal/feeds.js';
import { millis } from '../../../clients/temporal/time.js';
import type { Scope } from '../../../core/facts.js';
import type { NamespaceWork } from '../types.js';

/** By listing, since only recent servers can count them. */
async function countSchedules(connections: Connections, scope: Scope): Promise<number> {
  let total = 0;
  for await (const page of schedulePages(connections, scope)) total += page.schedules.length;
  return total;
}

export async function countWork(connections: Connections, scope: Scope): Promise<NamespaceWork> {
  const [runningWorkflows, schedules] = await Promise.all([
    countOpen(connections, scope),
    countSchedules(connections, scope),
  ]);
  return { runningWorkflows, schedules };
}

/** A server that does not have the calls has no standalone activities either. */
async function unlessUnimplemented<T>(answer: Promise<T>): Promise<T | undefined> {
  try {
    return await answer;
  } catch (error) {
    if (hasCode(error, status.UNIMPLEMENTED)) return undefined;
    throw error;
  }
}

/** Not `= 'Running'`, which misses a paused activity, and older servers do not know the word `Paused`. */
const OPEN_ACTIVITY = "ExecutionStatus NOT IN ('Completed', 'Failed', 'Canceled', 'Terminated', 'TimedOut')";

export async function countActivities(connections: Connections, scope: Scope): Promise<number> {
  const request = { namespace: scope.namespace, query: OPEN_ACTIVITY };
  const answer = connections.call(scope, (to) => to.workflowService.countActivityExecutions(request), 'visibility');
  return Number((await unlessUnimplemented(answer))?.count ?? 0);
}

/** Every visibility store lists open runs by their start, and closed ones by their close, latest first. */
export async function latestWork(connections: Connections, scope: Scope): Promise<{ latest?: number }> {
  const first = (query: string) => ({ namespace: scope.namespace, query, pageSize: 1 });
  const workflows = (query: string) =>
    connections.call(scope, (to) => to.workflowService.listWorkflowExecutions(first(query)), 'visibility');
  const [open, closed, activities] = await Promise.all([
    workflows('CloseTime IS NULL'),
    workflows('CloseTime IS NOT NULL'),
    unlessUnimplemented(
      connections.call(scope, (to) => to.workflowService.listActivityExecutions(first('')), 'visibility'),
    ),
  ]);
  const times = [
    ...[...open.executions, ...closed.executions].map((run) => run.closeTime ?? run.startTime),
    ...(activities?.executions ?? []).map((run) => run.closeTime ?? run.scheduleTime),
  ];
  return times.length > 0 ? { latest: Math.max(...times.map((time) => millis(time) ?? 0)) } : {};
}
