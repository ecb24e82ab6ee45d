import { messageOf, type Problem } from '../core/problem.js';
import type { Report } from '../kinds/index.js';
import { type Format, formatReport } from './format.js';
import { formatProblems } from './problems.js';
import { styleOf } from './terminal.js';
import { reportText } from './text.js';

export function printProblems(problems: readonly Problem[], level: 'error' | 'warning'): void {
  if (problems.length > 0) process.stderr.write(formatProblems(problems, { ...styleOf(process.stderr), level }));
}

/** Prints a report and sets the exit code that goes with it. */
export function printReport(report: Report, { output, detailedExitcode }: OutputOptions & ExitOptions): void {
  const style = styleOf(process.stdout);
  for (const piece of output === 'text' ? reportText(report, style) : [formatReport(report, output, style)])
    process.stdout.write(piece);
  if (report.outcome === 'failed') process.exitCode = 1;
  else if (report.outcome === 'pending' && detailedExitcode) process.exitCode = 2;
}

export interface OutputOptions {
  readonly output: Format;
}

export interface ExitOptions {
  readonly detailedExitcode?: boolean | undefined;
}

/** For a `catch`: turns the failure of something that the command can do without into a warning. */
export function warnOf(what: string): (error: unknown) => void {
  return (error) => printProblems([{ message: `${what}: ${messageOf(error)}` }], 'warning');
}
