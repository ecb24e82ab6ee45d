import type { Connections } from '../../../clients/temporal/connections.js';
import { countOpen } from '../../../clients/temporal/counts.js';
import { schedulePages } from '../../../clients/temporal/feeds.js';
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
