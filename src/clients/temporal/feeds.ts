import proto from '@temporalio/proto';
import type { Scope } from '../../core/facts.js';
import { cloudOperations } from './cloud-operations.js';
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

/** Cloud's Nexus endpoints. It does not document whether its filters match exactly. `namespace` chooses the credentials. */
export async function cloudEndpointsWith(
  connections: Connections,
  namespace: string,
  filter: { name: string } | { targetNamespaceId: string },
) {
  const { call } = cloudOperations(connections);
  const found = [];
  let pageToken = '';
  do {
    const request = { ...filter, pageToken, pageSize: 1000 };
    const page = await call(namespace, (cloud) => cloud.getNexusEndpoints(request));
    found.push(...page.endpoints);
    pageToken = page.nextPageToken;
  } while (pageToken);
  return found.filter(
    ({ state }) => state !== proto.temporal.api.cloud.resource.v1.ResourceState.RESOURCE_STATE_DELETED,
  );
}
