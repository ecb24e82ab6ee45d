import { type Alias, isAlias, isMap, isScalar, isSeq, type ParsedNode, parseDocument, type Scalar } from 'yaml';
import { InputError } from '../../core/problem.js';
import { LIMITS } from './limits.js';
import type { Path } from './path.js';
import { resolvePlain } from './scalar.js';
import { explain } from './syntax.js';

/** Where a piece of text starts. */
export interface Place {
  readonly file?: string | undefined;
  /** From 1. Unknown where another program has rewritten the file. */
  readonly line?: number | undefined;
}

/** One document. Every scalar node holds its text; `value` holds what that means to kubectl. */
export interface Tree {
  readonly root: ParsedNode | null;
  readonly value: unknown;
  /** How many keys and values it holds, with aliases expanded. */
  readonly values: number;
  readonly aliases: ReadonlyMap<Alias, ParsedNode>;
  /** Keys given twice in one mapping. The last wins, as in kubectl. */
  readonly duplicates: readonly Path[];
}

export function lineAt(text: string, offset: number, { line }: Place): number | undefined {
  return line === undefined ? undefined : line + countLines(text, 0, offset);
}

export function countLines(text: string, from: number, to: number): number {
  let count = 0;
  for (let at = text.indexOf('\n', from); at !== -1 && at < to; at = text.indexOf('\n', at + 1)) count++;
  return count;
}

/** The parser makes an Error for every fault, and with a stack trace each they could fill the heap. */
function parseWithoutStackTraces(text: string) {
  const { stackTraceLimit } = Error;
  Error.stackTraceLimit = 0;
  try {
    return parseDocument(text, { schema: 'failsafe', uniqueKeys: false, prettyErrors: false });
  } finally {
    Error.stackTraceLimit = stackTraceLimit;
  }
}

