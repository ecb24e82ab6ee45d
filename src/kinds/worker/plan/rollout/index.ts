import type { Item } from '../../../../core/item.js';
import { catchMissingFact, requireFact } from '../../../../core/require-fact.js';
import type { WorkerEntry } from '../../entry.js';
import type { Step } from '../../policies.js';
import type { Move, WorkerSummary } from '../../summary.js';
import type { Routing } from '../../types.js';
import { abandonedRecords } from '../history.js';
import { explainHold } from '../manager.js';
import { type Decision, routingWrite, versionOf, type WorkerState } from '../state.js';
import { isAtZero } from '../subjects.js';
import type { Advance } from './advance.js';
import { advance } from './advance.js';
import { isRollback, leftBehind } from './rollback.js';
import { recordsOf } from './steering.js';
import { verifyRouting } from './verify.js';

type Rejection = NonNullable<WorkerEntry['rejected']>[number];

export function rolloutUnreadable(message: string): Item {
  return { reason: 'rollout-unreadable', message };
}

/** What brings routing nearer to Git: at most one action, since each depends on the one before. */
export function planRouting(state: WorkerState): Decision & Pick<WorkerSummary, 'move' | 'analysis'> {
  const { target, deployment, worker, entry } = state;
  const rejected = entry?.rejected?.filter(({ buildId }) => buildId === target || versionOf(state, buildId)) ?? [];
  const { routing } = worker;
  if (!routing || worker.follower) return { items: whileTerminating(state) };
  const { rollout } = routing;
  if (rollout.strategy === 'Manual') {
    const isAsInGit = target !== undefined && target === deployment.current;
    return { items: isAsInGit ? whileTerminating(state) : [manual(target)], memory: { rejected } };
  }

  const move = target === undefined || target === deployment.current ? undefined : moveTo(state, target, routing);
  const { items, rejection, passed, analysis } = catchMissingFact<Routed>(
    () => route(state, routing, move, rejected),
    (message) => ({ items: [rolloutUnreadable(message)] }),
  );
  const rollback = target === undefined ? entry?.rollback : move?.kind === 'rollback' ? target : undefined;
  const { attempt } = rollout;
  const records =
    target === undefined
      ? { passed: entry?.passed, steering: entry?.steering }
      : move && recordsOf(entry, target, attempt, deployment.ramp?.buildId === target);
  const hasPassedMore = target !== undefined && passed !== undefined && passed > (records?.passed?.percentage ?? 0);
  const memory = {
    passed: hasPassedMore ? { buildId: target, attempt, percentage: passed } : records?.passed,
    steering: records?.steering,
    rollback,
    abandoned: abandonedRecords(state.history, rejection?.buildId),
    rejected: rejection && !rejected.includes(rejection) ? [...rejected, rejection] : rejected,
  };
  return { items: items.map((item) => ({ buildId: target, ...item })), memory, move, analysis };
}

interface Routed extends Advance {
  readonly rejection?: Rejection;
}

function route(
  state: WorkerState,
  { rollout, rollback }: Routing,
  move: Move | undefined,
  rejected: readonly Rejection[],
): Routed {
  const { target, deployment, authority } = state;
  const { ramp } = deployment;
  const controller = awaitController(state);
  if (controller || target === undefined) return { items: controller ? [controller] : [] };
  if (!move && !ramp) return { items: verifyRouting(state, target) };
  if (authority.heldBy) {
    const message = `Traffic cannot move to ${target}. ${explainHold(state)}`;
    return { items: [{ reason: 'rollout-held', message, health: authority.emergency && 'Suspended' }] };
  }
  if (!move || (ramp && ramp.buildId !== target)) return { items: [clearRamp(state, `Git asks for ${target}`)] };
  if (move.kind === 'rollback' && rollback.strategy === 'Manual') return { items: [manual(target)] };

  const { attempt } = rollout;
  const earlier =
    move.kind === 'rollout' ? rejected.find((one) => one.buildId === target && one.attempt === attempt) : undefined;
  // A rejection comes first, so that `abort` always clears the ramp.
  const next: Advance = earlier
    ? { items: [], rejected: earlier.why }
    : (whyStopped(state, target) ?? advance(state, target, move, rollout));
  if (next.rejected === undefined) return next;
  const message = `${target} is rejected: ${next.rejected}. Commit another build, or raise rollout.attempt to ${attempt + 1} to try it again.`;
  return {
    items: [...(ramp ? [clearRamp(state, 'the build is rejected')] : []), { reason: 'rejected', message }],
    rejection: earlier ?? { buildId: target, attempt, why: next.rejected },
    analysis: next.analysis,
  };
}

