import type { Problem } from '../../core/problem.js';
import type { Report } from '../../core/report.js';
import { formatProblems, formatReport, styleOf } from '../../report/index.js';
import type { ExitOptions, OutputOptions } from './options.js';

export function printProblems(problems: readonly Problem[], level: 'error' | 'warning'): void {
  if (problems.length > 0)
    process.stderr.write(formatProblems(problems, { ...styleOf(process.stderr, process.env), level }));
}

/** Prints a report and sets the exit code that goes with it. */
export function printReport(report: Report, { output, detailedExitcode }: OutputOptions & ExitOptions): void {
  process.stdout.write(formatReport(report, output, styleOf(process.stdout, process.env)));
  if (report.outcome === 'failed') process.exitCode = 1;
  else if (report.outcome === 'pending' && detailedExitcode) process.exitCode = 2;
}
