import type { NamespaceSummary } from '../kinds/namespace/types.js';
import type { Hold } from './plan.js';

export function count(amount: number, noun: string): string {
  return `${amount} ${noun}${amount === 1 ? '' : 's'}`;
}

export function describeWork({
  runningWorkflows,
  schedules,
}: Pick<NamespaceSummary, 'runningWorkflows' | 'schedules'>): string {
  if (runningWorkflows === undefined) return 'an uncounted number of running workflows';
  return (
    count(runningWorkflows, 'running workflow') +
    (schedules === undefined ? '' : ` and ${count(schedules, 'schedule')}`)
  );
}

export function describeHold({ buildId, by, since }: Hold): string {
  return `An emergency rollback${by ? ` by ${by}` : ''} ${since ? 'has held' : 'holds'} it at ${buildId}${since ? ` since ${since}` : ''}.`;
}
