import { cloudOperations } from '../../../clients/temporal/cloud-operations.js';
import type { Connections } from '../../../clients/temporal/connections.js';
import { pagesOf } from '../../../clients/temporal/pages.js';
import type { Scope } from '../../../core/facts.js';
import type { Home } from '../../../core/neighbours.js';

const pageSize = 1000;

/** Without the server's own namespace. `scope` chooses the credentials. */
export async function listSelfHosted(connections: Connections, scope: Scope) {
  const pages = pagesOf((nextPageToken) =>
    connections.call(scope, (to) => to.workflowService.listNamespaces({ pageSize, nextPageToken })),
  );
  const all = [];
  for await (const page of pages) all.push(...page.namespaces.flatMap(({ namespaceInfo }) => namespaceInfo ?? []));
  return all.flatMap(({ name, data }) => (name && name !== 'temporal-system' ? { name, data } : []));
}

export async function listNamespaces(connections: Connections, { connection, namespace }: Home): Promise<string[]> {
  if (connection !== undefined)
    return (await listSelfHosted(connections, { connection, namespace })).map(({ name }) => name);
  const names: string[] = [];
  let pageToken = '';
  do {
    const request = { pageToken, pageSize };
    const page = await cloudOperations(connections).call(namespace, (cloud) => cloud.getNamespaces(request));
    names.push(...page.namespaces.flatMap((one) => one.namespace ?? []));
    pageToken = page.nextPageToken;
  } while (pageToken);
  return names;
}
