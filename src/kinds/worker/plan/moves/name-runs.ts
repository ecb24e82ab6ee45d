import type { RunRef } from '../../facts.js';

/** The first few workflow IDs, and how many more there are. */
export function nameRuns(runs: readonly RunRef[], most = 10): string {
  const named = runs.slice(0, most).map(({ workflowId }) => workflowId);
  return named.join(', ') + (runs.length > most ? ` and ${runs.length - most} more` : '');
}
