// An idle auto-upgrade run meets a new build only at its next task. A query meets it now: it follows the routing, and
// writes nothing. Its answer does not say which build gave it, so the same runs are asked before the ramp too.
import { groupBy } from '../../../core/groups.js';
import { isCountable } from '../../../core/names.js';
import type { IdleRun } from '../deployment/note-schema.js';
import type { Source, StepRun, StepRuns } from './signal.js';

/** How many runs are asked. At a ramp of 10%, all of them miss the new build one time in seventy. */
const SAMPLE = 40;

/** Asks `step.idleRuns` again or, with none given, picks a sample and asks that for the first time. */
export const idleRuns: Source<'idle-runs', readonly IdleRun[]> = {
  type: 'idle-runs',
  async gather(runs, step) {
    if (step.idleRuns)
      return Promise.all(step.idleRuns.map(async (run) => ({ ...run, after: await runs.replay(run) })));
    const asked = (await sampleOf(runs)).map(async ({ workflowId, runId, type, build }) => ({
      ...{ workflowId, runId, type, build: build?.buildId },
      before: await runs.replay({ workflowId, runId }),
    }));
    return (await Promise.all(asked)).filter(({ before }) => before !== 'closed');
  },
};

/** What a build cannot replay goes by a run's type, and by the code that last ran it. So each such pair gets its turn. */
async function sampleOf(runs: StepRuns): Promise<StepRun[]> {
  const { anyBuild, unpinned, open } = runs.where;
  const page = await runs.list(anyBuild, unpinned, open);
  // A page has the newest runs, which may hide those of a rare type, and those that have slept through several builds.
  const types = [...new Set(page.runs.map(({ type }) => type))].filter(isCountable);
  const rare = types.length > 0 ? [runs.typeNotIn(types)] : [];
  const others = page.isPart ? [...rare, runs.where.notCurrent] : [];
  const more = await Promise.all(others.map((clause) => runs.list(anyBuild, unpinned, open, clause)));
  const all = new Map([page, ...more].flatMap((one) => one.runs).map((run) => [run.runId, run]));
  const groups = groupBy(all.values(), ({ type, build }) => JSON.stringify([type, build?.buildId]));
  // The oldest have the longest histories, and are the likeliest to stay open.
  return [...groups.values()]
    .flatMap((group) => group.toSorted((a, b) => a.startedAt - b.startedAt).map((run, turn) => ({ run, turn })))
    .sort((a, b) => a.turn - b.turn)
    .slice(0, SAMPLE)
    .map(({ run }) => run);
}
