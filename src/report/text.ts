import { printable } from '../core/printable.js';
import { listed } from '../core/words.js';
import type { ActionRecord, Report, ReportItem } from '../kinds/index.js';
import { describeOutcome } from './outcome.js';
import { type ShownRow, shareErrors, shownRows, versionCells } from './rows.js';
import {
  type Cell,
  healthPaint,
  page,
  paintOf,
  paletteOf,
  paragraph,
  type Style,
  table,
  titled,
  verdictCell,
} from './terminal.js';
import { actionMessage, actionTarget, describeDialled, healthLines, reportTitle } from './wording.js';

const BAR = 20;

/** The text, a block at a time. A large package's is tens of megabytes, which a Job has no room to hold whole. */
export function* reportText(report: Report, style: Style): Iterable<string> {
  const { bold, dim, red, cyan, blue, green } = paletteOf(style);
  const { rows, shared } = shareErrors(shownRows(report));
  const paintOutcome = { failed: red, pending: cyan, waiting: blue, done: green }[report.outcome];
  const notes = report.notes.map((item) => decision(item, style));
  const actions = report.actions.map((record) => actionCells(record, style));
  yield page([
    [
      `${bold(printable(`${reportTitle(report)} for ${report.namespace}/${report.name}`))} ${dim(printable(`at ${report.time}`))}`,
      ...report.connections.flatMap((dialled) => paragraph(describeDialled(dialled), 0, style, dim)),
    ],
    titled('Writes', table(actions, style), style),
  ]);
  for (const row of rows) yield `\n${page([rowLines(row, style)])}`;
  yield '\n';
  yield page([
    ...shared.map(({ item, names }) => [
      ...paragraph(`For ${listed(names)}`, 0, style, bold),
      ...table([decision(item, style)], style),
    ]),
    titled('Notes', table(notes, style), style),
    [
      ...healthLines(report).flatMap((line) => paragraph(line, 0, style, healthPaint(report.health, style))),
      ...paragraph(describeOutcome(report), 0, style, (line) => bold(paintOutcome(line))),
    ],
  ]);
}

function rowLines(row: ShownRow, style: Style): string[] {
  const { bold, dim } = paletteOf(style);
  const { items } = row;
  const hasVersions = items.some(({ buildId }) => buildId !== undefined);
  const cells = items.map((item, index) => [
    ...(hasVersions ? versionCells(items, index).map((text) => ({ text })) : []),
    ...decision(item, style),
  ]);
  const heading = ['BUILD', items.some(({ status }) => status) ? 'STATUS' : '', 'VERDICT', 'REASON', 'WHY'];
  return [
    `${bold(printable(`${row.type} ${row.name}`))}  ${dim(printable(row.title))}`.trimEnd(),
    ...headroomBar(row, style),
    ...row.facts.flatMap((fact) => paragraph(fact, 2, style)),
    ...table(cells, style, hasVersions ? heading : undefined),
  ];
}

function decision(item: ReportItem, style: Style): Cell[] {
  const verdict = verdictCell(item, style);
  return [
    verdict,
    { text: item.reason, paint: paletteOf(style).dim },
    { text: item.message, paint: item.level === 'info' ? undefined : verdict.paint },
  ];
}

function headroomBar({ room }: ShownRow, style: Style): string[] {
  if (!room) return [];
  const { text, used, cap, isLow } = room;
  if (cap === undefined) return [`  ${text}`];
  const { red, yellow, green, dim } = paletteOf(style);
  // Only nothing used looks empty, and only no room looks full.
  const filled = used >= cap ? BAR : Math.min(BAR - 1, Math.ceil((BAR * used) / cap));
  const paint = used >= cap ? red : isLow ? yellow : green;
  return [`  ${paint('█'.repeat(filled))}${dim('░'.repeat(BAR - filled))} ${text}`];
}

function actionCells(record: ActionRecord, style: Style): Cell[] {
  const palette = paletteOf(style);
  const failed = record.error !== undefined;
  const paint = paintOf({ verdict: record.verdict, level: failed ? 'error' : 'info' }, palette);
  return [
    { text: record.time.slice(11, 19), paint: palette.dim },
    { text: record.action, paint },
    { text: actionTarget(record) },
    { text: actionMessage(record), paint: failed ? palette.red : undefined },
  ];
}

/** A write as it happens, for someone watching a terminal. No newline at the end. */
export function progressLine(record: ActionRecord, style: Style = {}): string {
  const cells = actionCells(record, style).slice(0, record.error === undefined ? -1 : undefined);
  return cells.map(({ text, paint = String }) => paint(printable(text))).join('  ');
}
