// A list tells how each closed run ended, and when. What an open run is doing shows only in its own description.
import { gatherActivities } from './activities.js';
import { byFailure, type Cohort, FAILURE_KINDS, FAILURES, NO_SAMPLES, type Samples } from './cohorts.js';
import { unreplayableAmong } from './nondeterminism.js';
import { lagOf, timingsOf, withUnclaimed } from './progress.js';
import { DESCRIBED, described, type Sampled, startedRuns, weighed } from './sampling.js';
import { bySide, type Side, type Source, type StepRef, type StepRuns, windowOf } from './signal.js';

export const EXAMPLES = 3;

export const samples: Source<'samples', Samples> = {
  type: 'samples',
  async gather(runs, step) {
    if (step.queues.length === 0) {
      const activities = await gatherActivities(runs, step);
      const unseen = [`any work, since ${step.buildId} polls no workflow or activity queue`];
      return { ...NO_SAMPLES, ...(activities ? { activities } : { unseen }) };
    }
    const clock = await runs.now();
    const [listed, earlier] = await Promise.all([startedRuns(runs, step, clock), olderRuns(runs)]);
    const activities = listed.length + earlier.runs.length === 0 ? await gatherActivities(runs, step) : undefined;
    if (activities) return { ...NO_SAMPLES, activities };
    // The server's clock is known only to within a minute, but no run starts or closes in its future.
    const now = Math.max(clock, ...[...listed, ...earlier.runs].map((run) => run.closedAt ?? run.startedAt));
    const [fresh, older] = await Promise.all([examine(runs, listed, now), examine(runs, earlier.runs, now)]);
    const started = withUnclaimed(fresh, step).filter((run) => isInWindow(run, step));
    const [ofStarted, ofOlder] = [lagOf(started, now), lagOf(older, now)];
    const olderTally = tally(older, ofOlder.behind);
    const isSampled = earlier.isPart || older.some(({ guessed }) => guessed);
    const reported = isSampled ? await reportedRuns(runs) : undefined;
    const failing = [...started, ...older, ...(reported ?? [])].flatMap(({ side, failure, guessed, workflowId }) =>
      failure && !guessed && side === 'candidate' ? workflowId : [],
    );
    const blind = `replay errors among more than ${DESCRIBED} earlier runs, since the server does not set TemporalReportedProblems`;
    return {
      now,
      started: tally(started, ofStarted.behind),
      older: olderTally,
      reported: reported && tally(reported, new Set(), (side) => olderTally[side].runs - olderTally[side].failingTasks),
      nondeterministic: await unreplayableAmong(runs, step, [...older, ...(reported ?? [])]),
      timings: await timingsOf(runs, step, { started, older }, now),
      stuckTypes: [...new Set([...ofStarted.stuckTypes, ...ofOlder.stuckTypes])],
      workflowIds: [...new Set(failing)].slice(0, EXAMPLES),
      unseen: isSampled && !reported ? [blind] : [],
    };
  },
};

function isInWindow({ side, startedAt }: Sampled, step: StepRef): boolean {
  const window = side && windowOf(step, side);
  return window !== undefined && startedAt >= window.since && startedAt < (window.until ?? Number.POSITIVE_INFINITY);
}

/** The earlier runs that are not pinned, and are open or closed during the step. */
async function olderRuns(runs: StepRuns) {
  const { anyBuild, older, live, closed } = runs.where;
  const page = await runs.list(anyBuild, older, live);
  if (!page.isPart) return { runs: weighed(page.runs, 1), isPart: false };
  // The open ones come first, and may fill the page.
  const { runs: ended } = await runs.list(anyBuild, older, closed);
  return { runs: weighed([...page.runs.filter(({ outcome }) => outcome === 'open'), ...ended], 1), isPart: true };
}

/** Finds failing tasks among very many runs, by what Temporal reports of them. */
async function reportedRuns(runs: StepRuns): Promise<Sampled[] | undefined> {
  const listed = await runs.listReported(runs.where.anyBuild, runs.where.older, runs.where.open);
  return listed && (await described(runs, weighed(listed.runs, 1))).filter(({ failure }) => failure === 'task');
}

/** The runs that say something about a build, with what each is doing. One that was stopped, or is still to begin, does not. */
async function examine(runs: StepRuns, listed: readonly Sampled[], now: number): Promise<Sampled[]> {
  const due = listed.map((run) => ({ ...run, startedAt: run.dueAt })).filter(({ startedAt }) => startedAt <= now);
  const those = (...outcomes: Sampled['outcome'][]) => due.filter(({ outcome }) => outcomes.includes(outcome));
  // A workflow that fails or continues again and again keeps its build, so it counts once.
  const once = (all: Sampled[]) => [...new Map(all.map((run) => [run.workflowId, run])).values()];
  const failed = once(those('failed', 'timed-out'));
  const [open, timedOut] = await Promise.all([
    described(runs, those('open')),
    // A run may have timed out because its task kept failing, on another build than the one that it is listed under.
    described(
      runs,
      failed.filter(({ outcome }) => outcome === 'timed-out'),
    ),
  ]);
  return [
    ...those('completed'),
    ...once(those('continued')),
    ...failed.flatMap((run) => (run.outcome === 'failed' ? { ...run, failure: 'workflow' as const } : [])),
    ...timedOut,
    ...open.filter(({ outcome }) => outcome !== 'stopped'),
  ];
}

/** Counts each run for the build that has its next task, on top of some that did not fail. */
function tally(runs: readonly Sampled[], behind: ReadonlySet<Sampled>, sound = (_: Side) => 0): Cohort {
  const tallies = bySide((side) => ({ runs: sound(side), behind: 0, ...byFailure(() => 0), sampled: 1, queued: 0 }));
  for (const run of runs) {
    const { side, failure, weight, guessed = 1 } = run;
    // A workflow that continues as new is counted by its last run.
    if (!side || run.outcome === 'continued') continue;
    const figures = tallies[side];
    figures.runs += weight;
    figures.sampled = Math.min(figures.sampled, guessed / weight);
    if (run.work === 'queued' && !failure) figures.queued += weight;
    if (behind.has(run)) figures.behind += weight;
    for (const kind of FAILURE_KINDS) if (FAILURES[kind].of === failure) figures[kind] += weight;
  }
  return tallies;
}
