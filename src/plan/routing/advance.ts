import { formatTime } from '../../model/duration.js';
import type { Rollout } from '../../model/intent.js';
import type { Item } from '../../model/item.js';
import type { Move } from '../../model/plan.js';
import { hasPassed, serverNow } from '../server-time.js';
import { routingWrite, servingBuild, type View, versionOf } from '../view.js';
import { advanceStage, checkOf, failureAmong, gateOf, runsOf, type Stage } from './probes.js';
import { readinessOf } from './readiness.js';
import { leftBehind } from './rollback.js';

/** The server stores a percentage as a 32-bit float. */
const EPSILON = 1e-4;

/** The next step from Current to the target, derived from live state alone; or why the target is rejected. */
export function advance(
  view: View,
  target: string,
  move: Move,
  rollout: Rollout,
): Item | { readonly rejected: string } {
  const { ramp, rampChangedAt } = view.deployment;
  const goingBack = move.kind === 'rollback';
  const gate = goingBack ? undefined : gateOf(rollout);
  const checks = move.steps.map(({ rampPercentage }) => (goingBack ? undefined : checkOf(rollout, rampPercentage)));
  // Every stage is read, so that a build rejected at a later step is not ramped again after the ledger is lost.
  const runs = runsOf(
    view,
    target,
    rollout.attempt,
    [gate, ...checks].filter((stage) => stage !== undefined),
  );
  const rejected = failureAmong(runs);
  if (rejected) return { rejected };

  const pass = (stage: Stage | undefined, since: number): Item | undefined => {
    const item = stage && advanceStage(view, target, stage, runs, since);
    if (!item || item.reason === 'probe-running') return item;
    return readinessOf(view, target, { goingBack, fullSize: false }).blocker ?? item;
  };
  const reached = ramp
    ? move.steps.findLastIndex(({ rampPercentage }) => rampPercentage <= ramp.percentage + EPSILON)
    : -1;
  // A ramp shows where the rollout stands, but not that it got there properly: someone may have set it by hand.
  const version = versionOf(view, target);
  const begun = Math.max(version?.createdAt ?? 0, version?.deactivatedAt ?? 0);
  for (const stage of [gate, ...checks.slice(0, Math.max(0, reached))]) {
    const pending = pass(stage, begun);
    if (pending) return pending;
  }
  const step = move.steps[reached];
  if (step && ramp) {
    const until = (rampChangedAt ?? serverNow(view.context, view.ref)) + step.pauseDuration;
    const message = `${target} takes ${ramp.percentage}% until at least ${formatTime(until)}.`;
    if (!hasPassed(view, until)) return { reason: 'pausing', message, until };
  }
  return pass(checks[reached], rampChangedAt ?? 0) ?? shift(view, target, move, reached + 1);
}

/** Moves traffic to the given step or, past the last, all of it. */
function shift(view: View, target: string, move: Move, index: number): Item {
  const goingBack = move.kind === 'rollback';
  const serving = servingBuild(view);
  const behind = goingBack ? leftBehind(view, serving) : '';
  const { blocker, excused, unversioned } = readinessOf(view, target, { goingBack, fullSize: true });
  if (blocker) return blocker;
  // With nothing serving, a ramp would only hold work back.
  const step = serving !== undefined || unversioned ? move.steps[index] : undefined;
  const write = { ...routingWrite(view), buildId: target, ignoreMissingQueues: excused };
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
