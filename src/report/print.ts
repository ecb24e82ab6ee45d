import { printable } from '../core/printable.js';
import { describeProblem, messageOf, type Problem } from '../core/problem.js';
import type { Report } from '../kinds/index.js';
import { type Format, formatReport } from './format.js';
import { paletteOf, paragraph, type Style, styleOf, wrap } from './terminal.js';
import { reportText } from './text.js';

export function printProblems(problems: readonly Problem[], level: 'error' | 'warning'): void {
  if (problems.length > 0) process.stderr.write(formatProblems(problems, { ...styleOf(process.stderr), level }));
}

/** Prints a report and sets the exit code that goes with it. */
export function printReport(report: Report, options: OutputOptions): void {
  const { output } = options;
  const style = styleOf(process.stdout);
  for (const piece of output === 'text' ? reportText(report, style) : [formatReport(report, output, style)])
    process.stdout.write(piece);
  setExitCode(report, 'pending', options);
}

/** `notable` is the outcome for which `--detailed-exitcode` gives 2. */
export function setExitCode<T extends string>(
  { outcome }: { readonly outcome: T },
  notable: NoInfer<T>,
  options: OutputOptions,
): void {
  if (outcome === 'failed') process.exitCode = 1;
  else if (outcome === notable && options.detailedExitcode) process.exitCode = 2;
}

export interface OutputOptions {
  readonly output: Format;
  readonly detailedExitcode?: boolean | undefined;
}

/** For a `catch`: turns the failure of something that the command can do without into a warning. */
export function warnOf(what: string): (error: unknown) => void {
  return (error) => printProblems([{ message: `${what}: ${messageOf(error)}` }], 'warning');
}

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
