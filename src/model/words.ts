import type { NamespaceSummary } from './namespace.js';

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
