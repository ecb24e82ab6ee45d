import picocolors from 'picocolors';
import stringWidth from 'string-width';
import type { Env } from '../core/ports.js';
import { printable } from '../core/printable.js';
import type { ReportItem } from '../kinds/index.js';
import type { Health } from '../kinds/report.js';

export interface Style {
  readonly colour?: boolean | undefined;
  /** In columns. Unset, nothing is wrapped. */
  readonly width?: number | undefined;
}

type Palette = ReturnType<typeof picocolors.createColors>;
type Paint = (text: string) => string;

/** Colour and wrapping on a terminal only. NO_COLOR, then FORCE_COLOR, have the last word on colour. */
export function styleOf(
  stream: { readonly isTTY?: boolean; readonly columns?: number },
  env: Env = process.env,
): Style {
  const natural = stream.isTTY === true && env.TERM !== 'dumb';
  const colour = !env.NO_COLOR && (env.FORCE_COLOR ? env.FORCE_COLOR !== '0' : natural);
  return { colour, width: (stream.isTTY && stream.columns) || undefined };
}

const [COLOURED, PLAIN] = [picocolors.createColors(true), picocolors.createColors(false)];

export function paletteOf({ colour }: Style): Palette {
  return colour ? COLOURED : PLAIN;
}

/** In columns. The library compiles its emoji pattern at each call, and nearly all of our text is ASCII. */
function widthOf(text: string): number {
  return /^[ -~]*$/.test(text) ? text.length : stringWidth(text);
}

export function paintOf({ verdict, level }: Pick<ReportItem, 'verdict' | 'level'>, palette: Palette): Paint {
  if (level === 'error') return (text) => palette.bold(palette.red(text));
  if (verdict === 'delete') return palette.red;
  if (level === 'warning') return palette.yellow;
  return { keep: palette.green, wait: palette.blue, change: palette.cyan, fail: palette.red }[verdict];
}

export function healthPaint({ status }: Health, style: Style): Paint {
  const { green, yellow, blue, red } = paletteOf(style);
  return { Healthy: green, Suspended: yellow, Progressing: blue, Degraded: red }[status];
}

/** Breaks at spaces only, so that a name can still be copied whole. */
export function wrap(text: string, width: number): string[] {
  if (width === Number.POSITIVE_INFINITY) return [text];
  const lines: string[] = [];
  for (const word of text.split(' ')) {
    const last = lines.at(-1);
    if (last !== undefined && widthOf(`${last} ${word}`) <= width) lines[lines.length - 1] = `${last} ${word}`;
    else lines.push(word);
  }
  return lines;
}

/** Untrusted text, made printable, wrapped and indented. */
export function paragraph(text: string, indent: number, style: Style, paint: Paint = String): string[] {
  const room = (style.width ?? Number.POSITIVE_INFINITY) - indent;
  return wrap(printable(text), room).map((line) => ' '.repeat(indent) + paint(line));
}

export interface Cell {
  readonly text: string;
  readonly paint?: Paint | undefined;
}

const INDENT = 2;
const GAP = 2;
const NARROWEST_PROSE = 36;

/** Aligned columns of untrusted text. The last is prose: it wraps, and where room is short it goes below its row. */
export function table(rows: readonly (readonly Cell[])[], style: Style, heading?: readonly string[]): string[] {
  const { dim } = paletteOf(style);
  const all = heading ? [heading.map((title) => ({ text: title.toUpperCase(), paint: dim })), ...rows] : rows;
  const widths: number[] = [];
  for (const row of all) {
    row.slice(0, -1).forEach(({ text }, column) => {
      widths[column] = Math.max(widths[column] ?? 0, widthOf(printable(text)));
    });
  }
  const start = widths.reduce((sum, width) => sum + (width && width + GAP), INDENT);
  const below = style.width !== undefined && style.width - start < NARROWEST_PROSE;

  return all.flatMap((row, index) => {
    const cells = widths.map((width, column) => {
      const { text = '', paint = String } = row[column] ?? {};
      const shown = printable(text);
      return (shown && paint(shown)) + ' '.repeat(width && width + GAP - widthOf(shown));
    });
    const lead = ' '.repeat(INDENT) + cells.join('');
    const { text = '', paint } = row.at(-1) ?? {};
    if (!text || (below && heading && index === 0)) return [lead.trimEnd()];
    if (below) return [lead.trimEnd(), ...paragraph(text, 3 * INDENT, style, paint)];
    const [first = '', ...rest] = paragraph(text, start, style, paint);
    return [lead + first.slice(start), ...rest];
  });
}

/** Lines under a title, or nothing if there are none. */
export function titled(title: string, lines: readonly string[], style: Style): string[] {
  return lines.length > 0 ? [paletteOf(style).bold(title), ...lines] : [];
}

/** The mark tells a warning apart where there is no colour. */
export function verdictCell(item: Pick<ReportItem, 'verdict' | 'level'>, style: Style): Cell {
  const text = item.level === 'warning' ? `${item.verdict} (!)` : item.verdict;
  return { text, paint: paintOf(item, paletteOf(style)) };
}

/** Groups of lines, with an empty line between them. */
export function page(blocks: readonly (readonly string[])[]): string {
  const filled = blocks.filter((lines) => lines.length > 0);
  return `${filled.map((lines) => lines.join('\n')).join('\n\n')}\n`;
}
