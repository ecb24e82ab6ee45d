import { formatTime } from '../../../../core/duration.js';
import type { Item } from '../../../../core/item.js';
import { serverNow } from '../../../../core/server-time.js';
import type { Rollout } from '../../policies.js';
import { workerReason } from '../../reasons.js';
import type { Move } from '../../summary.js';
import { hasPassed } from '../server-time.js';
import { routingWrite, servingBuild, versionOf, type WorkerState } from '../state.js';
import { advanceStage, checkOf, failureAmong, gateOf, runsOf, type Stage } from './probes.js';
import { readinessOf } from './readiness.js';
import { leftBehind } from './rollback.js';

/** The server stores a percentage as a 32-bit float. */
const EPSILON = 1e-4;

/** The next step from Current to the target, derived from live state alone; or why the target is rejected. */
export function advance(
  state: WorkerState,
  target: string,
  move: Move,
  rollout: Rollout,
): Item | { readonly rejected: string } {
  const { ramp, rampChangedAt } = state.deployment;
  const goingBack = move.kind === 'rollback';
  const gate = goingBack ? undefined : gateOf(rollout);
  const checks = move.steps.map(({ rampPercentage }) => (goingBack ? undefined : checkOf(rollout, rampPercentage)));
  // Every stage is read, so that a build rejected at a later step is not ramped again after the ledger is lost.
  const runs = runsOf(
    state,
    target,
    rollout.attempt,
    [gate, ...checks].filter((stage) => stage !== undefined),
  );
  const rejected = failureAmong(runs);
  if (rejected) return { rejected };

  const pass = (stage: Stage | undefined, since: number): Item | undefined => {
    const item = stage && advanceStage(state, target, stage, runs, since);
    if (!item || workerReason(item)?.awaits === 'probe') return item;
    return readinessOf(state, target, { goingBack, fullSize: false }).blocker ?? item;
  };
  const reached = ramp
    ? move.steps.findLastIndex(({ rampPercentage }) => rampPercentage <= ramp.percentage + EPSILON)
    : -1;
  // A ramp shows where the rollout stands, but not that it got there properly: someone may have set it by hand.
  const version = versionOf(state, target);
  const begun = Math.max(version?.createdAt ?? 0, version?.deactivatedAt ?? 0);
  for (const stage of [gate, ...checks.slice(0, Math.max(0, reached))]) {
    const pending = pass(stage, begun);
    if (pending) return pending;
  }
  const step = move.steps[reached];
  if (step && ramp) {
    const until = (rampChangedAt ?? serverNow(state.context, state.ref)) + step.pauseDuration;
    const message = `${target} takes ${ramp.percentage}% until at least ${formatTime(until)}.`;
    if (!hasPassed(state, until)) return { reason: 'pausing', message, until };
  }
  return pass(checks[reached], rampChangedAt ?? 0) ?? shift(state, target, move, reached + 1);
}

/** Moves traffic to the given step or, past the last, all of it. */
function shift(state: WorkerState, target: string, move: Move, index: number): Item {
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
