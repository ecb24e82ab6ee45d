import type { Scope } from '../../core/facts.js';
import type { Connections } from './connections.js';
import { pagesOf } from './pages.js';

export function schedulePages(connections: Connections, scope: Scope) {
  return pagesOf((nextPageToken) => {
    const request = { namespace: scope.namespace, maximumPageSize: 1000, nextPageToken };
    return connections.call(scope, (to) => to.workflowService.listSchedules(request), 'visibility');
  });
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
