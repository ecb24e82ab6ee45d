import type { NewGauge } from '../../kind.js';
import { type AnalysisSummary, analysisSummary } from './schema.js';
import { SIDES, type Signal } from './signal.js';
import { SIGNALS } from './signals/index.js';

/** Declares the gauges, and gives what sets them for one worker. */
export function analysisGauges(perWorker: (name: string, help: string, ...labels: string[]) => ReturnType<NewGauge>) {
  const help = '1 for the verdict of the present step’s analysis, and 0 for the others.';
  const verdicts = perWorker('analysis_verdict', help, 'verdict');
  const ofSignals = SIGNALS.flatMap(({ gauge }: Signal) =>
    gauge ? { ...gauge, values: perWorker(gauge.name, gauge.help, 'build', ...(gauge.labels ?? [])) } : [],
  );
  return (labels: Record<string, string>, analysis: AnalysisSummary) => {
    for (const verdict of analysisSummary.shape.verdict.options)
      verdicts.set({ ...labels, verdict }, Number(verdict === analysis.verdict));
    for (const { values, series } of ofSignals)
      for (const build of SIDES)
        for (const [value, more] of series(analysis[build]))
          if (value !== undefined) values.set({ ...labels, build, ...more }, value);
  };
}
