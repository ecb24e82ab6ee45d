import { formatTime } from '../../../core/duration.js';
import type { Evidence } from '../report-fields.js';
import type { WorkerSummary } from '../summary.js';

const MOVES_TRAFFIC = new Set(['set-ramp', 'clear-ramp', 'set-current']);

/** A worker's analysis as the history and the series keep it. With `action`, only if that write follows from it. */
export function evidenceOf({ analysis, target, current, ramp, steering }: WorkerSummary, action?: string): Evidence {
  if (!analysis || target === undefined) return {};
  if (action !== undefined && !MOVES_TRAFFIC.has(action) && analysis.verdict !== 'rejected') return {};
  const { verdict, candidate } = analysis;
  const share =
    ramp?.buildId === target
      ? { baseline: current, percentage: ramp.percentage, rampedAt: steering && formatTime(steering.epoch) }
      : { percentage: 100 };
  return { analysis: { buildId: target, ...share, verdict, candidate, current: analysis.current } };
}
