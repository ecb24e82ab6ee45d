import { isDeepStrictEqual } from 'node:util';
import type { KubeApi, KubeObject } from '../cluster/api.js';
import { kindOf, nameOf } from './objects.js';

export const LAST_APPLIED = 'kubectl.kubernetes.io/last-applied-configuration';

/** Whether `live` has every value of `wanted`. It may have more fields, but not more items in a list. */
function covers(live: unknown, wanted: unknown): boolean {
  if (typeof wanted !== 'object' || wanted === null) return live === wanted;
  if (typeof live !== 'object' || live === null) return false;
  if (Array.isArray(wanted) && !(Array.isArray(live) && live.length === wanted.length)) return false;
  return Object.entries(wanted).every(([key, value]) => covers(Reflect.get(live, key), value));
}

/**
 * Does what `kubectl apply` would in the two cases that need no merge: it creates a new object, and leaves an unchanged one alone.
 * False means that the object is left to kubectl, which costs a process but also words any refusal.
 */
export async function applyWithoutKubectl(api: KubeApi, object: KubeObject): Promise<boolean> {
  const text = JSON.stringify(object);
  const { metadata = {} } = object;
  const live = await api.get(kindOf(object), metadata.namespace, nameOf(object));
  if (live) {
    const [wanted, applied] = [JSON.parse(text), JSON.parse(live.metadata?.annotations?.[LAST_APPLIED] ?? 'null')];
    return isDeepStrictEqual(applied, wanted) && covers(live, wanted);
  }
  const path = await api.path(kindOf(object), metadata.namespace);
  const annotations = { ...metadata.annotations, [LAST_APPLIED]: text };
  const body = { ...object, metadata: { ...metadata, annotations } };
  return api.request('POST', `${path}?fieldManager=kubectl-client-side-apply&fieldValidation=Strict`, body).then(
    () => true,
    () => false,
  );
}
