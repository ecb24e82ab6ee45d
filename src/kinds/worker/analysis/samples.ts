// Completed runs are counted, and failed ones are listed. A failing task or activity shows only in a run's own
// description, so the open runs are described, or an even sample of them.
import { byFailure, type Cohort, FAILURE_KINDS, FAILURES, type Samples } from './cohorts.js';
import { bySide, SIDES, type Side, type Source, type StepRun, type StepRuns, type Weighted } from './signal.js';

/** The most runs of one build that are described, from one list. */
const SAMPLE = 200;
/** How many runs of one build are described at a time. */
const AT_ONCE = 10;
const EXAMPLES = 3;

export const samples: Source<'samples', Samples> = {
  type: 'samples',
  async gather(runs, { buildId, queues }) {
    if (queues.length === 0) {
      const unseen = [`any workflow, since ${buildId} polls no workflow queue`];
      return { started: tally([]), older: tally([]), workflowIds: [], unseen };
    }
    const [started, older] = await Promise.all([cohort(runs, runs.where.started), cohort(runs, runs.where.older)]);
    const reported = older.isSampled ? await reportedAmong(runs, older.tallies) : undefined;
    const isUnseen = older.isSampled && !reported;
    const failing = [started, older, reported]
      .flatMap((one) => one?.groups.flatMap((group) => group.runs) ?? [])
      .flatMap(({ side, failure, workflowId }) => (failure && side === 'candidate' ? workflowId : []));
    return {
      started: started.tallies,
      older: older.tallies,
      reported: reported?.tallies,
      workflowIds: [...new Set(failing)].slice(0, EXAMPLES),
      unseen: isUnseen
        ? [
            `replay errors among more than ${SAMPLE} earlier runs, since the server does not set TemporalReportedProblems`,
          ]
        : [],
    };
  },
};

/** Counts each run for the build that has its next task, on top of some that did not fail. */
function tally(groups: readonly Weighted[], sound: (side: Side) => number = () => 0): Cohort {
  const tallies = bySide((side) => ({ runs: sound(side), ...byFailure(() => 0), sampled: 1 }));
  for (const { runs, weight } of groups) {
    for (const { side, failure } of runs) {
      if (!side) continue;
      const figures = tallies[side];
      figures.runs += weight;
      figures.sampled = Math.min(figures.sampled, 1 / weight);
      for (const kind of FAILURE_KINDS) if (FAILURES[kind].of === failure) figures[kind] += weight;
    }
  }
  return tallies;
}

/** The runs that match `which`, and are open or closed during the step. */
async function cohort(runs: StepRuns, which: string) {
  const { anyBuild, closed, open: isOpen } = runs.where;
  // A workflow that continues as new counts once, by its last run. A canceled or terminated one says nothing.
  const completed = (side: Side) => runs.count(runs.where[side], which, closed, "ExecutionStatus = 'Completed'");
  const [candidate, current, failed, open] = await Promise.all([
    completed('candidate'),
    completed('current'),
    runs.list(anyBuild, which, closed, "ExecutionStatus IN ('Failed', 'TimedOut')").then((all) => failures(runs, all)),
    runs.list(anyBuild, which, isOpen).then((all) => describe(runs, all)),
  ]);
  const groups = [...failed, ...open];
  const tallies = tally(groups, (side) => ({ candidate, current })[side]);
  return { groups, tallies, isSampled: open.some(({ weight }) => weight > 1) };
}

/** Finds failing tasks among very many runs, by what Temporal reports of them. */
async function reportedAmong(runs: StepRuns, older: Cohort) {
  const listed = await runs.listReported(runs.where.anyBuild, runs.where.older, runs.where.open);
  if (!listed) return undefined;
  const described = await describe(runs, listed);
  const groups = described.map((group) => ({ ...group, runs: group.runs.filter((run) => run.failure === 'task') }));
  return { groups, tallies: tally(groups, (side) => older[side].runs - older[side].failingTasks) };
}

/** A workflow that fails again and again, by a retry policy or a cron schedule, keeps its build, so it counts once. */
async function failures(runs: StepRuns, { runs: listed, weight }: Weighted): Promise<Weighted[]> {
  const distinct = [...new Map(listed.map((run) => [run.workflowId, run])).values()];
  // A run may have timed out because its task kept failing, on another build than the one that it is listed under.
  const timedOut = await describe(runs, { runs: distinct.filter((run) => run.timedOut), weight });
  const failed = distinct.filter((run) => !run.timedOut);
  return [{ runs: failed.map((run) => ({ ...run, failure: 'workflow' })), weight }, ...timedOut];
}

/** Samples each build's runs apart, at even distances, so that a small ramp is not lost among Current's runs. */
function describe(runs: StepRuns, listed: Weighted): Promise<Weighted[]> {
  const groups = [...SIDES, undefined].map(async (side) => {
    const group = listed.runs.filter((run) => run.side === side);
    const share = Math.min(1, SAMPLE / group.length);
    const sample = group.filter((_, index) => Math.floor((index + 1) * share) > Math.floor(index * share));
    const described: StepRun[] = [];
    for (let start = 0; start < sample.length; start += AT_ONCE) {
      const answers = await Promise.all(sample.slice(start, start + AT_ONCE).map(runs.describe));
      described.push(...answers.filter((run) => run !== undefined));
    }
    return { runs: described, weight: sample.length > 0 ? (listed.weight * group.length) / sample.length : 1 };
  });
  return Promise.all(groups);
}
