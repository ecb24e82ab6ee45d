import { printable } from '../core/printable.js';
import { describeProblem, type Problem } from '../core/problem.js';
import { paletteOf, paragraph, type Style, wrap } from './terminal.js';

/** Each problem once, as `error: file:line: Kind/name: field: message`, with its mend below. Every line ends in a newline. */
export function formatProblems(
  problems: readonly Problem[],
  { level = 'error', ...style }: Style & { readonly level?: 'error' | 'warning' } = {},
): string {
  const { bold, dim, red, yellow, cyan } = paletteOf(style);
  const label = bold((level === 'error' ? red : yellow)(`${level}:`));
  const texts = problems.map(({ mend, ...problem }) => {
    // Another program's output keeps its lines, behind a bar so that none can pass for one of ours.
    const [first = '', ...rest] = describeProblem(problem).trimEnd().split(/\r?\n/).map(printable);
    const room = (style.width ?? Number.POSITIVE_INFINITY) - `${level}: `.length;
    const lines = [
      `${label} ${wrap(first, room).join('\n  ')}`,
      ...rest.map((line) => `  ${dim('|')} ${line}`),
      ...(mend ? paragraph(mend, 2, style, cyan) : []),
    ];
    return `${lines.join('\n')}\n`;
  });
  return [...new Set(texts)].join('');
}
