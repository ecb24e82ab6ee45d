// What is seen of a build that runs only activities. No run is listed under it, and no search finds its callers, so a few
// runs of each workflow type in the namespace are read to learn which types call it.
import { groupBy } from '../../../core/groups.js';
import { isCountable } from '../../../core/names.js';
import { type Call, type Fleet, SIDES, type Side } from './facts.js';
import { inBatches } from './sampling.js';
import { type StepRef, type StepRun, type StepRuns, windowOf } from './signal.js';

/** How many runs of a type are read, from each list, to learn whether it is a caller. */
const TRIED = 5;
const MOST_TYPES = 20;
/** The most callers that are read from each list. */
const SAMPLE = 150;

export interface Activities {
  readonly now: number;
  readonly since: number;
  /** Current has no share now, so its calls are from before. */
  readonly isAfter: boolean;
  /** The calls of a sample of callers, each within its build's window. */
  readonly calls: Record<Side, readonly (Call & { readonly workflowId: string })[]>;
  readonly fleets: Record<Side, Fleet>;
}

/** Undefined unless the candidate runs only activities. Ask only if no run was found on either build. */
export async function gatherActivities(runs: StepRuns, step: StepRef): Promise<Activities | undefined> {
  if (step.activityQueues.length === 0) return undefined;
  const { fleets, callsOf } = await runs.activityWorkers();
  if (step.queues.length > 0) {
    // A Go worker polls a workflow queue even if it has no workflows.
    const { hasWork, beats } = fleets.candidate;
    const isAtWork = hasWork || beats.some(({ total }) => total.done + total.failed > 0);
    if (!isAtWork || (await runs.count(runs.where.anyBuild, runs.where.live)) > 0) return undefined;
  }

  const read = (callers: readonly StepRun[]) =>
    inBatches(callers, async (run) =>
      (await callsOf(run)).map((call) => ({ ...call, workflowId: run.workflowId, caller: run.type })),
    );

  /** If the list is too long to hold a caller, it is asked for once more without the types that it had. */
  async function callsAmong(clause: string, others: readonly string[] = []): ReturnType<typeof read> {
    const { runs: listed, isPart } = await runs.list(clause, ...(others.length > 0 ? [runs.typeNotIn(others)] : []));
    // The end of a run's ID is random, so this order is no build's, and is the same at the next look.
    const shuffled = listed.toSorted((a, b) => (a.runId.slice(-8) < b.runId.slice(-8) ? -1 : 1));
    const types = [...groupBy(shuffled, ({ type }) => type)]
      .sort(([, a], [, b]) => b.length - a.length)
      .slice(0, MOST_TYPES);
    const first = await read(types.flatMap(([, group]) => group.slice(0, TRIED)));
    const calling = new Set(first.map(({ caller }) => caller));
    const tried = types.map(([type]) => type).filter(isCountable);
    if (calling.size === 0 && isPart && others.length === 0 && tried.length > 0) return callsAmong(clause, tried);
    const rest = new Set(types.flatMap(([type, group]) => (calling.has(type) ? group.slice(TRIED) : [])));
    return [...first, ...(await read(shuffled.filter((run) => rest.has(run)).slice(0, SAMPLE)))];
  }

  const clock = await runs.now();
  const closed = new Set(SIDES.map((side) => runs.closedIn(windowOf(step, side))));
  const all = (await Promise.all([runs.where.open, ...closed].map((clause) => callsAmong(clause)))).flat();
  // A run that closes between two lists is in both.
  const distinct = [
    ...new Map(all.map((call) => [JSON.stringify([call.workflowId, call.type, call.startedAt]), call])).values(),
  ];
  const of = (side: Side) => {
    const { since, until = Infinity } = windowOf(step, side);
    return distinct.filter((call) => call.side === side && call.startedAt >= since && call.startedAt < until);
  };
  const calls = { candidate: of('candidate'), current: of('current') };
  // The server's clock is known only to within a minute, but nothing happens in its future.
  const now = all.reduce(
    (latest, call) => Math.max(latest, call.endedAt ?? call.startedAt),
    Math.max(clock, ...fleets.candidate.beats.map(({ at }) => at)),
  );
  return { now, since: step.since, isAfter: step.before !== undefined, calls, fleets };
}

/** How many activities a build's workers have finished during the step, by their heartbeats. The last interval stands for the rest. */
export function doneByBeats({ fleets, since }: Activities, side: Side): number {
  const done = fleets[side].beats.map(({ at, total, recent }) => {
    if (at <= since) return 0;
    if (at - total.span >= since) return total.done;
    return Math.min(total.done, (recent.done * (at - since)) / Math.max(1, recent.span));
  });
  return Math.floor(done.reduce((sum, one) => sum + one, 0));
}

/** How many activities of a build have ended during the step: as its callers show, or its heartbeats if those show more. */
export function endedOn(activities: Activities, side: Side): number {
  const seen = activities.calls[side].filter(({ state }) => state !== 'running').length;
  return Math.max(seen, doneByBeats(activities, side));
}
