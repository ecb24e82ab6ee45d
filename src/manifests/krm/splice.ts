import { isDeepStrictEqual } from 'node:util';
import { isCollection, isMap, isScalar, isSeq, type ParsedNode, type YAMLMap, type YAMLSeq } from 'yaml';
import { isMergeKey, keyOf, type Tree } from './parse.js';
import { isMapping, type Mapping } from './path.js';
import { toYaml } from './print.js';

interface Splice {
  readonly from: number;
  readonly to: number;
  readonly text: string;
}

/** Undefined where the node cannot be changed in place, so that its parent writes it afresh. */
type Splices = Splice[] | undefined;

/** Changes only the characters of `text` that have to change for it to mean `wanted`. */
export function spliceText(text: string, tree: Tree, wanted: unknown): string {
  const firstList = /^( *)[^\s#-].*:\n( *)- /m.exec(text);
  const indentSeq = firstList !== null && firstList[1] !== firstList[2];

  const lineStart = (offset: number) => (offset === 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1);
  const column = (offset: number) => offset - lineStart(offset);
  const inline = (value: unknown) => toYaml([value], { flow: true }).trimEnd().slice(1, -1);
  const block = (value: unknown, indent: number) =>
    toYaml(value, { indentSeq }).replace(/^(?=.)/gm, ' '.repeat(indent));
  const insert = (at: number, added: string): Splice => ({ from: at, to: at, text: added });

  /** Past the line on which the node's content ends; comments below it belong to what follows. */
  function endOf(node: ParsedNode): number {
    if (isCollection(node) && !node.flow) {
      const last = isMap(node) ? (node.items.at(-1)?.value ?? node.items.at(-1)?.key) : node.items.at(-1);
      if (last) return endOf(last);
    }
    return text.indexOf('\n', node.range[1] - 1) + 1;
  }

  function remove(start: number, to: number): Splice {
    const from = lineStart(start);
    return text.slice(from, start).trim() === '' ? { from, to, text: '' } : { from: start - 1, to, text: '\n' };
  }

  function change(node: ParsedNode | null, old: unknown, value: unknown, inFlow: boolean): Splices {
    if (isDeepStrictEqual(old, value)) return [];
    if (node === null) return undefined;
    let inner: Splices;
    if (isMap(node) && isMapping(old) && isMapping(value)) inner = changeMap(node, old, value);
    if (isSeq(node) && Array.isArray(old) && Array.isArray(value)) inner = changeSeq(node, old, value);
    if (inner) return inner;
    const [from, to] = node.range;
    if (from === to || node.tag || text.slice(from, to).includes('\n')) return undefined;
    if (isScalar(node) && typeof value === 'string' && /^[ -~]*$/.test(value)) {
      if (node.type === 'QUOTE_SINGLE') return [{ from, to, text: `'${value.replaceAll("'", "''")}'` }];
      if (node.type === 'QUOTE_DOUBLE') return [{ from, to, text: JSON.stringify(value) }];
    }
    if (inFlow) return [{ from, to, text: inline(value) }];
    const written = toYaml([value]).slice(2, -1);
    const fits = typeof value === 'object' && value !== null ? /^(\{\}|\[\])$/.test(written) : !written.includes('\n');
    return fits ? [{ from, to, text: written }] : undefined;
  }

  function changeMap(node: YAMLMap.Parsed, old: Mapping, value: Mapping): Splices {
    const last = node.items.at(-1);
    if (!last || Object.keys(value).length === 0) return undefined;
    const pairs = node.items.filter(({ key }) => !isMergeKey(key));
    const own = new Set(pairs.map(({ key }) => keyOf(key)));
    if (Object.keys(old).some((key) => !own.has(key) && !Object.hasOwn(value, key))) return undefined;
    const indent = column(last.key.range[0]);
    const splices: Splice[] = [];
    for (const [index, pair] of node.items.entries()) {
      const key = keyOf(pair.key);
      if (key === undefined || isMergeKey(pair.key)) continue;
      const from = pair.key.range[0];
      const content = pair.value ?? pair.key;
      if (Object.hasOwn(value, key)) {
        const afresh = () =>
          node.flow
            ? { from, to: content.range[1], text: inline({ [key]: value[key] }).slice(1, -1) }
            : { from, to: endOf(content), text: block({ [key]: value[key] }, indent).trimStart() };
        splices.push(...(change(pair.value, old[key], value[key], node.flow ?? false) ?? [afresh()]));
      } else if (!node.flow) splices.push(remove(from, endOf(content)));
      else {
        // Takes the comma before it with it, or the one after when nothing before it stays.
        const before = node.items[index - 1];
        const follows = node.items.slice(0, index).some((other) => Object.hasOwn(value, keyOf(other.key) ?? ''));
        const next = node.items[index + 1];
        if (follows && before)
          splices.push({ from: (before.value ?? before.key).range[1], to: content.range[1], text: '' });
        else if (next) splices.push({ from, to: next.key.range[0], text: '' });
        else return undefined;
      }
    }
    const added = Object.entries(value).filter(
      ([key, field]) => !own.has(key) && !(Object.hasOwn(old, key) && isDeepStrictEqual(old[key], field)),
    );
    if (added.length === 0) return splices;
    const tail = last.value ?? last.key;
    const fields = Object.fromEntries(added);
    return [
      ...splices,
      node.flow
        ? insert(tail.range[1], `, ${inline(fields).slice(1, -1)}`)
        : insert(endOf(tail), block(fields, indent)),
    ];
  }

  function changeSeq(node: YAMLSeq.Parsed, old: readonly unknown[], value: readonly unknown[]): Splices {
    if (old.length === 0 || value.length === 0) return undefined;
    // Items that match at the end stay as they are; the rest are paired from the start.
    const shorter = Math.min(old.length, value.length);
    let head = 0;
    while (head < shorter && isDeepStrictEqual(old[head], value[head])) head++;
    let tail = 0;
    while (head + tail < shorter && isDeepStrictEqual(old.at(-1 - tail), value.at(-1 - tail))) tail++;
    const paired = shorter - tail;
    const indent = column(node.range[0]);
    const splices: Splice[] = [];
    for (const [index, item] of node.items.slice(0, old.length - tail).entries()) {
      const inner = index < paired ? change(item, old[index], value[index], node.flow ?? false) : undefined;
      if (inner) splices.push(...inner);
      else if (node.flow) return undefined;
      else {
        const from = text.lastIndexOf('-', item.range[0] - 1);
        if (column(from) !== indent) return undefined;
        if (index >= paired) splices.push(remove(from, endOf(item)));
        else splices.push({ from, to: endOf(item), text: block([value[index]], indent).trimStart() });
      }
    }
    const added = value.slice(paired, value.length - tail);
    if (added.length === 0) return splices;
    const before = node.items[paired - 1];
    if (node.flow) return before && [...splices, insert(before.range[1], `, ${added.map(inline).join(', ')}`)];
    if (before) return [...splices, insert(endOf(before), block(added, indent))];
    return [insert(node.range[0], `${block(added, indent).trimStart()}${' '.repeat(indent)}`)];
  }

  const splices = change(tree.root, tree.value, wanted, false);
  if (!splices) return toYaml(wanted);
  let result = '';
  let at = 0;
  for (const { from, to, text: replacement } of splices) {
    result += text.slice(at, from) + replacement;
    at = to;
  }
  return result + text.slice(at);
}
