import { printable } from '../core/printable.js';

/** GitHub refuses a comment over 65,536 characters. The rest is left for what a workflow adds. */
const LIMIT = 65_000;
/** Room for the lines that say what was cut. */
const NOTICE = 200;
const LONGEST_PROSE = 2000;
const BREAK = '&#8203;';

/** Untrusted text as inline Markdown that formats nothing, links nowhere and notifies nobody. */
export function prose(text: string): string {
  const shown = text.length > LONGEST_PROSE ? `${text.slice(0, LONGEST_PROSE)}…` : text;
  // Mentions, references and links are found after escapes are undone, so only a zero-width space stops them.
  return printable(shown).replace(
    /[&<>\\`*_[\]|~$]|@|[#!](?=\d)|:(?=\/\/|[a-z_]+:)|(?<=www)\.|(?<=GH)-(?=\d)/gi,
    (character) => {
      const entity = { '&': '&amp;', '<': '&lt;', '>': '&gt;' }[character];
      return entity ?? ('@#!:.-'.includes(character) ? character + BREAK : `\\${character}`);
    },
  );
}

/** An untrusted name, in monospace. Safe in a table cell. */
export function code(text: string): string {
  return /^[\w./:+=-]{1,500}$/.test(text) ? `\`${text}\`` : `<code>${prose(text)}</code>`;
}

/** A block that no run of backticks in the lines can close. */
export function fence(lines: readonly string[], language: string): string {
  const body = lines.map(printable).join('\n');
  const longest = (body.match(/`+/g) ?? []).reduce((most, run) => Math.max(most, run.length), 2);
  const ticks = '`'.repeat(longest + 1);
  return `${ticks}${language}\n${body}\n${ticks}`;
}

export function tableRow(cells: readonly string[]): string {
  return `| ${cells.join(' | ')} |`;
}

export function tableHead(titles: readonly string[]): string {
  return `${tableRow(titles)}\n${tableRow(titles.map(() => '---'))}`;
}

/** Parts that stand or fall one by one, between a head and a foot. One with no parts is left out. */
export interface Section {
  /** The higher, the sooner it is cut. */
  readonly rank: number;
  readonly head?: string;
  readonly parts: readonly string[];
  readonly foot?: string;
}

/** The section behind a click. The summary is HTML, where Markdown's escapes do not work: pass no untrusted text. */
export function folded(summary: string, { head, ...section }: Section): Section {
  return { ...section, head: `<details><summary>${summary}</summary>\n${head ? `\n${head}` : ''}`, foot: '</details>' };
}

/** The sections in order, as one comment. Room goes to the lowest rank first, and what is cut is counted. */
export function comment(sections: readonly Section[]): string {
  const shown = new Map<Section, string>();
  let room = LIMIT - NOTICE;
  let cut = 0;
  for (const section of sections.toSorted((a, b) => a.rank - b.rank)) {
    const { head = '', parts, foot = '' } = section;
    let left = cut > 0 ? 0 : room - head.length - foot.length - NOTICE;
    const kept = parts.filter((part) => {
      left -= part.length + 1;
      return left >= 0;
    });
    const missing = parts.length - kept.length;
    cut += missing;
    if (kept.length === 0) continue;
    const body = (head ? [head, ...kept] : kept).join('\n');
    const text = [body, missing > 0 && `_… and ${missing} more._`, foot].filter(Boolean).join('\n\n');
    shown.set(section, text);
    room -= text.length + 2;
  }
  const notice = cut > 0 && `**Cut to fit a comment: ${cut} not shown.** Run it with \`-o text\` to see everything.`;
  return `${[...sections.map((section) => shown.get(section)), notice].filter(Boolean).join('\n\n')}\n`;
}
