import { formatDuration } from '../../../core/duration.js';
import type { Hold, Transition } from './summary.js';

export function describeHold({ buildId, by, since }: Hold): string {
  return `An emergency rollback${by ? ` by ${by}` : ''} ${since ? 'has kept' : 'keeps'} traffic on ${buildId}${since ? ` since ${since}` : ''}.`;
}

export function describeStep({ rampPercentage, pauseDuration, approval }: Transition['steps'][number]): string {
  return `${rampPercentage}% for ${formatDuration(pauseDuration)}${approval ? ' and until approved' : ''}`;
}

/** Such as `gate Smoke → 10% for 5m → Current`. */
export function describeSteps({ gate, steps, check, analysis, bake, group }: Transition, isBlind = false): string {
  const way = [...(gate === undefined ? [] : [`gate ${gate}`]), ...steps.map(describeStep)];
  const checked = check !== undefined && steps.length > 0 ? `, with check ${check} after each step` : '';
  return (
    [...way, steps.length > 0 ? 'Current' : 'Current, all at once'].join(' → ') +
    checked +
    (analysis ? (isBlind ? ', but its analysis will see nothing in Temporal' : ', with analysis') : '') +
    (bake ? `, and a bake of ${formatDuration(bake)}` : '') +
    (group === undefined ? '' : `, in step with the group ${group}`)
  );
}
