import * as z from 'zod';
import type { NewGauge } from '../../kind.js';
import { FAILURE_KINDS, FAILURES } from './cohorts.js';
import { type AnalysisSummary, analysisSummary } from './schema.js';
import { SIDES, type Signal } from './signal.js';
import { SIGNALS } from './signals/index.js';

type Labels = Record<string, string>;
type Figure = number | Readonly<Record<string, number>> | undefined;

/** Declares a gauge for each figure of each signal, and gives what sets them for one worker. */
export function analysisGauges(perWorker: (name: string, help: string, ...labels: string[]) => ReturnType<NewGauge>) {
  const help = '1 for the verdict of the present step’s analysis, and 0 for the others.';
  const verdicts = perWorker('analysis_verdict', help, 'verdict');
  const failures = perWorker(
    'analysis_failures',
    'The runs that fail, by build and by signal: workflow, task or activity.',
    'build',
    'signal',
  );
  const gauges = SIGNALS.flatMap(({ figures }: Signal) => Object.entries(figures))
    .filter(([field]) => !(field in FAILURES))
    .map(([field, schema]) => {
      const name = `analysis_${field.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`)}`;
      return { field, gauge: perWorker(name, z.globalRegistry.get(schema)?.description ?? field, 'build', 'item') };
    });

  return (worker: Labels, analysis: AnalysisSummary) => {
    for (const verdict of analysisSummary.shape.verdict.options)
      verdicts.set({ ...worker, verdict }, Number(verdict === analysis.verdict));
    for (const build of SIDES) {
      const figures: Readonly<Record<string, Figure>> = analysis[build];
      const labels = { ...worker, build };
      for (const kind of FAILURE_KINDS) set(failures, { ...labels, signal: FAILURES[kind].of }, figures[kind]);
      for (const { field, gauge } of gauges) set(gauge, labels, figures[field]);
    }
  };
}

/** A figure that is a table has a series for each of its names. */
function set(gauge: ReturnType<NewGauge>, labels: Labels, figure: Figure): void {
  if (typeof figure === 'number') gauge.set(labels, figure);
  else for (const [item, value] of Object.entries(figure ?? {})) gauge.set({ ...labels, item }, value);
}