export function parseTree(text: string, place: Place): Tree {
  const fail = (offset: number, message: string, mend: string): never => {
    throw new InputError({ file: place.file, line: lineAt(text, offset, place), message, mend });
  };
  const tooDeep = (offset: number) => fail(offset, `is nested more than ${LIMITS.depth} deep.`, 'Flatten it.');
  const brackets = text.search(/[[{]{1000}/);
  if (brackets !== -1) tooDeep(brackets);

  const document = parseWithoutStackTraces(text);
  const [error] = document.errors;
  if (error) {
    const { offset, cause, mend } = explain(text, error);
    fail(offset, `is not valid YAML: ${cause}.`, mend);
  }

  const anchors = new Map<string, { node: ParsedNode; value: unknown; size: number; lines: number }>();
  const aliases = new Map<Alias, ParsedNode>();
  const duplicates: Path[] = [];
  const path: (string | number)[] = [];
  let size = 0;
  let aliased = 0;
  let lines = 0;
  let deepest = 0;

  function read(node: ParsedNode | null): unknown {
    if (node === null) return null;
    if (path.length > LIMITS.depth) tooDeep(node.range[0]);
    deepest = Math.max(deepest, path.length);
    if (isAlias(node)) {
      const anchor = anchors.get(node.source);
      if (!anchor)
        return fail(node.range[0], 'has an alias with no anchor before it.', 'Quote a value that starts with *.');
      size += anchor.size;
      aliased += anchor.size;
      lines += anchor.lines;
      if (aliased > LIMITS.aliasedValues) {
        fail(node.range[0], `has aliases that expand to over ${LIMITS.aliasedValues} values.`, 'Use fewer aliases.');
      }
      aliases.set(node, anchor.node);
      return anchor.value;
    }
    const before = { size, lines };
    lines += isScalar(node) ? 1 + countLines(node.source, 0, node.source.length) : 1;
    // A long string counts as many values, or a few aliases of it could still fill the memory.
    size += isScalar(node) ? 1 + (node.source.length >> 7) : 1;
    const value = isScalar(node) ? readScalar(node) : isSeq(node) ? node.items.map(readAt) : readMap(node);
    if (node.anchor) anchors.set(node.anchor, { node, value, size: size - before.size, lines: lines - before.lines });
    return value;
  }

  function readAt(node: ParsedNode | null, step: string | number): unknown {
    path.push(step);
    const value = read(node);
    path.pop();
    return value;
  }

  function readMap(node: ParsedNode): unknown {
    const entries = new Map<string, unknown>();
    const written = new Set<string>();
    for (const pair of isMap(node) ? node.items : []) {
      const keyValue = read(pair.key);
      if (typeof keyValue === 'object' && keyValue !== null) {
        fail(
          pair.key.range[0],
          'has a key that is not a string.',
          'Quote it; a {{ template }} has to be rendered first.',
        );
      }
      const key = String(keyValue);
      const value = readAt(pair.value, key);
      if (isMergeKey(pair.key)) {
        // kubectl lets a merge override the keys above it, and the first of several sources win.
        for (const source of Array.isArray(value) ? value.toReversed() : [value]) {
          if (typeof source !== 'object' || source === null || Array.isArray(source)) {
            fail(pair.key.range[0], 'merges something that is not a mapping.', 'Point << at a mapping.');
          }
          for (const [name, inherited] of Object.entries(source)) entries.set(name, inherited);
        }
        continue;
      }
      if (written.has(key)) duplicates.push([...path, key]);
      written.add(key);
      entries.set(key, value);
    }
    return Object.fromEntries(entries);
  }

  const value = read(document.contents);
  if (lines > LIMITS.lines) fail(0, `holds a document of over ${LIMITS.lines} lines.`, 'Split it.');
  // Written in block style, every line is indented by its depth, which a compact document does not show.
  if (lines * deepest > LIMITS.resourceBytes) fail(0, 'is nested too deep for its length.', 'Flatten it, or split it.');
  return { root: document.contents, value, values: size, aliases, duplicates };
}

function readScalar(node: Scalar.Parsed): unknown {
  const tag = node.tag?.replace('tag:yaml.org,2002:', '');
  if (tag === 'binary') return Buffer.from(node.source, 'base64').toString();
  const typed = tag === undefined ? node.type === 'PLAIN' : ['int', 'float', 'bool', 'null'].includes(tag);
  return typed ? resolvePlain(node.source) : node.source;
}

export function isMergeKey(key: ParsedNode): boolean {
  return isScalar(key) && key.source === '<<' && (key.tag?.endsWith(':merge') ?? key.type === 'PLAIN');
}

/** The key as it appears in the parsed value. */
export function keyOf(key: ParsedNode): string | undefined {
  return isScalar(key) ? String(readScalar(key)) : undefined;
}

interface Located {
  readonly node: ParsedNode | null;
  /** Of its key, where it has one. */
  readonly offset: number;
}

/** The nodes along a path, through aliases and merges, for as far as it exists. */
export function locate(tree: Tree, path: Path): Located[] {
  const resolve = (node: ParsedNode | null) => (isAlias(node) ? (tree.aliases.get(node) ?? null) : node);
  function child(parent: ParsedNode | null, step: string | number): Located | undefined {
    if (isSeq(parent)) {
      const item = parent.items[Number(step)];
      return item && { node: resolve(item), offset: item.range[0] };
    }
    for (const { key, value } of isMap(parent) ? parent.items.toReversed() : []) {
      const node = resolve(value);
      if (isMergeKey(key)) {
        const found = (isSeq(node) ? node.items : [node]).map((source) => child(resolve(source), step)).find(Boolean);
        if (found) return found;
      } else if (keyOf(key) === String(step)) return { node, offset: key.range[0] };
    }
    return undefined;
  }
  const found: Located[] = [];
  for (const step of path) {
    const next = child(found.length === 0 ? tree.root : (found.at(-1)?.node ?? null), step);
    if (!next) break;
    found.push(next);
  }
  return found;
}
