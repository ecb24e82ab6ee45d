import { isDeepStrictEqual } from 'node:util';
import { InputError } from '../../core/problem.js';
import { parseTree } from './parse.js';
import { deepCopy, isMapping, type Mapping, type Path } from './path.js';
import { detach, toYaml } from './print.js';
import { type Manifest, problemAt, type Resource, resourceOf } from './resource.js';
import { spliceText } from './splice.js';

/** `set` and `append` create missing parents. Deleting what is not there does nothing. */
export type Edit =
  | { readonly op: 'set' | 'append'; readonly path: Path; readonly value: unknown }
  | { readonly op: 'delete'; readonly path: Path };

/** Applies the edits in order. Gives back the same resource when they change nothing. */
export function edit(resource: Resource, edits: readonly Edit[]): Resource {
  function apply(parent: unknown, change: Edit, depth: number): unknown {
    const step = change.path[depth];
    const misfit = (shape: string) =>
      new InputError(problemAt(resource, change.path.slice(0, depth), `is not a ${shape}.`, `Make it a ${shape}.`));
    if (step === undefined) {
      if (change.op !== 'append') return change.op === 'set' ? change.value : undefined;
      if (parent != null && !Array.isArray(parent)) throw misfit('list');
      return [...(parent ?? []), change.value];
    }
    if (parent == null && change.op === 'delete') return parent;
    if (typeof step === 'number') {
      if (parent != null && !Array.isArray(parent)) throw misfit('list');
      const items: readonly unknown[] = parent ?? [];
      const item = apply(items[step], change, depth + 1);
      return item === undefined ? items.toSpliced(step, 1) : items.toSpliced(step, 1, item);
    }
    if (parent != null && !isMapping(parent)) throw misfit('mapping');
    const field = parent && Object.hasOwn(parent, step) ? parent[step] : undefined;
    return { ...parent, [step]: apply(field, change, depth + 1) };
  }
  if (edits.length === 0) return resource;
  const edited = edits.reduce<unknown>((value, change) => apply(value, change, 0), resource.value);
  return rewrite(resource, edited as Mapping);
}

/** Gives the resource a whole new value, keeping the comments, order and quoting of all that stays. */
export function rewrite(resource: Resource, newValue: Mapping): Resource {
  const value = deepCopy(newValue) as Manifest;
  if (isDeepStrictEqual(resource.value, value)) return resource;
  const text = spliced(resource.text, value) ?? spliced(withoutAliases(resource.text), value) ?? toYaml(value);
  return resourceOf(value, text, resource.origin, resource.sourceText);
}

function spliced(original: string, value: Manifest): string | undefined {
  let text = original;
  try {
    // Changing an anchored value changes its aliases too, which the next round puts back.
    for (let round = 0; round < 4; round++) {
      const tree = parseTree(text, {});
      if (isDeepStrictEqual(tree.value, value)) return text;
      text = spliceText(text, tree, value);
    }
  } catch (error) {
    // An anchor went with a deleted field.
    if (!(error instanceof InputError)) throw error;
  }
  return undefined;
}

function withoutAliases(text: string): string {
  const tree = parseTree(text, {});
  return detach(tree, tree.root);
}
