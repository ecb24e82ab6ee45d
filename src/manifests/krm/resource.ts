import type { KubernetesObject } from 'kpt-functions';
import type { ObjectRef, Problem } from '../../core/problem.js';
import { lineAt, locate, type Place, parseTree, type Tree } from './parse.js';
import { deepCopy, formatPath, isMapping, type Mapping, type Path, valueAt } from './path.js';
import { toYaml } from './print.js';

/** A resource's whole content, as kubectl reads it. An integer above 2^53 is a bigint. Never change it in place. */
export type Manifest = KubernetesObject & Mapping;

export interface Origin extends Place {
  /** Among the resources of its file, from 0. */
  readonly index?: number | undefined;
  /** The fields that its template gave differently when it was rendered a second time. */
  readonly unstable?: readonly Path[] | undefined;
}

export interface Header extends ObjectRef {
  readonly annotations: Readonly<Record<string, string>>;
}

/** One Kubernetes object. `name` is empty for one that has only `generateName`, or is local-config and has none. */
export interface Resource extends Header {
  readonly origin: Origin;
  /** One YAML document, ending in a newline. This is what gets written. */
  readonly text: string;
  readonly value: Manifest;
  /** The text that `origin` points at. It differs from `text` after an edit. */
  readonly sourceText: string;
}

export function resourceOf(value: unknown, text: string, origin: Origin, sourceText = text): Resource {
  return { ...headerOf(value), origin, text, value: value as Manifest, sourceText };
}

export function headerOf(value: unknown): Header {
  const text = (...path: Path) => {
    const found = valueAt(value, path);
    return typeof found === 'string' ? found : '';
  };
  const annotations = valueAt(value, ['metadata', 'annotations']);
  return {
    apiVersion: text('apiVersion'),
    kind: text('kind'),
    name: text('metadata', 'name'),
    namespace: text('metadata', 'namespace') || undefined,
    annotations: Object.fromEntries(
      Object.entries(isMapping(annotations) ? annotations : {}).map(([key, field]) => [key, String(field ?? '')]),
    ),
  };
}

/** A new resource from plain values. Undefined fields are left out. */
export function createResource(fields: { readonly apiVersion: string; readonly kind: string } & Mapping): Resource {
  const value = deepCopy(fields);
  return resourceOf(value, toYaml(value), {});
}

export function refOf({ apiVersion, kind, name, namespace }: ObjectRef): ObjectRef {
  return { apiVersion, kind, name, ...(namespace === undefined ? {} : { namespace }) };
}

/** A large resource may have hundreds of problems. A small one is cheaper to parse again than to keep. */
const sourceTrees = new WeakMap<Resource, Tree>();
const WORTH_KEEPING = 4096;

/** Points at the field's line, or at the nearest parent's when the field is missing. */
export function problemAt(resource: Resource, path: Path, message: string, mend?: string): Problem {
  const { origin, sourceText } = resource;
  let line: number | undefined;
  if (origin.line !== undefined) {
    const tree = sourceTrees.get(resource) ?? parseTree(sourceText, origin);
    if (sourceText.length > WORTH_KEEPING) sourceTrees.set(resource, tree);
    line = lineAt(sourceText, locate(tree, path).at(-1)?.offset ?? tree.root?.range[0] ?? 0, origin);
  }
  const { file, index } = origin;
  return { file, index, line, object: refOf(resource), field: formatPath(path) || undefined, message, mend };
}
