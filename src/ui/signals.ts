// The analysis's figures, as the lines that the view draws.
import type { Series } from '../kinds/report.js';

type Figures = Series['points'][number]['candidate'];

export interface Signal {
  readonly title: string;
  readonly unit: '' | '%' | ' s';
  valueOf(figures: Figures): number | undefined;
}

const numberIn = (value: unknown) => (typeof value === 'number' ? value : undefined);

function figure(title: string, name: string, unit: Signal['unit'] = ''): Signal {
  return { title, unit, valueOf: (figures) => numberIn(figures[name]) };
}

function share(title: string, parts: readonly string[], whole: string): Signal {
  function valueIn(figures: Figures) {
    const all = numberIn(figures[whole]);
    const some = parts.reduce((sum, part) => sum + (numberIn(figures[part]) ?? 0), 0);
    return all ? Math.min(100, (100 * some) / all) : undefined;
  }
  return { title, unit: '%', valueOf: valueIn };
}

const SIGNALS = [
  figure('Runs in this step', 'runs'),
  share('Failed or failing', ['failedWorkflows', 'failingTasks', 'failingActivities'], 'runs'),
  share('Finished', ['finishedRuns'], 'runs'),
  figure('Median duration', 'medianSeconds', ' s'),
  share('Replay errors', ['replayErrors'], 'replayedRuns'),
  figure('Activities in this step', 'activities'),
  share('Failed activities', ['failedActivities'], 'activities'),
  share('Failed attempts', ['failedActivityAttempts'], 'activityAttempts'),
  figure('Wait for a worker', 'activityWaitSeconds', ' s'),
  figure('Busy slots', 'busySlots'),
];

const metricsIn = ({ metrics }: Figures) => (typeof metrics === 'object' ? metrics : {});

/** Those that the new build has a value for, with the user's own metrics last. */
export function signalsOf({ points }: Series): Signal[] {
  const all = points.map(({ candidate }) => candidate);
  const metrics = [...new Set(all.flatMap((figures) => Object.keys(metricsIn(figures))))].map(
    (title): Signal => ({ title, unit: '', valueOf: (figures) => numberIn(metricsIn(figures)[title]) }),
  );
  return [...SIGNALS, ...metrics].filter((signal) => all.some((figures) => signal.valueOf(figures) !== undefined));
}

export function formatValue({ unit }: Signal, value: number | undefined): string {
  if (value === undefined) return '–';
  const digits = Math.abs(value) >= 10 ? { maximumFractionDigits: 0 } : { maximumSignificantDigits: 2 };
  return value.toLocaleString(undefined, digits) + unit;
}
