import type { Pause } from '../deployment/note-schema.js';
import { epochOf } from '../deployment/notes.js';
import { wasBackedOut } from '../deployment/probation.js';
import { routingWrite, servingBuild, versionOf, type WorkerState } from '../deployment/state.js';
import type { WorkerEntry } from '../entry.js';
import { workerReason } from '../reasons.js';
import type { Item, Routing } from '../types.js';
import { EPSILON, type Position, type Verdict } from './checks/check.js';
import { CHECKS } from './checks/index.js';
import { type Step, transitionOf, withoutApprovals } from './policy.js';
import { readinessOf } from './readiness.js';
import { recordsOf } from './records.js';
import { isRollback, leftBehind } from './rollback.js';
import { setBack } from './setbacks.js';
import { type Stops, stopsOf } from './stops.js';
import type { RolloutSummary, Transition } from './summary.js';

export interface Advance {
  readonly items: readonly Item[];
  /** Why the target is rejected, if it is. */
  readonly rejected?: string | undefined;
  /** The percentage of a step that is to be recorded as passed. */
  readonly passed?: number | undefined;
  /** The items take the traffic off a build whose workers are dead. */
  readonly isSetback?: true | undefined;
  /** Set if every check has passed, and the first item gives the target more traffic. */
  readonly ready?: Ready | undefined;
  /** Its group has other builds on their way. */
  readonly isGrouped?: true | undefined;
  readonly silent?: WorkerEntry['silent'];
  readonly summary?: RolloutSummary | undefined;
}

interface Ready {
  /** Nothing serves yet, so it skips the steps. */
  readonly isFirst: boolean;
}

/** What stops the target, and where its transition stands. There is none to a target that is Current, or not known. */
export function standingOf(state: WorkerState, routing: Routing): { stops: Stops; position?: Position } {
  const { target, deployment } = state;
  if (target === undefined || target === deployment.current) return { stops: {} };
  const stops = stopsOf(state, target, routing.rollout.attempt);
  return { stops, position: positionOf(state, target, routing, stops) };
}

/** The live ramp says where a transition stands, and the ledger what it has behind it. */
function positionOf(state: WorkerState, target: string, routing: Routing, stops: Stops): Position {
  const { rollout } = routing;
  const transition = transitionTo(state, target, routing, stops);
  const { steps } = transition;
  const ramp = state.deployment.ramp?.buildId === target ? state.deployment.ramp : undefined;
  const { passed, steering } = recordsOf(state.entry, target, rollout.attempt, ramp !== undefined);
  const promoted = steering?.full ? Number.POSITIVE_INFINITY : (steering?.promoted ?? 0);
  const cleared = Math.max(passed?.percentage ?? 0, promoted);
  const reached = ramp ? steps.findLastIndex((one) => one.rampPercentage <= ramp.percentage + EPSILON) : -1;
  const step = steps[reached];
  return {
    state,
    target,
    transition,
    rollout,
    isRamping: ramp !== undefined,
    percentage: ramp?.percentage ?? 0,
    step,
    reached,
    next: steering?.full ? steps.length : reached + 1,
    unproven: steps.find((one) => needsRecord(transition, one) && one.rampPercentage > cleared + EPSILON),
    isPromoted: step !== undefined && step.rampPercentage <= promoted + EPSILON,
    isFull: steering?.full === true,
    pausedBy: stops.pause?.attempt === rollout.attempt ? pauserOf(state, stops.pause, transition) : undefined,
  };
}

function transitionTo(state: WorkerState, target: string, routing: Routing, { rejection }: Stops): Transition {
  const { rollout, rollback } = routing;
  const forward = rollout.strategy === 'Progressive' && !isStandingIn(state, target, routing) ? rollout.steps : [];
  // An old server's times can make a build that only ramped look like a former Current.
  const neverServed = rejection !== undefined && versionOf(state, target)?.lastCurrentAt === undefined;
  if (neverServed || wasBackedOut(state, target) || !isRollback(state, target, rollback))
    return transitionOf({ ...rollout, steps: forward, check: forward.length > 0 ? rollout.check : undefined });
  const steps = { Manual: [], AllAtOnce: [], Progressive: rollback.steps, SameAsRollout: forward }[rollback.strategy];
  return { kind: 'rollback', steps: withoutApprovals(steps) };
}

