import { formatTime, MINUTE, SECOND } from '../../../core/duration.js';
import { catchMissingFact } from '../../../core/require-fact.js';
import { type Analysed, analyse } from '../analysis/index.js';
import { hasPassed, serverNow } from '../deployment/clock.js';
import { rampEpochOf } from '../deployment/notes.js';
import { commandFor, routingWrite, servingBuild, versionOf, type WorkerState } from '../deployment/state.js';
import type { WorkerEntry } from '../entry.js';
import { workerReason } from '../reasons.js';
import type { AnalysisSummary, Transition } from '../summary.js';
import type { Item } from '../types.js';
import type { Rollout, Step } from './policy.js';
import { advanceStage, checkOf, failureAmong, gateOf, runsOf, type Stage } from './probes.js';
import { readinessOf } from './readiness.js';
import { leftBehind } from './rollback.js';
import { recordsOf } from './steering.js';

/** The server stores a percentage as a 32-bit float. */
const EPSILON = 1e-4;
/** How often a pass that waits in a step looks again, with an analysis and without one. */
const RECHECK = { analysis: 10 * SECOND, person: MINUTE };

export interface Advance {
  readonly items: readonly Item[];
  /** Why the target is rejected, if it is. */
  readonly rejected?: string | undefined;
  /** The percentage of a step that now has its analysis and its approval behind it. */
  readonly passed?: number | undefined;
  readonly analysis?: AnalysisSummary | undefined;
}

/** Where a move to the target stands. */
interface Position {
  readonly state: WorkerState;
  readonly target: string;
  readonly move: Transition;
  readonly rollout: Rollout;
  readonly steering: WorkerEntry['steering'];
  /** The percentage up to which steps have passed, by their own record or by `promote`. */
  readonly cleared: number;
  /** The index of the highest step that the ramp has reached, or -1. */
  readonly reached: number;
}

/** The next step from Current to the target. The live ramp says where it stands, and each proof has a record of its own. */
export function advance(
  state: WorkerState,
  target: string,
  move: Transition,
  rollout: Rollout,
  pausedBy: string | undefined,
): Advance {
  const { ramp, rampChangedAt } = state.deployment;
  const goingBack = move.kind === 'rollback';
  const gate = goingBack ? undefined : gateOf(rollout);
  const checks = move.steps.map(({ rampPercentage }) => (goingBack ? undefined : checkOf(rollout, rampPercentage)));
  // Every stage is read, so that a build rejected at a later step is not ramped again after the ledger is lost.
  const stages = [gate, ...checks].filter((stage) => stage !== undefined);
  const runs = runsOf(state, target, rollout.attempt, stages);
  // An installation that does not hold the worker may be at another attempt, so it goes only by the present ramp.
  const since = state.authority.heldBy ? rampEpochOf(state.deployment) : 0;
  const rejected = failureAmong(runs.filter(({ latest }) => (latest?.startedAt ?? 0) >= since));
  if (rejected) return { items: [], rejected };

  const { passed, steering } = recordsOf(state.entry, target, rollout.attempt, ramp !== undefined);
  const cleared = steering?.full ? 100 : Math.max(passed?.percentage ?? 0, steering?.promoted ?? 0);
  const reached = move.steps.findLastIndex(({ rampPercentage }) => rampPercentage <= (ramp?.percentage ?? 0) + EPSILON);
  const position = { state, target, move, rollout, steering, cleared, reached: ramp ? reached : -1 };
  // An installation that may not lower the ramp still judges the build.
  const lowering = goingBack || state.authority.heldBy ? undefined : lowerRamp(position);
  if (lowering) return { items: [lowering] };

  const step = move.steps[position.reached];
  const analysed = step && analysisOf(position, step);
  const analysis = analysed?.summary;
  if (analysed?.summary.verdict === 'rejected') {
    const why = `at ${ramp?.percentage}% it failed more often than Current, by over ${rollout.analysis?.maxFailureIncrease} percentage points. There were ${analysed.figures}`;
    return { items: [], rejected: why, analysis };
  }
  const notes: Item[] = analysed
    ? [{ reason: 'analysis', message: `In this step there have been ${analysed.figures}.` }]
    : [];
  const waitFor = (item: Item): Advance => {
    const recheckAfter = analysed ? RECHECK.analysis : item.until === undefined ? RECHECK.person : undefined;
    return { items: [{ ...item, recheckAfter }, ...notes], analysis };
  };
  if (pausedBy !== undefined) return waitFor(paused(state, target, move, pausedBy));

  const pass = (stage: Stage | undefined, since: number): Item | undefined => {
    const item = stage && advanceStage(state, target, stage, runs, since);
    if (!item || workerReason(item)?.awaits === 'result') return item;
    return readinessOf(state, target, { goingBack, fullSize: false }).blocker ?? item;
  };
  // A ramp shows where the rollout stands, but not that it got there properly: someone may have set it by hand.
  const version = versionOf(state, target);
  const begun = Math.max(version?.createdAt ?? 0, version?.deactivatedAt ?? 0);
  for (const stage of [gate, ...checks.slice(0, Math.max(0, position.reached))]) {
    const pending = pass(stage, begun);
    if (pending) return { items: [pending, ...notes], analysis };
  }
  const wait = step && waitOf(position, step, analysed);
  if (wait) return waitFor(wait);
  const next =
    pass(checks[position.reached], rampChangedAt ?? 0) ??
    shift(state, target, move, steering?.full ? move.steps.length : position.reached + 1);
  const doubt = analysed?.doubt === undefined ? '' : ` The analysis was inconclusive, because ${analysed.doubt}.`;
  return {
    items: [{ ...next, message: next.message + doubt }, ...notes],
    passed: step && needsRecord(move, step) ? step.rampPercentage : undefined,
    analysis,
  };
}

