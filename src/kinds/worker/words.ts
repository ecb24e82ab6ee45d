import { formatDuration } from '../../core/duration.js';
import type { Hold, Move } from './summary.js';

export function describeHold({ buildId, by, since }: Hold): string {
  return `An emergency rollback${by ? ` by ${by}` : ''} ${since ? 'has kept' : 'keeps'} traffic on ${buildId}${since ? ` since ${since}` : ''}.`;
}

/** Such as `gate Smoke → 10% for 5m → Current`. */
export function describeSteps({ gate, steps, check, analysis }: Move): string {
  const ramps = steps.map(
    (step) =>
      `${step.rampPercentage}% for ${formatDuration(step.pauseDuration)}${step.approval ? ' and until approved' : ''}`,
  );
  const way = [...(gate === undefined ? [] : [`gate ${gate}`]), ...ramps];
  const checked = check !== undefined && steps.length > 0 ? `, with check ${check} after each step` : '';
  return (
    [...way, steps.length > 0 ? 'Current' : 'Current, all at once'].join(' → ') +
    checked +
    (analysis ? ', with analysis' : '')
  );
}
