import { toJson } from '../core/printable.js';
import type { ActionRecord, Report } from '../kinds/index.js';
import { comment, prose, tableHead, tableRow } from './gfm.js';
import { reportMarkdown } from './markdown.js';
import { type Cell, page, type Style, table } from './terminal.js';
import { reportText } from './text.js';

export type Format = 'text' | 'json' | 'markdown';

type Forms<T> = Record<'text' | 'markdown', (result: T, style: Style) => string>;

/** A command's result in the format that `-o` names, ending in a newline. */
export function formatAs<T>(format: Format, result: T, style: Style, forms: Forms<T>): string {
  return format === 'json' ? `${toJson(result, 2)}\n` : forms[format](result, style);
}

/** The whole report, ending in a newline. */
export function formatReport(report: Report, format: Format, style: Style = {}): string {
  const text = () => [...reportText(report, style)].join('');
  return formatAs(format, report, style, { text, markdown: reportMarkdown });
}

/** One write as one line of JSON, for a Job's log. No newline at the end. */
export function logLine({ time, ...record }: ActionRecord): string {
  return toJson({ time, level: record.error === undefined ? 'info' : 'error', ...record });
}

/** A table of untrusted text, whose last column is prose. */
export function formatTable(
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