export function paused(state: WorkerState, target: string, move: Transition, by: string): Item {
  const percentage = state.deployment.ramp?.buildId === target ? state.deployment.ramp.percentage : 0;
  const message = `${by} paused the ${move.kind} with ${target} at ${percentage}%. To continue, run ${commandFor(state, 'resume')}.`;
  return { reason: 'paused', message };
}

function needsRecord(move: Transition, step: Step): boolean {
  return move.analysis === true || step.approval === true;
}

function isPromoted({ steering }: Position, step: Step): boolean {
  return steering?.full === true || step.rampPercentage <= (steering?.promoted ?? 0) + EPSILON;
}

/** The ramp stays at or below Git's highest step, and at or below the first step that lacks its analysis or approval. */
function lowerRamp({ state, target, move, cleared }: Position): Item | undefined {
  const { ramp } = state.deployment;
  const unproven = move.steps.find((step) => needsRecord(move, step) && step.rampPercentage > cleared + EPSILON);
  const percentage = (unproven ?? move.steps.at(-1))?.rampPercentage;
  if (!ramp || percentage === undefined || ramp.percentage <= percentage + EPSILON) return undefined;
  const isLast = unproven === undefined || unproven === move.steps.at(-1);
  // A pass stores the entry before it writes, so only a plan that was given no ledger stops here.
  if (!isLast && state.entry?.createdAt === undefined) {
    return {
      reason: 'pausing',
      message: `${target} takes ${ramp.percentage}% of new work. To see which steps it has passed, give --cluster or --ledger.`,
    };
  }
  const why = isLast ? 'that is the highest step in Git' : 'there is no record that it passed that step';
  return {
    reason: 'lower-ramp',
    message: `Lowers the ramp to ${target} from ${ramp.percentage}% to ${percentage}%, because ${why}.`,
    action: { type: 'set-ramp', ...routingWrite(state), buildId: target, percentage, ignoreMissingQueues: true },
  };
}

function analysisOf(position: Position, step: Step): Analysed | undefined {
  const { state, target, move, rollout, reached } = position;
  const { analysis } = rollout;
  if (!move.analysis || !analysis) return undefined;
  const run = () => analyse(state, target, analysis, reached === 0);
  if (!isPromoted(position, step)) return run();
  // A person may promote past an analysis that cannot be read, but not past one that has not been read yet.
  return catchMissingFact(run, (_, unread) => (unread ? run() : undefined));
}

/**
 * What the present step still waits for: its pause, then a conclusive analysis, then its approval. The record of having
 * passed it does not count, because Git may have asked for more since.
 */
function waitOf(position: Position, step: Step, analysed: Analysed | undefined): Item | undefined {
  const { state, target, rollout } = position;
  if (isPromoted(position, step)) return undefined;
  const { ramp, rampChangedAt } = state.deployment;
  const takes = `${target} takes ${ramp?.percentage}%`;
  const until = (rampChangedAt ?? serverNow(state.context, state.ref)) + step.pauseDuration;
  if (!hasPassed(state, until))
    return {
      reason: 'pausing',
      message: `${takes} of new work. This step’s pause ends at ${formatTime(until)}.`,
      until,
    };
  if (analysed?.doubt !== undefined && rollout.analysis?.inconclusive === 'wait') {
    const message = `${takes}, and the analysis is inconclusive, because ${analysed.doubt}. The rollout waits for more evidence. To continue without it, run ${commandFor(state, 'promote')}.`;
    return { reason: 'analysis-inconclusive', message };
  }
  if (!step.approval || rollout.approved === target) return undefined;
  const message = `${takes}, and waits for an approval. Run ${commandFor(state, 'promote')}, or set rollout.approved to ${target} in Git.`;
  return { reason: 'awaiting-approval', message };
}

/** Moves traffic to the given step or, past the last, all of it. */
function shift(state: WorkerState, target: string, move: Transition, index: number): Item {
  const goingBack = move.kind === 'rollback';
  const serving = servingBuild(state);
  const behind = goingBack ? leftBehind(state, serving) : '';
  const { blocker, excused, unversioned } = readinessOf(state, target, { goingBack, fullSize: true });
  if (blocker) return blocker;
  // With nothing serving, a ramp would only hold work back.
  const step = serving !== undefined || unversioned ? move.steps[index] : undefined;
  const write = { ...routingWrite(state), buildId: target, ignoreMissingQueues: excused };
  const from = serving ?? (unversioned ? 'unversioned workers' : undefined);
  const lead = goingBack ? 'Rolls back: ' : '';
  if (step) {
    const percentage = step.rampPercentage;
    const message = `${lead}${target} takes ${percentage}% of new work from ${from} (step ${index + 1} of ${move.steps.length}).${behind}`;
    return { reason: goingBack ? 'rollback' : 'ramp', message, action: { type: 'set-ramp', ...write, percentage } };
  }
  const message = `${lead}${target} becomes Current${from ? `, in place of ${from}` : ''}.${behind}`;
  return { reason: goingBack ? 'rollback' : 'promote', message, action: { type: 'set-current', ...write } };
}