/** Why the rollout cannot go on at all, if it cannot. */
function whyStopped(state: WorkerState, target: string): Advance | undefined {
  if (isAtZero(state.worker)) {
    const message = `Git sets the replicas of ${target} to 0, so it takes no traffic.`;
    // Work that a ramp sent to a build with no pods would only wait.
    const clearing = state.deployment.ramp ? [clearRamp(state, 'Git sets its replicas to 0')] : [];
    return { items: [...clearing, { reason: 'target-paused', message }] };
  }
  if (versionOf(state, target)?.status !== 'Unknown') return undefined;
  return {
    items: [
      rolloutUnreadable(
        `No traffic moves, because Temporal gives ${target} a status that this release of temporal-gitops does not know.`,
      ),
    ],
  };
}

function moveTo(state: WorkerState, target: string, { rollout, rollback }: Routing): Move {
  const forward = rollout.strategy === 'Progressive' ? rollout.steps : [];
  // An old server's times can make a build that only ramped look like a former Current.
  const neverServed =
    versionOf(state, target)?.lastCurrentAt === undefined &&
    state.entry?.rejected?.some(({ buildId, attempt }) => buildId === target && attempt === rollout.attempt);
  if (neverServed || !isRollback(state, target, rollback)) {
    const check = forward.length > 0 ? rollout.check?.workflowType : undefined;
    return {
      kind: 'rollout',
      steps: forward,
      gate: rollout.gate?.workflowType,
      check,
      analysis: rollout.analysis && true,
    };
  }
  const steps = { Manual: [], AllAtOnce: [], Progressive: rollback.steps, SameAsRollout: forward }[rollback.strategy];
  return { kind: 'rollback', steps: steps.map(({ approval: _, ...step }: Step) => step) };
}

/** We route for a controller only once it has stopped routing itself, and has named the build. */
function awaitController(state: WorkerState): Item | undefined {
  const { worker, resource, target } = state;
  if (!worker.resource || !resource) return undefined;
  const name = `${worker.resource.kind} ${worker.resource.name}`;
  const live = requireFact(resource, name);
  const [terminating] = whileTerminating(state);
  if (terminating) return { ...terminating, reason: 'awaiting-target' };
  if (live?.manual && target !== undefined) return undefined;
  const gap = !live
    ? 'is not in the cluster'
    : live.manual
      ? 'does not show the build from Git in its status yet'
      : 'does not have the strategy Manual yet, which the sync sets';
  return { reason: 'awaiting-target', message: `Traffic waits for the controller: ${name} ${gap}.` };
}

/** A worker can come back to Git before its resource has gone. Whatever is Current then does not stay so. */
function whileTerminating({ worker, resource }: WorkerState): Item[] {
  if (!worker.resource || resource?.state !== 'known' || !resource.value.terminating) return [];
  const message = `Kubernetes is still deleting ${worker.resource.kind} ${worker.resource.name}, and the controller will remove its pods and versions. Once it has gone, sync again to create it anew.`;
  return [{ reason: 'terminating', message, health: 'Progressing' }];
}

function manual(target: string | undefined): Item {
  return {
    reason: 'manual',
    message: `The strategy is Manual, so no traffic is moved${target ? ` to ${target}` : ''}. Move it with the temporal CLI, or choose another strategy.`,
    buildId: target,
  };
}

export function clearRamp(state: WorkerState, why: string): Item {
  const { ramp } = state.deployment;
  const message = `Clears the ${ramp?.percentage}% ramp to ${ramp?.buildId ?? 'unversioned workers'}, because ${why}.${leftBehind(state, ramp?.buildId)}`;
  return {
    reason: 'clear-ramp',
    message,
    buildId: ramp?.buildId,
    action: { type: 'clear-ramp', ...routingWrite(state) },
  };
}
