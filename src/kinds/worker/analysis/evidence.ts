import { formatTime } from '../../../core/duration.js';
import type { Evidence } from '../report-fields.js';
import type { WorkerSummary } from '../summary.js';

const MOVES_TRAFFIC = new Set(['set-ramp', 'clear-ramp', 'set-current']);

/** A worker's analysis as the history and the series keep it. With `action`, only if that write follows from it. */
export function evidenceOf(
  { analysis, target, current, ramp, steering, probation }: WorkerSummary,
  action?: string,
): Evidence {
  if (!analysis) return {};
  // A bake ends with a note, and so does the first plan that rejects a Current.
  const isDecided = action === undefined || MOVES_TRAFFIC.has(action) || (probation && action === 'write-notes');
  if (!isDecided && analysis.verdict !== 'rejected') return {};
  const { verdict, candidate } = analysis;
  const rampedAt = steering && formatTime(steering.epoch);
  const compared =
    ramp && target !== undefined && ramp.buildId === target
      ? { buildId: target, baseline: current, rampedAt, percentage: ramp.percentage }
      : probation && { buildId: probation.buildId, baseline: probation.previous, percentage: 100 };
  return { analysis: compared && { ...compared, verdict, candidate, current: analysis.current } };
}
