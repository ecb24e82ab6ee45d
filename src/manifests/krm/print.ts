import { Document, isAlias, isScalar, isSeq, type Node, Pair, type ParsedNode, Scalar, YAMLMap, YAMLSeq } from 'yaml';
import type { Tree } from './parse.js';
import { isAmbiguous } from './scalar.js';

export interface Style {
  /** On one line, in brackets. */
  readonly flow?: boolean;
  /** Whether a list's dashes stand to the right of its key. */
  readonly indentSeq?: boolean;
}

// Go's parser reads some of these as line breaks and refuses the rest, and JSON.stringify leaves them bare.
const UNPRINTABLE = /[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]/g;
const NEEDS_ESCAPES = /[^\n\x20-\x7e\xa1-\u2027\u202a-\ud7ff\ue000-\ufefe\uff00-\ufffd\u{10000}-\u{10ffff}]/u;

const seqOf = (items: Node[]) => Object.assign(new YAMLSeq(), { items });
const mapOf = (items: Pair[]) => Object.assign(new YAMLMap(), { items });

/** YAML that kubectl, kustomize and YAML 1.2 parsers all read as `value`. Undefined fields are left out. */
export function toYaml(value: unknown, style: Style = {}): string {
  return print(nodeOf(value, style.flow ?? false), style);
}

/** One node of a tree as a block-style document: aliases expanded, numbers as they were written. */
export function detach(tree: Tree, root: ParsedNode | null): string {
  function copy(node: ParsedNode | null): Node {
    if (node === null) return plain('null');
    if (isAlias(node)) return copy(tree.aliases.get(node) ?? null);
    let made: Node;
    if (isScalar(node)) {
      const keepsMeaning = node.type === 'PLAIN' && isAmbiguous(node.source);
      made = keepsMeaning ? plain(node.source || 'null') : stringNode(node.source, false);
      if (node.tag) made.tag = node.tag;
    } else if (isSeq(node)) made = seqOf(node.items.map(copy));
    else made = mapOf(node.items.map(({ key, value }) => new Pair(copy(key), copy(value))));
    return Object.assign(made, { comment: node.comment, commentBefore: node.commentBefore });
  }
  return print(copy(root), {});
}

function print(node: Node, { flow = false, indentSeq = false }: Style): string {
  const document = new Document(undefined, { schema: 'failsafe' });
  document.contents = node;
  const text = document.toString({
    lineWidth: 0,
    doubleQuotedAsJSON: true,
    singleQuote: false,
    flowCollectionPadding: false,
    collectionStyle: flow ? 'flow' : 'any',
    indentSeq,
  });
  return text.replace(UNPRINTABLE, (character) => `\\u${character.charCodeAt(0).toString(16).padStart(4, '0')}`);
}

function nodeOf(value: unknown, flow: boolean): Node {
  if (typeof value === 'string') return stringNode(value, flow);
  if (Array.isArray(value)) return seqOf(value.map((item) => nodeOf(item, flow)));
  if (typeof value === 'object' && value !== null) {
    const entries = Object.entries(value).filter(([, field]) => field !== undefined);
    return mapOf(entries.map(([key, field]) => new Pair(stringNode(key, flow, true), nodeOf(field, flow))));
  }
  if (typeof value === 'number' && Math.abs(value) > Number.MAX_SAFE_INTEGER) return plain(value.toExponential());
  return plain(String(value ?? null));
}

function plain(text: string): Scalar {
  return Object.assign(new Scalar(text), { type: Scalar.PLAIN });
}

function stringNode(text: string, flow: boolean, isKey = false): Scalar {
  const node = new Scalar(text);
  if (NEEDS_ESCAPES.test(text) || isAmbiguous(text) || (flow && !/^\w[\w./-]*$/.test(text))) node.type = 'QUOTE_DOUBLE';
  else if (text.includes('\n')) {
    // A literal block is safe to move and indent only if blank space at its edges carries no meaning.
    node.type = flow || isKey || /^\s| \n| $|\n\n$/.test(text) ? 'QUOTE_DOUBLE' : 'BLOCK_LITERAL';
  }
  return node;
}
