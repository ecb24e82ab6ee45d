import type { YAMLError } from 'yaml';
import { LIMITS } from './limits.js';

// The parser's own messages can quote the source, which may be a Secret.
const SYNTAX: Readonly<Record<string, string>> = {
  BAD_DQ_ESCAPE: 'a double-quoted string holds an unknown escape',
  BAD_INDENT: 'the indentation is wrong, or a bracket is not closed',
  BAD_SCALAR_START: 'a value that starts with this character needs quotes',
  BLOCK_AS_IMPLICIT_KEY: 'the indentation is wrong, or a value that holds ": " needs quotes',
  MISSING_CHAR: 'a quote, colon, comma, dash or space is missing',
  MULTILINE_IMPLICIT_KEY: 'a key has no colon, or the indentation is wrong',
  RESOURCE_EXHAUSTION: `it is nested more than ${LIMITS.depth} deep`,
  TAB_AS_INDENT: 'it is indented with a tab',
};

/** What pasting and merging leave behind. The parser sees only its effect. */
const DEBRIS = [
  [/^(```|~~~)/m, 'a Markdown fence', 'Remove that line, and its partner.'],
  [/^(<{7}|={7}$|>{7})/m, 'a Git conflict marker', 'Resolve the conflict.'],
  [/^ *([\w./-]+:|-)?[\u00a0\u2007\u202f]/m, 'a no-break space', 'Type plain spaces in its place.'],
  [/^ *\{\{/m, 'a {{ template }}', 'Give the directory of the chart, or list the file in .krmignore.'],
] as const;

export function explain(text: string, { code, pos: [from, to] }: YAMLError) {
  // Further from the fault, the same thing may stand rightly in a string.
  const lineStart = (offset: number) => (offset <= 0 ? 0 : text.lastIndexOf('\n', offset - 1) + 1);
  const start = lineStart(lineStart(from) - 1);
  const near = text.slice(start, text.indexOf('\n', to) + 1 || undefined);
  for (const [pattern, debris, mend] of DEBRIS) {
    const at = near.search(pattern);
    if (at !== -1) return { offset: start + at, cause: `it holds ${debris}`, mend };
  }
  return { offset: from, cause: SYNTAX[code] ?? 'unexpected text', mend: 'Mend the syntax.' };
}
