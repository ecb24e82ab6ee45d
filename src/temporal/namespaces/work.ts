import type { Scope } from '../../model/facts.js';
import type { NamespaceWork } from '../../model/namespace.js';
import type { Connections } from '../connections.js';
import { countOpen } from '../counts.js';

/** By listing, since only recent servers can count them. */
async function countSchedules(connections: Connections, scope: Scope): Promise<number> {
  let total = 0;
  let nextPageToken: Uint8Array = new Uint8Array();
  do {
    const request = { namespace: scope.namespace, maximumPageSize: 1000, nextPageToken };
    const page = await connections.call(
      scope,
      ({ workflowService }) => workflowService.listSchedules(request),
      'visibility',
    );
    total += page.schedules.length;
    nextPageToken = page.nextPageToken;
  } while (nextPageToken.length > 0);
  return total;
}

export async function countWork(connections: Connections, scope: Scope): Promise<NamespaceWork> {
  const [runningWorkflows, schedules] = await Promise.all([
    countOpen(connections, scope),
    countSchedules(connections, scope),
  ]);
  return { runningWorkflows, schedules };
}
