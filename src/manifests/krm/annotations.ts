import { type Edit, edit, rewrite } from './edit.js';
import { isKind, LOCAL_CONFIG } from './kinds.js';
import { type Mapping, valueAt } from './path.js';
import type { Header, Resource } from './resource.js';

const BOOKKEEPING =
  /^(internal\.config\.(kubernetes|k8s)\.io\/.*|config\.kubernetes\.io\/(path|index)|(kustomize\.)?config\.k8s\.io\/id)$/;

/** Whether kpt or kustomize put this annotation there to track the resource through a function. */
export function isBookkeeping(key: string): boolean {
  return BOOKKEEPING.test(key);
}

/** Sets annotations, and removes those given as undefined. */
export function annotate(resource: Resource, changes: Readonly<Record<string, string | undefined>>): Resource {
  const changed = Object.entries(changes).filter(([key, value]) => resource.annotations[key] !== value);
  if (changed.length === 0) return resource;
  const path = ['metadata', 'annotations'];
  if (Object.values({ ...resource.annotations, ...changes }).every((value) => value === undefined)) {
    return edit(resource, [{ op: 'delete', path }]);
  }
  const edits = changed.map(([key, value]): Edit => ({ op: 'set', path: [...path, key], value }));
  return edit(resource, edits);
}

/** A copy that kpt and kustomize take for a new resource. With their annotations it would clash, or vanish. */
export function clone(resource: Resource): Resource {
  const keys = Object.keys(resource.annotations).filter(isBookkeeping);
  return annotate(resource, Object.fromEntries(keys.map((key) => [key, undefined])));
}

/** `fresh` in the place of its earlier output `old`: in the same file, with the comments that the user added. */
export function replace(old: Resource, fresh: Resource): Resource {
  const kept = Object.entries(old.annotations).filter(([key]) => isBookkeeping(key));
  if (kept.length === 0) return rewrite(old, fresh.value);
  const annotations = {
    ...(valueAt(fresh.value, ['metadata', 'annotations']) as Mapping),
    ...Object.fromEntries(kept),
  };
  return rewrite(old, { ...fresh.value, metadata: { ...fresh.value.metadata, annotations } });
}

/** Whether the resource is for tools only, and never applied. Any value but "false" counts, as in kpt and kustomize. */
export function isLocalConfig(resource: Header): boolean {
  return (
    (resource.annotations[LOCAL_CONFIG] ?? 'false') !== 'false' ||
    isKind(resource, 'kpt.dev', 'Kptfile', 'ResourceGroup')
  );
}
