import { goodBuilds } from '../deployment/history.js';
import { holdIdentity } from '../deployment/manager.js';
import { commandFor, routingWrite, servingBuild, versionOf, type WorkerState } from '../deployment/state.js';
import { routes } from '../deployment/subjects.js';
import { copiesOf } from '../pods/plan.js';
import type { EmergencyRelease, EmergencyRollback, Item, Worker } from '../types.js';
import { isSuspended } from '../versions/suspension.js';
import { clearRamp } from './clear-ramp.js';
import { readinessOf } from './readiness.js';
import { earlierVersions, leftBehind } from './rollback.js';

export function planEmergency(state: WorkerState, emergency: EmergencyRollback | EmergencyRelease): Item {
  return emergency.type === 'release' ? release(state, emergency) : rollBack(state, emergency);
}

function release(state: WorkerState, { force, applied, live }: EmergencyRelease): Item {
  const { emergency: hold, heldBy = '' } = state.authority;
  if (!hold) {
    const { current, ramp } = state.deployment;
    const isUnknown = state.target === undefined && state.worker.routing !== undefined;
    const health = current === state.target && !ramp && !isUnknown ? undefined : 'Progressing';
    return {
      reason: 'not-held',
      message: 'There is no emergency rollback to release. Routing already follows Git.',
      health,
    };
  }
  const next = buildThatWouldServe(state, applied ?? state.worker);
  const moves = next !== undefined && next !== hold.buildId;
  if (moves && !force && (next !== state.target || (live && wasLeft(state, next)))) {
    const message = `The cluster still names ${next}, which would take the traffic back as soon as the rollback is released. Sync the commit with the fix first, or give --force.`;
    return { reason: 'release-refused', message, buildId: next };
  }
  const message = `Ends the emergency rollback. The next sync or sweep routes as Git says${moves ? `, to ${next}` : ''}.`;
  const action = { type: 'set-manager', ...routingWrite(state), identity: heldBy, manager: hold.manager } as const;
  return { reason: 'emergency-hold', message, action };
}

function buildThatWouldServe({ resource }: WorkerState, worker: Worker): string | undefined {
  if (worker.routing && !routes(worker)) return undefined;
  return worker.buildId ?? (resource?.state === 'known' ? resource.value.targetBuildId : undefined);
}

/** Whether a build has taken traffic, and is not one that is fit to go back to. */
function wasLeft(state: WorkerState, buildId: string): boolean {
  const version = versionOf(state, buildId);
  return version?.firstActivatedAt !== undefined && !goodBuilds(state.history).includes(version);
}

/** The hold comes first and names its version, so no pass can interfere, and running the command again finishes the same rollback. */
function rollBack(state: WorkerState, { to, by, since }: EmergencyRollback): Item {
  const { authority, deployment } = state;
  if (state.worker.follower)
    return {
      reason: 'no-fallback',
      message: 'This worker has follower: true, so another installation routes its traffic. Run rollback there.',
    };
  if (to !== undefined && !versionOf(state, to))
    return {
      reason: 'no-fallback',
      message: `Temporal has no version ${to} of this worker. Check the build ID after --to.`,
    };
  const buildId = to ?? authority.emergency?.buildId ?? fallback(state);
  if (typeof buildId !== 'string') return buildId;

  if (authority.emergency?.buildId !== buildId) {
    const manager = holdIdentity({
      buildId,
      by,
      since,
      manager: authority.emergency?.manager ?? deployment.manager ?? '',
    });
    const action = { type: 'set-manager', ...routingWrite(state), manager } as const;
    return {
      reason: 'emergency-hold',
      message: `Starts an emergency rollback to ${buildId}. Git cannot change the routing until someone runs release.`,
      buildId,
      action,
    };
  }
  const held = { ...state, authority: { ...authority, identity: authority.heldBy ?? authority.identity } };
  if (deployment.ramp) return clearRamp(held, 'this is an emergency rollback');
  if (deployment.current === buildId) {
    return {
      reason: 'current',
      message: `${buildId} is Current, and stays so until someone runs ${commandFor(state, 'release')}.`,
      buildId,
      health: 'Suspended',
    };
  }
  const message = `Rolls back: ${buildId} becomes Current.${leftBehind(state, servingBuild(state))}`;
  const { blocker, excused } = readinessOf(state, buildId, { goingBack: true, fullSize: true });
  const action = { type: 'set-current', ...routingWrite(held), buildId, ignoreMissingQueues: excused } as const;
  return { ...(blocker ?? { reason: 'rollback', message, action }), buildId };
}

/** The newest earlier version that can serve or, failing that, whose pods we can start. In mid-ramp, Current itself comes first. */
function fallback(state: WorkerState): string | Item {
  const serving = servingBuild(state);
  const builds = [
    ...(state.deployment.ramp && serving !== undefined ? [serving] : []),
    ...earlierVersions(state).flatMap(({ buildId }) => (isSuspended(state, buildId) ? [] : buildId)),
  ];
  const found =
    builds.find((buildId) => !readinessOf(state, buildId, { goingBack: true, fullSize: false }).blocker) ??
    builds.find((buildId) =>
      copiesOf(state, buildId, 'pods').some(({ replicas, terminating }) => replicas === 0 && !terminating),
    );
  if (found !== undefined) return found;
  const message =
    builds.length > 0
      ? `No earlier version has workers that can serve (tried ${builds.join(', ')}). Run it again with --to ${builds[0]}, which waits for that build's workers and, with --cluster or --intent, starts its pods. Or revert in Git.`
      : 'There is no version to go back to: every earlier Current version was deleted, rejected or rolled back from, if there was one. Name a build with --to, or revert in Git.';
  return { reason: 'no-fallback', message };
}
