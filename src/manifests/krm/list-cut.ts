import { LIMITS } from './limits.js';
import { countLines } from './parse.js';

export interface CutItem {
  /** The item as a document of its own. */
  readonly text: string;
  /** In block style: with its dash and indentation. */
  readonly written?: string;
  /** The number of lines before it. */
  readonly skip: number;
}

interface CutList {
  /** The list with no items. */
  readonly envelope: string;
  /** Stops one past the limit on resources, which is enough to refuse the list. */
  readonly items: readonly CutItem[];
}

/** Cuts a list into its items without parsing it, which would take a hundred times its size. Undefined at an odd layout. */
export function cutList(text: string): CutList | undefined {
  return /^\s*\{/.test(text) ? cutJson(text) : cutBlock(text);
}

function cutBlock(text: string): CutList | undefined {
  const opening = /(?<=^|\n)items:\n(?=(?: *#.*\n|\n)*( *)- )/.exec(text);
  if (!opening) return undefined;
  const start = opening.index + opening[0].length;
  const end = start + text.slice(start).search(/\n(?![ #\n]|- )/) + 1;
  const margin = opening[1];
  const indented = text.slice(start - 1, end);
  const block = indented.replaceAll(`\n${margin}`, '\n').slice(1);
  const items: CutItem[] = [];
  let [from, skip] = [0, countLines(text, 0, start)];
  function take(written: string): void {
    if (items.length > LIMITS.resources) return;
    items.push({ text: written.replace(/(^|\n)[- ] /g, '$1'), written, skip });
    from += written.length;
    skip += countLines(written, 0, written.length);
  }
  for (const dash of block.matchAll(/\n(?=(?:#.*\n\n*)*- )/g)) {
    const written = block.slice(from, dash.index + 1);
    if (/(^|\n)- /.test(written)) take(written);
  }
  take(block.slice(from));
  return { envelope: `${text.slice(0, opening.index)}items: []\n${text.slice(end)}`, items };
}

function cutJson(text: string): CutList | undefined {
  const items: CutItem[] = [];
  let [depth, opening, from, to, skip] = [0, -1, 0, 0, 0];
  for (const { 0: token, index } of text.matchAll(/"items"\s*:\s*\[|"[^"\\]*(?:\\.[^"\\]*)*"|[[\]{}]/g)) {
    if (token.endsWith('"')) continue;
    const opens = token !== '}' && token !== ']';
    if (opens && depth === 1 && token.length > 1) opening = to = index + token.length;
    else if (opening !== -1 && depth === 2) {
      // Only a comma may stand between two items: anything else would be lost.
      if (!/^\s*(,\s*)?$/.test(text.slice(to, index))) return undefined;
      if (!opens) return { envelope: text.slice(0, opening) + text.slice(index), items };
      skip += countLines(text.slice(from, index), 0, index - from);
      from = index;
    } else if (opening !== -1 && depth === 3 && !opens) {
      to = index + 1;
      if (items.length <= LIMITS.resources) items.push({ text: `${text.slice(from, to)}\n`, skip });
    }
    depth += opens ? 1 : -1;
  }
  return undefined;
}
