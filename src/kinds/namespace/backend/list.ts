import { cloudOperations } from '../../../clients/temporal/cloud-operations.js';
import type { Connections } from '../../../clients/temporal/connections.js';
import { pagesOf } from '../../../clients/temporal/pages.js';
import type { Home } from '../../../core/neighbours.js';

const pageSize = 1000;

export async function listNamespaces(connections: Connections, { connection, namespace }: Home): Promise<string[]> {
  const names: string[] = [];
  if (connection !== undefined) {
    const pages = pagesOf((nextPageToken) =>
      connections.call({ connection, namespace }, (to) =>
        to.workflowService.listNamespaces({ pageSize, nextPageToken }),
      ),
    );
    for await (const page of pages) names.push(...page.namespaces.flatMap((one) => one.namespaceInfo?.name ?? []));
    return names.filter((name) => name !== 'temporal-system');
  }
  let pageToken = '';
  do {
    const request = { pageToken, pageSize };
    const page = await cloudOperations(connections).call(namespace, (cloud) => cloud.getNamespaces(request));
    names.push(...page.namespaces.flatMap((one) => one.namespace ?? []));
    pageToken = page.nextPageToken;
  } while (pageToken);
  return names;
}
