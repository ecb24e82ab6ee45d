import type { Feed, Scope } from '../../core/facts.js';
import type { Connections } from './connections.js';
import { pagesOf } from './pages.js';

export function schedulePages(connections: Connections, scope: Scope) {
  return pagesOf((nextPageToken) => {
    const request = { namespace: scope.namespace, maximumPageSize: 1000, nextPageToken };
    return connections.call(scope, (to) => to.workflowService.listSchedules(request), 'visibility');
  });
}

/** The unpaused Schedules. The list lags and names no queue, so each one is described. */
export async function scheduleFeeds(connections: Connections, scope: Scope): Promise<Feed[]> {
  async function feedOf(scheduleId: string): Promise<Feed[]> {
    const request = { namespace: scope.namespace, scheduleId };
    const { schedule } = await connections.call(scope, (to) => to.workflowService.describeSchedule(request));
    const queue = schedule?.action?.startWorkflow?.taskQueue?.name;
    return queue && !schedule.state?.paused ? [{ name: scheduleId, queue }] : [];
  }
  const feeds: Feed[] = [];
  for await (const { schedules } of schedulePages(connections, scope)) {
    feeds.push(...(await Promise.all(schedules.map(({ scheduleId }) => feedOf(scheduleId ?? '')))).flat());
  }
  return feeds;
}

/** The Nexus endpoints that target the namespace. */
export async function endpointsTo(connections: Connections, scope: Scope) {
  const pages = pagesOf((nextPageToken) =>
    connections.call(scope, (to) => to.operatorService.listNexusEndpoints({ pageSize: 100, nextPageToken })),
  );
  const found = [];
  for await (const { endpoints } of pages) {
    found.push(...endpoints.filter(({ spec }) => spec?.target?.worker?.namespace === scope.namespace));
  }
  return found;
}

export async function endpointFeeds(connections: Connections, scope: Scope): Promise<Feed[]> {
  const endpoints = await endpointsTo(connections, scope);
  return endpoints.map(({ spec }) => ({ name: spec?.name ?? '', queue: spec?.target?.worker?.taskQueue ?? '' }));
}
