import { status } from '@grpc/grpc-js';
import { cloudOperations, inProject } from '../../../clients/temporal/cloud-operations.js';
import type { Connections } from '../../../clients/temporal/connections.js';
import { hasCode } from '../../../clients/temporal/errors.js';
import { type Fact, known } from '../../../core/facts.js';
import { ConflictError } from '../../../core/ports.js';
import { messageOf } from '../../../core/problem.js';
import type { CloudAction, Hidden, LiveCloud } from '../types.js';
import { type CloudNamespace, decodeNamespace, overlay, stateOf } from './cloud-messages.js';

const PROJECT_FIELD = 5;

export function cloudNamespaces(connections: Connections) {
  const markDenied = new Set<string>();
  const operations = cloudOperations(connections);

  const { call } = operations;

  /** Undefined if it is gone. */
  async function get(namespace: string): Promise<CloudNamespace | undefined> {
    try {
      const found = (await call(namespace, (cloud) => cloud.getNamespace({ namespace }))).namespace;
      if (!found) throw new Error(`Temporal Cloud gave an empty answer about namespace ${namespace}.`);
      return stateOf(found) === 'Deleted' ? undefined : found;
    } catch (error) {
      if (hasCode(error, status.NOT_FOUND)) return undefined;
      throw error;
    }
  }

  /** The list's filter may match loosely, and the list may leave out what the key cannot read. */
  async function fullNameOf(name: string): Promise<string> {
    let pageToken = '';
    do {
      const request = { name, pageToken, pageSize: 1000 };
      const page = await call(name, (cloud) => cloud.getNamespaces(request));
      const listed = page.namespaces.find(({ namespace }) => namespace?.startsWith(`${name}.`))?.namespace;
      if (listed) return listed;
      pageToken = page.nextPageToken;
    } while (pageToken);
    const { account } = await call(name, (cloud) => cloud.getAccount({}));
    if (!account?.id) throw new Error('Temporal Cloud did not say which account the API key belongs to.');
    return `${name}.${account.id}`;
  }

  async function describe(name: string): Promise<Fact<LiveCloud | Hidden>> {
    let fullName: string | undefined;
    try {
      fullName = name.includes('.') ? name : await fullNameOf(name);
      const found = await get(fullName);
      return found ? known({ ...decodeNamespace(found), markDenied: markDenied.has(fullName) }) : { state: 'absent' };
    } catch (error) {
      if (fullName !== undefined && hasCode(error, status.PERMISSION_DENIED)) return known({ denied: error.message });
      return { state: 'failed', error: messageOf(error) };
    }
  }

  async function send(action: CloudAction): Promise<unknown> {
    const { namespace, operationId: asyncOperationId = '' } = action;
    const tag = (tagsToUpsert: Record<string, string>, tagsToRemove: string[]) =>
      call(namespace, (cloud) =>
        cloud.updateNamespaceTags({ namespace, tagsToUpsert, tagsToRemove, asyncOperationId }),
      );
    switch (action.type) {
      case 'create-cloud-namespace': {
        const request = {
          spec: overlay({ name: namespace }, action.spec),
          tags: { ...action.spec.tags },
          asyncOperationId,
          ...inProject(action.spec.project, PROJECT_FIELD),
        };
        return call(namespace, (cloud) => cloud.createNamespace(request));
      }
      case 'mark-cloud-namespace': {
        const marks = Object.entries(action.marks);
        const cleared = marks.filter(([, value]) => value === '').map(([key]) => key);
        return tag(Object.fromEntries(marks.filter(([, value]) => value !== '')), cleared);
      }
      case 'tag-cloud-namespace':
        return tag({ ...action.set }, [...action.remove]);
      case 'update-cloud-namespace': {
        const { resourceVersion } = action;
        const present = await get(namespace);
        if (!present?.spec || present.resourceVersion !== resourceVersion) {
          throw new ConflictError(`Namespace ${namespace} changed after it was read.`);
        }
        const request = { namespace, spec: overlay(present.spec, action.spec), resourceVersion, asyncOperationId };
        return call(namespace, (cloud) => cloud.updateNamespace(request));
      }
      case 'delete-cloud-namespace': {
        // The version is all that keeps this delete off a namesake, which would have the same name and account.
        const { resourceVersion } = action;
        if (resourceVersion === '')
          throw new Error(`Temporal Cloud gave no resource version for namespace ${namespace}.`);
        return call(namespace, (cloud) => cloud.deleteNamespace({ namespace, resourceVersion, asyncOperationId }));
      }
    }
  }

  /** A stale version and a refusal share a status code, and their texts are not documented. */
  async function isStale(action: CloudAction, error: unknown): Promise<boolean> {
    if (hasCode(error, status.ALREADY_EXISTS, status.ABORTED)) return true;
    if (!hasCode(error, status.FAILED_PRECONDITION)) return false;
    const present = await describe(action.namespace);
    if (present.state !== 'known' || 'denied' in present.value) return false;
    if ('resourceVersion' in action) return present.value.resourceVersion !== action.resourceVersion;
    return present.value.state === 'Updating';
  }

  async function write(action: CloudAction): Promise<void> {
    try {
      await send(action);
    } catch (error) {
      const isDone =
        (hasCode(error, status.INVALID_ARGUMENT) && /nothing to change/i.test(error.message)) ||
        (hasCode(error, status.NOT_FOUND) && action.type === 'delete-cloud-namespace');
      if (!isDone) {
        // Tags take an administrator's key, and a namespace has room for only ten.
        if (
          action.type === 'mark-cloud-namespace' &&
          hasCode(error, status.PERMISSION_DENIED, status.INVALID_ARGUMENT)
        ) {
          return void markDenied.add(action.namespace);
        }
        throw (await isStale(action, error)) ? new ConflictError(messageOf(error)) : error;
      }
    }
    operations.noteAccepted(action.operationId ?? '');
  }

  return { describe, operation: operations.read, write };
}
