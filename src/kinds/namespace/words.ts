import { count } from '../../core/words.js';
import type { NamespaceSummary } from './summary.js';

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
