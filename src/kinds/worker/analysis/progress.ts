// How far each run has got, and how long it took to get there.

import { SECOND } from '../../../core/duration.js';
import { groupBy } from '../../../core/groups.js';
import type { Span } from './durations.js';
import { inBatches, type Sampled } from './sampling.js';
import { bySide, SIDES, type Side, type StepRef, type StepRuns, windowOf } from './signal.js';

/** The runs of one workflow type. */
export interface Timings {
  readonly type: string;
  /** Each run that started in its build's window, from its start to its end. */
  readonly runs: Record<Side, readonly Span[]>;
  /** The longest activity of each open run, which is all that can be timed of a workflow that never ends. */
  readonly activities: Record<Side, readonly Span[]>;
}

// The stages of a run, in order.
const [UNCLAIMED, WAITING, RUNNING, IDLE, ENDED] = [0, 1, 2, 3, 4];
/** A type is stuck if none of its runs has kept up, and this many are behind, or one is after this long. */
const STUCK = { runs: 3, after: 30 * SECOND };

function stageOf({ outcome, work, takenAt }: Sampled): number {
  if (outcome !== 'open') return ENDED;
  return work === 'idle' ? IDLE : work === 'unclaimed' ? UNCLAIMED : takenAt === undefined ? WAITING : RUNNING;
}

function byType(runs: readonly Sampled[]) {
  return [...groupBy(runs, ({ type }) => type)].map(([type, all]) => ({
    type,
    ...bySide((side) => all.filter((run) => run.side === side)),
  }));
}

/**
 * Temporal does not say which build a run waits for until a worker takes its first task. But each build takes its tasks
 * in order, so the run is that build's which has not got to it yet, if the other has gone past it.
 */
export function withUnclaimed(runs: readonly Sampled[], { before }: StepRef): Sampled[] {
  const latest = new Map(
    byType(runs).map((of) => [of.type, bySide((side) => Math.max(0, ...of[side].map((run) => run.startedAt)))]),
  );
  return runs.map((run) => {
    if (run.work !== 'unclaimed') return run;
    const isPast = (side: Side) => (latest.get(run.type)?.[side] ?? 0) > run.startedAt + SECOND;
    const [byCandidate, byCurrent] = [isPast('candidate'), before !== undefined || isPast('current')];
    return byCandidate === byCurrent ? run : { ...run, side: byCurrent ? 'candidate' : 'current' };
  });
}

/** How long these runs took to fail, at a quantile. It is 0 if there are none. */
function timeToFail(failed: readonly Sampled[], quantile: number, now: number): number {
  const lives = failed
    .flatMap(({ startedAt, closedAt }) => (closedAt ? closedAt - startedAt : []))
    .sort((a, b) => a - b);
  // When an open run began to fail is not known, but the youngest took no longer than its age.
  const ages = failed.flatMap(({ startedAt, closedAt }) => (closedAt ? [] : now - startedAt));
  const retrying = ages.length > 0 ? Math.min(...ages, STUCK.after) : 0;
  return Math.max(lives[Math.ceil(quantile * lives.length) - 1] ?? 0, retrying);
}

/** Those of one build's runs that may yet fail as others have: they wait for a worker, or have had less than `failsAfter`. */
function untried(runs: readonly Sampled[], failsAfter: number, now: number): Sampled[] {
  const running = runs.filter((run) => stageOf(run) === RUNNING);
  // A run's last task need not be its first, so only the shortest delay tells how long the build's queue is.
  const delays = running.flatMap(({ guessed, startedAt, takenAt = startedAt }) => (guessed ? [] : takenAt - startedAt));
  const queued = delays.length > 0 ? Math.min(...delays) : 0;
  const young = running.filter(({ startedAt }) => now - startedAt - queued <= failsAfter);
  return [...runs.filter((run) => stageOf(run) < RUNNING), ...young];
}

/**
 * The runs that have not got as far as most of Current's older half has, or as those that fail, and the types that have
 * only such runs on the candidate.
 */
