// What one worker's routing needs, apart from its group and from a Current that is still on probation.
import { requireFact } from '../../../core/require-fact.js';
import { versionOf, type WorkerState } from '../deployment/state.js';
import { isAtZero } from '../deployment/subjects.js';
import type { Item, Routing } from '../types.js';
import { type Advance, advance } from './advance.js';
import type { Position } from './checks/check.js';
import { pauseOf } from './checks/paused.js';
import { clearRamp } from './clear-ramp.js';
import { mayWatch, standBy, whyRampHarms } from './standing-by.js';
import type { Stops } from './stops.js';
import { verifyRouting } from './verify.js';

export function rolloutUnreadable(message: string): Item {
  return { reason: 'rollout-unreadable', message };
}

export function rejectedItem({ rollout }: Routing, buildId: string, why: string): Item {
  const message = `${buildId} is rejected: ${why}. Commit another build, or raise rollout.attempt to ${rollout.attempt + 1} to try it again.`;
  return { reason: 'rejected', message, buildId };
}

/** With no `position`, the target is Current. */
export function route(state: WorkerState, routing: Routing, position: Position | undefined, stops: Stops): Advance {
  const { target, deployment, authority } = state;
  const { ramp } = deployment;
  const controller = awaitController(state);
  if (controller || target === undefined) return { items: controller ? [controller] : [] };
  if (!position && !ramp) return { items: verifyRouting(state, target) };
  const isRamping = position !== undefined && ramp?.buildId === target;
  const kind = position?.transition.kind;
  // A rejection comes first, so that `abort` always clears the ramp.
  const earlier = kind === 'rollout' ? stops.rejection?.why : undefined;
  const reject = (next: Advance, mayClear = true): Advance => {
    if (next.rejected === undefined) return next;
    const clearing = isRamping && mayClear ? [clearRamp(state, 'the build is rejected')] : [];
    return { ...next, items: [...clearing, rejectedItem(routing, target, next.rejected)] };
  };

  if (authority.heldBy) {
    // The holder may be ramping a later attempt, so an earlier rejection clears nothing. A person's abort does.
    const rejection = authority.barred && earlier !== undefined ? { items: [], rejected: earlier } : undefined;
    if (rejection && state.context.command?.type === 'abort') return reject(rejection);
    const harm = whyRampHarms(state);
    if (harm !== undefined) return { items: [clearRamp(state, harm)] };
    const watched: Advance = isRamping && mayWatch(state) ? advance(position) : { items: [] };
    const { rejected, isSetback, silent, summary } = watched;
    if (isSetback) return watched;
    if (rejected === undefined && rejection) return reject({ ...rejection, silent }, false);
    const paused = authority.barred && position ? pauseOf(position) : undefined;
    return reject({ items: [paused ?? standBy(state, target)], rejected, silent, summary });
  }
  if (!position || (ramp && !isRamping)) return { items: [clearRamp(state, `Git asks for ${target}`)] };
  if (kind === 'rollback' && routing.rollback.strategy === 'Manual') return { items: [manual(target)] };
  if (earlier !== undefined) return reject({ items: [], rejected: earlier });
  return whyStopped(state, target) ?? (stops.doubt && { items: [stops.doubt] }) ?? reject(advance(position));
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
export function whileTerminating({ worker, resource }: WorkerState): Item[] {
  if (!worker.resource || resource?.state !== 'known' || !resource.value.terminating) return [];
  const message = `Kubernetes is still deleting ${worker.resource.kind} ${worker.resource.name}, and the controller will remove its pods and versions. Once it has gone, sync again to create it anew.`;
  return [{ reason: 'terminating', message, health: 'Progressing' }];
}

export function manual(target: string | undefined): Item {
  return {
    reason: 'manual',
    message: `The strategy is Manual, so no traffic is moved${target ? ` to ${target}` : ''}. Move it with the temporal CLI, or choose another strategy.`,
    buildId: target,
  };
}
