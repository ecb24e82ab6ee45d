import { isAlias, isMap, isScalar, isSeq, type ParsedNode } from 'yaml';
import { isMergeKey, keyOf, locate, parseTree } from './parse.js';
import type { Path } from './path.js';
import type { Resource } from './resource.js';
import { resolvePlain } from './scalar.js';

/** A key or a value that has no quotes, and that YAML reads as something other than text. */
export interface Bare {
  readonly path: Path;
  readonly isKey: boolean;
  readonly text: string;
  readonly value: unknown;
}

/** Those in a resource's `spec`, as they were typed, through aliases and merges. */
export function bareInSpec({ sourceText, origin }: Resource): Bare[] {
  const tree = parseTree(sourceText, origin);
  function inNode(node: ParsedNode | null, path: Path, isKey = false): Bare[] {
    if (isAlias(node)) return inNode(tree.aliases.get(node) ?? null, path, isKey);
    if (isSeq(node)) return node.items.flatMap((item, index) => inNode(item, [...path, index]));
    if (isMap(node)) {
      return node.items.flatMap(({ key, value }) => {
        if (isMergeKey(key)) return (isSeq(value) ? value.items : [value]).flatMap((source) => inNode(source, path));
        const inner = [...path, keyOf(key) ?? ''];
        return [...inNode(key, inner, true), ...inNode(value, inner)];
      });
    }
    if (isScalar(node) && (node.type !== 'PLAIN' || node.tag !== undefined)) return [];
    const text = node?.source ?? '';
    const value = resolvePlain(text);
    return typeof value === 'string' ? [] : [{ path, isKey, text, value }];
  }
  return inNode(locate(tree, ['spec'])[0]?.node ?? null, ['spec']);
}
