import type { Scope } from '../../model/facts.js';
import type { NamespaceWork } from '../../model/namespace.js';
import type { Connections } from '../connections.js';
import { countOpen } from '../counts.js';
import { schedulePages } from '../feeds.js';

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