export function lagOf(runs: readonly Sampled[], now: number) {
  // A workflow that continues as new always has an open run, but has ended one on its build.
  const nameOf = ({ side, workflowId }: Sampled) => `${side} ${workflowId}`;
  const continued = new Set(runs.filter(({ outcome }) => outcome === 'continued').map(nameOf));
  const isFirst = (run: Sampled) => !continued.has(nameOf(run));
  const types = byType(runs).map(({ type, ...all }) => {
    const failed = bySide((side) => all[side].filter(({ failure }) => failure));
    const { candidate, current } = bySide((side) => all[side].filter(({ failure }) => !failure));
    const older = current.toSorted((a, b) => a.startedAt - b.startedAt).slice(0, Math.ceil(current.length / 2));
    const stages = older.map(stageOf).sort();
    const usual = Math.max(WAITING, stages[Math.floor(stages.length / 2)] ?? IDLE);
    const isBehind = (run: Sampled) => stageOf(run) < usual && isFirst(run);
    const failsAfter = Math.max(...SIDES.map((side) => timeToFail(failed[side], 0.5, now)));
    const doFail = SIDES.some((side) => failed[side].length > 0);
    const tooEarly = doFail ? [candidate, current].flatMap((of) => untried(of, failsAfter, now)).filter(isFirst) : [];
    // In an outage, the only runs that have not failed are those still on their way.
    const isOutage = failed.current.length > current.filter((run) => stageOf(run) >= IDLE).length;
    const allowed = isOutage ? timeToFail(failed.candidate, 1, now) : 0;
    const due = candidate.filter(({ startedAt }) => now - startedAt >= allowed);
    const isLasting = due.length >= STUCK.runs || due.some((run) => now - run.startedAt > STUCK.after);
    return {
      type,
      behind: [...[...candidate, ...current].filter(isBehind), ...tooEarly],
      isStuck: isLasting && candidate.every(isBehind),
    };
  });
  return {
    behind: new Set(types.flatMap(({ behind }) => behind)),
    stuckTypes: types.flatMap(({ type, isStuck }) => (isStuck ? type : [])),
  };
}

/** `started` are timed from their start. Of `older` runs, only the activities since the window began say anything. */
export async function timingsOf(
  runs: StepRuns,
  step: StepRef,
  { started, older }: Record<'started' | 'older', readonly Sampled[]>,
  now: number,
): Promise<Timings[]> {
  const met = new Set([...started, ...older].flatMap(({ side, type }) => (side === 'candidate' ? type : [])));
  // Current's earlier runs are mostly idle, and are worth a call each only once the candidate has such runs.
  const earlier = older.some(({ side }) => side === 'candidate') ? older : [];
  const open = [...started, ...earlier].filter((run) => run.outcome === 'open' && !run.guessed && met.has(run.type));
  const longest = new Map(
    await inBatches(open, async (run) => [[run, await longestActivity(runs, step, run, now)] as const]),
  );
  const timed = new Set(started.filter(({ failure }) => failure !== 'workflow'));
  return byType([...started, ...earlier])
    .filter(({ type }) => met.has(type))
    .map((of) => ({
      type: of.type,
      runs: bySide((side) =>
        of[side].flatMap((run) => (timed.has(run) ? spanOf(run, run.startedAt, run.closedAt) : [])),
      ),
      activities: bySide((side) => of[side].flatMap((run) => longest.get(run) ?? [])),
    }));
}

function spanOf({ workflowId, work, takenAt }: Sampled, from: number, to: number | undefined): Span {
  return {
    workflowId,
    from,
    to,
    takenAt: work === 'queued' || work === 'unclaimed' ? Number.MAX_SAFE_INTEGER : takenAt,
  };
}

async function longestActivity(runs: StepRuns, step: StepRef, run: Sampled, now: number): Promise<Span | undefined> {
  if (!run.side) return undefined;
  if (run.work === 'unclaimed') return spanOf(run, run.startedAt, undefined);
  const { since } = windowOf(step, run.side);
  const ended = (await runs.endedActivities(run)).filter(({ from }) => from >= since);
  const pending = (run.pendingSince ?? []).filter((from) => from >= since);
  const [longest] = ended.toSorted((a, b) => b.to - b.from - (a.to - a.from));
  const from = Math.min(...pending);
  const isLonger = pending.length > 0 && (!longest || now - from > longest.to - longest.from);
  return isLonger ? spanOf(run, from, undefined) : longest && spanOf(run, longest.from, longest.to);
}
