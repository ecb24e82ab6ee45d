import { gatherActivities } from './activities.js';
import type { Source } from './signal.js';

/** What shows work on one build since `step.since`, if anything does. It is asked about Current, before a rollout. */
export const traffic: Source<'traffic', 'seen' | 'none' | 'no-heartbeats'> = {
  type: 'traffic',
  async gather(runs, step) {
    const { anyBuild, started, closed, unpinned, open } = runs.where;
    const hasRuns =
      step.queues.length > 0 &&
      (await runs.count(anyBuild, `(${started} OR ${closed} OR (${unpinned} AND ${open}))`)) > 0;
    if (hasRuns) return 'seen';
    const activities = await gatherActivities(runs, step);
    if (!activities) return 'none';
    const { beats } = activities.fleets.candidate;
    if (activities.calls.candidate.length > 0 || beats.some(({ total }) => total.done + total.failed > 0))
      return 'seen';
    return beats.length > 0 ? 'none' : 'no-heartbeats';
  },
};
