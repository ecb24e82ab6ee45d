import { comment, prose, tableHead, tableRow } from './gfm.js';
import type { Cell, Style } from './terminal.js';
import { page, table } from './terminal.js';

/** A table of untrusted text, whose last column is prose. */
export function formatRows(
  titles: readonly string[],
  rows: readonly (readonly Cell[])[],
  format: 'text' | 'markdown',
  style: Style,
): string {
  if (format === 'text') return page([table(rows, style, titles)]);
  return comment([
    { rank: 0, head: tableHead(titles), parts: rows.map((row) => tableRow(row.map(({ text }) => prose(text)))) },
  ]);
}
