import { type Api, ignoreStatus, type Request } from './api.js';

// A pass looks at the intent and the ledger before every write, and both grow with the package.

/**
 * Sends a request about one object, and gives only the resource version that the object then has. It asks for a table
 * and not for the metadata, because client-side apply keeps a copy of the whole object in an annotation.
 */
export async function versionAfter(api: Api, request: Pick<Request, 'method' | 'path' | 'body'>): Promise<string> {
  const { body } = await api.send<{ readonly metadata: { readonly resourceVersion: string } }>({
    ...request,
    query: { includeObject: 'None' },
    accept: 'application/json;as=Table;g=meta.k8s.io;v=v1,application/json',
  });
  return body.metadata.resourceVersion;
}

/** Whether the object is still as it was at that resource version. */
export async function isUnchanged(api: Api, path: string, version: string): Promise<boolean> {
  return version === (await versionAfter(api, { method: 'GET', path }).catch(ignoreStatus(404)));
}