/** A group's first build has all the work by a ramp, which can be undone, until the rest of the group has passed. */
function isStandingIn(state: WorkerState, target: string, { rollout }: Routing): boolean {
  const { ramp } = state.deployment;
  const hasAll = ramp?.buildId === target && ramp.percentage === 100 && servingBuild(state) === undefined;
  const demand = { goingBack: false, fullSize: false };
  return rollout.group !== undefined && hasAll && !readinessOf(state, target, demand).unversioned;
}

/** A pause stays on its version for good, and must not delay a later revert to that build. */
function pauserOf({ deployment }: WorkerState, { by, epoch = epochOf(deployment) }: Pause, { kind }: Transition) {
  return kind === 'rollout' || epoch === epochOf(deployment) ? by : undefined;
}

function needsRecord(transition: Transition, step: Step): boolean {
  return CHECKS.some((check) => check.needsRecord?.(transition, step));
}

/** The next thing to do on the way from Current to the target: what the first check that does not pass says, or else more traffic. */
export function advance(position: Position): Advance {
  const { transition, step } = position;
  const verdicts: Verdict[] = [];
  for (const check of CHECKS) if (verdicts.every(({ is }) => is === 'pass')) verdicts.push(check.judge(position));
  const last = verdicts.at(-1);
  const summary = Object.assign({}, ...verdicts.map((verdict) => verdict.summary));
  if (last?.is === 'reject') return { items: [], rejected: last.why, summary };
  const silent = verdicts.find((verdict) => verdict.silent)?.silent;
  if (last?.is === 'setback') return { items: setBack(position, last.cause), isSetback: true, silent, summary };

  const passes = verdicts.filter((verdict) => verdict.is === 'pass');
  const isCleared = !CHECKS.slice(passes.length).some((check) => check.needsRecord);
  const { item: next, ready }: Shift = last?.is === 'wait' ? last : shift(position);
  const remarks = isCleared ? passes.flatMap(({ remark }) => remark ?? []) : [];
  const rechecks = [next, ...passes].flatMap(({ recheckAfter }) => recheckAfter ?? []);
  const isWatched = rechecks.length > 0 && workerReason(next)?.awaits === 'pause';
  const item = {
    ...next,
    message: [next.message, ...remarks].join(' '),
    ...(isWatched && { recheckAfter: Math.min(...rechecks) }),
  };
  return {
    items: [item, ...passes.flatMap(({ note }) => note ?? [])],
    passed: isCleared && step && needsRecord(transition, step) ? step.rampPercentage : undefined,
    ready,
    silent,
    summary,
  };
}

interface Shift {
  readonly item: Item;
  readonly ready?: Ready;
}

/** Moves traffic to the next step or, past the last, all of it. */
export function shift({ state, target, transition, next }: Position): Shift {
  const { steps } = transition;
  const goingBack = transition.kind === 'rollback';
  const serving = servingBuild(state);
  const behind = goingBack ? leftBehind(state, serving) : '';
  const { blocker, excused, unversioned } = readinessOf(state, target, { goingBack, fullSize: true });
  if (blocker) return { item: blocker };
  // With nothing serving, a ramp would only hold work back.
  const ready = { isFirst: serving === undefined && !unversioned };
  const step = ready.isFirst ? undefined : steps[next];
  const write = { ...routingWrite(state), buildId: target, ignoreMissingQueues: excused };
  const from = serving ?? (unversioned ? 'unversioned workers' : undefined);
  const lead = goingBack ? 'Rolls back: ' : '';
  if (step) {
    const percentage = step.rampPercentage;
    const message = `${lead}${target} takes ${percentage}% of new work from ${from} (step ${next + 1} of ${steps.length}).${behind}`;
    const action = { type: 'set-ramp', ...write, percentage } as const;
    return { item: { reason: goingBack ? 'rollback' : 'ramp', message, action }, ready };
  }
  const message = `${lead}${target} becomes Current${from ? `, in place of ${from}` : ''}.${behind}`;
  const action = { type: 'set-current', ...write } as const;
  return { item: { reason: goingBack ? 'rollback' : 'promote', message, action }, ready };
}
