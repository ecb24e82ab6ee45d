import { listed } from '../../../core/words.js';
import type { RunRef } from './facts.js';
/** The first few workflow IDs, and how many more there are. */
export function nameRuns(runs: readonly RunRef[], most = 10): string {
  const workflowIds = runs.map(({ workflowId }) => workflowId);
  return listed(workflowIds, most);
}
