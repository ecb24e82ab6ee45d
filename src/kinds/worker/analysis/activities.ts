// What is seen of a build that runs only activities. No run is listed under it, and no search finds its callers, so a few
// runs of each workflow type in the namespace are read to learn which types call it.
import { groupBy } from '../../../core/groups.js';
import { isCountable } from '../../../core/names.js';
import { type Call, type Fleet, SIDES, type Side } from './facts.js';
import { inBatches } from './sampling.js';
import { bySide, type StepRef, type StepRun, type StepRuns, windowOf } from './signal.js';

/** How many runs of a type are read, from each list, to learn whether it is a caller. */
const TRIED = 5;
const MOST_TYPES = 20;
/** Callers are read, a round at a time, until each build has this many, or `minSamples`. */
const ENOUGH = 50;
const ROUND = 50;
/** The most open callers that are read. Each must be read again at every look, unlike a closed one. */
const MOST_OPEN = 150;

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

  function within<T extends Call>(calls: readonly T[], side: Side): T[] {
    const { since, until = Infinity } = windowOf(step, side);
    return calls.filter((call) => call.side === side && call.startedAt >= since && call.startedAt < until);
  }

  const read = (callers: readonly StepRun[]) =>
    inBatches(callers, async (run) =>
      (await callsOf(run)).map((call) => ({ ...call, workflowId: run.workflowId, caller: run.type })),
    );

  /** If the list is too long to hold a caller, it is asked for once more without the types that it had. */
  async function callsAmong(
    clause: string,
    sides: readonly Side[],
    others: readonly string[] = [],
  ): ReturnType<typeof read> {
    const { runs: listed, isPart } = await runs.list(clause, ...(others.length > 0 ? [runs.typeNotIn(others)] : []));
    // The end of a run's ID is random, so this order is no build's, and is the same at the next look.
    const shuffled = listed.toSorted((a, b) => (a.runId.slice(-8) < b.runId.slice(-8) ? -1 : 1));
    const types = [...groupBy(shuffled, ({ type }) => type)]
      .sort(([, a], [, b]) => b.length - a.length)
      .slice(0, MOST_TYPES);
    const calls = await read(types.flatMap(([, group]) => group.slice(0, TRIED)));
    const calling = new Set(calls.map(({ caller }) => caller));
    const tried = types.map(([type]) => type).filter(isCountable);
    if (calling.size === 0 && isPart && others.length === 0 && tried.length > 0)
      return callsAmong(clause, sides, tried);
    const rest = new Set(types.flatMap(([type, group]) => (calling.has(type) ? group.slice(TRIED) : [])));
    const unread = shuffled.filter((run) => rest.has(run)).slice(0, clause === runs.where.open ? MOST_OPEN : undefined);
    const lacks = (side: Side) => callersOf(within(calls, side)).length < Math.max(ENOUGH, step.minSamples);
    while (unread.length > 0 && sides.some(lacks)) calls.push(...(await read(unread.splice(0, ROUND))));
    return calls;
  }

  const clock = await runs.now();
  const closed = groupBy(SIDES, (side) => runs.closedIn(windowOf(step, side)));
  const lists = [[runs.where.open, SIDES] as const, ...closed];
  const all = (await Promise.all(lists.map(([clause, sides]) => callsAmong(clause, sides)))).flat();
  // A run that closes between two lists is in both.
  const distinct = [
    ...new Map(all.map((call) => [JSON.stringify([call.workflowId, call.type, call.startedAt]), call])).values(),
  ];
  const calls = bySide((side) => within(distinct, side));
  // The server's clock is known only to within a minute, but nothing happens in its future.
  const now = all.reduce(
    (latest, call) => Math.max(latest, call.endedAt ?? call.startedAt),
    Math.max(clock, ...fleets.candidate.beats.map(({ at }) => at)),
  );
  return { now, since: step.since, isAfter: step.before !== undefined, calls, fleets };
}

/** Whether the callers' histories name the builds. They do not if both builds' workers have one identity. */
export function haveHistories({ calls }: Activities): boolean {
  return SIDES.some((side) => calls[side].some(({ endedAt }) => endedAt !== undefined));
}

/** Whether enough callers are seen to judge by. They tell more than heartbeats do, and sooner. */
export function doCallersTell(activities: Activities, minSamples: number): boolean {
  return haveHistories(activities) && callersOf(activities.calls.candidate).length >= minSamples;
}

export function callersOf(calls: readonly { readonly workflowId: string }[]): string[] {
  return [...new Set(calls.map(({ workflowId }) => workflowId))];
}
