import type { ObjectId } from '../../core/action.js';
import { LABEL } from '../../core/labels.js';
import { type Api, hasStatus, ignoreStatus, type Request } from './api.js';
import { isOurs, KINDS, type Kind, type KubeObject, kindOf, newObject, pathOf, type SyncRef } from './kinds.js';

export const METADATA_ONLY = 'application/json;as=PartialObjectMetadataList;g=meta.k8s.io;v=v1,application/json';

interface Listing {
  readonly kind: Kind;
  readonly namespace: string;
  readonly query?: Request['query'];
  readonly metadataOnly?: boolean;
}

/** A kind whose CRD is not installed has no objects. */
export async function listKind<T extends KubeObject, U>(
  api: Api,
  { kind, namespace, query, metadataOnly }: Listing,
  pick: (item: T) => U[],
): Promise<U[]> {
  try {
    return await api.list(
      { path: pathOf(kind, namespace), query, accept: metadataOnly ? METADATA_ONLY : undefined },
      pick,
    );
  } catch (error) {
    if (KINDS[kind].custom && hasStatus(error, 404)) return [];
    // The API server checks rights first, so it also forbids a kind that does not exist.
    if (KINDS[kind].custom && hasStatus(error, 403) && !(await isInstalled(api, kind))) return [];
    throw error;
  }
}

export function listMetadata(api: Api, kind: Kind, namespace: string, query: Request['query']) {
  return listKind(api, { kind, namespace, query, metadataOnly: true }, ({ metadata }) => [metadata]);
}

/** Every account may ask which kinds an API group has. If that fails too, the kind may be there. */
async function isInstalled(api: Api, kind: Kind): Promise<boolean> {
  const { apiVersion, plural } = KINDS[kind];
  return api.get<{ resources: readonly { name: string }[] }>(`/apis/${apiVersion}`).then(
    (group) => group?.resources.some(({ name }) => name === plural) ?? false,
    () => true,
  );
}

async function find(api: Api, kind: Kind, namespace: string, name: string) {
  if (!KINDS[kind].listOnly) return (await api.get<KubeObject>(pathOf(kind, namespace, name)))?.metadata;
  return (await listMetadata(api, kind, namespace, { fieldSelector: `metadata.name=${name}` }))[0];
}

/** What a write must still find, or the API server refuses it. */
type Preconditions = Pick<KubeObject['metadata'], 'uid' | 'resourceVersion'>;

/** Writes to an object only as it was just seen: the same one, with our label. One that is gone needs nothing. */
export function changeOwned(
  api: Api,
  sync: SyncRef,
  object: ObjectId,
  write: (path: string, preconditions: Preconditions) => Request,
): Promise<void> {
  return api.optimistically(async () => {
    const kind = kindOf(object);
    const live = await find(api, kind, sync.namespace, object.name);
    if (!live || live.uid !== object.uid) return;
    const owner = { ...sync, name: object.formerSync ?? sync.name };
    if (!isOurs({ metadata: live }, owner)) {
      throw new Error(`${kind} ${object.name} lacks the label ${LABEL.sync}=${owner.name}, so it is left alone.`);
    }
    const { uid, resourceVersion } = live;
    await api.send(write(pathOf(kind, sync.namespace, object.name), { uid, resourceVersion })).catch(ignoreStatus(404));
  });
}

/** Never waits. In the `foreground`, what the object owns is deleted while it still exists. */
export function deleteOwned(api: Api, sync: SyncRef, object: ObjectId, foreground = false): Promise<void> {
  return changeOwned(api, sync, object, (path, preconditions) => ({
    method: 'DELETE',
    path,
    body: { preconditions, propagationPolicy: foreground ? 'Foreground' : 'Background' },
  }));
}

/** Creates one of a Job's own records, or replaces `live`. Either fails with 409 if someone else wrote first. */
export function store(
  api: Api,
  sync: SyncRef,
  { kind, name, live }: { readonly kind: Kind; readonly name: string; readonly live: KubeObject | undefined },
  fields: object,
  timeout?: number,
): Promise<{ readonly body: unknown }> {
  const body = { ...(live ?? newObject(kind, sync, name)), ...fields };
  const path = pathOf(kind, sync.namespace, live && name);
  return api.send({ method: live ? 'PUT' : 'POST', path, body, timeout });
}
