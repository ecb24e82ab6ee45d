import { buildsNamed, namesSeveral } from '../deployment/build-names.js';
import { goodBuilds } from '../deployment/history.js';
import { holdIdentity, usualManager } from '../deployment/manager.js';
import { newestFirst } from '../deployment/notes.js';
import { commandFor, routingWrite, servingBuild, versionOf, type WorkerState } from '../deployment/state.js';
import { routes } from '../deployment/subjects.js';
import { keepAwake } from '../pods/sleep.js';
import type { EmergencyRelease, EmergencyRollback, Item, Worker } from '../types.js';
import { clearRamp } from './clear-ramp.js';
import { fallbackOf } from './fallback.js';
import { readinessOf } from './readiness.js';
import { leftBehind, stillStarted } from './rollback.js';

/** The next step, since each depends on the one before. A dry run makes none of them, so it shows them all. */
export function planEmergency(state: WorkerState, emergency: EmergencyRollback | EmergencyRelease): Item[] {
  if (emergency.type === 'release') return [release(state, emergency)];
  const steps = rollBack(state, emergency);
  if (emergency.dryRun || state.context.intent.dryRun) return [...steps];
  const [next] = steps;
  return next ? [next] : [];
}

function release(state: WorkerState, { force, applied, live }: EmergencyRelease): Item {
  const { emergency: hold, heldBy = '' } = state.authority;
  if (!hold) {
    const { current, ramp } = state.deployment;
    const isUnknown = state.target === undefined && state.worker.routing !== undefined;
    const health = current === state.target && !ramp && !isUnknown ? undefined : 'Progressing';
    // This is also how a release that has just succeeded ends.
    return { reason: 'not-held', message: 'Routing follows Git, and no emergency rollback holds it.', health };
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
function* rollBack(state: WorkerState, { to, by, since }: EmergencyRollback): Generator<Item> {
  const { authority, deployment } = state;
  const buildId = destinationOf(state, to);
  if (typeof buildId !== 'string') return yield buildId;

  if (authority.emergency?.buildId !== buildId) {
    const manager = holdIdentity({ buildId, by, since, manager: usualManager(state) ?? '' });
    const action = { type: 'set-manager', ...routingWrite(state), manager } as const;
    const message = `Starts an emergency rollback to ${buildId}. Git cannot change the routing until someone runs release.`;
    yield { reason: 'emergency-hold', message, buildId, action };
  }
  const held = { ...state, authority: { ...authority, identity: authority.heldBy ?? authority.identity } };
  // Making the ramp's own build Current ends the ramp.
  if (deployment.ramp && deployment.ramp.buildId !== buildId) yield clearRamp(held, 'this is an emergency rollback');
  if (deployment.current === buildId) {
    const message = `${buildId} is Current, and stays so until someone runs ${commandFor(state, 'release')}.${stillStarted(state, buildId)}`;
    return yield { reason: 'current', message, buildId, health: 'Suspended' };
  }
  const behind = leftBehind(state, servingBuild(state));
  const { blocker, excused } = readinessOf(state, buildId, { goingBack: true, fullSize: true });
  // KEDA would stop the pods that it waits for. The rollback goes on if this write is refused.
  const waking = blocker && !blocker.action ? keepAwake(state, buildId, 'this is an emergency rollback') : [];
  yield* waking.filter(({ action }) => action && !state.context.hasFailed(action));
  if (blocker) yield { ...blocker, buildId };
  const message = `Rolls back: ${buildId} becomes Current${blocker ? ', once its workers are ready' : ''}.${behind}${stillStarted(state, buildId)}`;
  const action = { type: 'set-current', ...routingWrite(held), buildId, ignoreMissingQueues: excused } as const;
  yield { reason: 'rollback', message, buildId, action };
}

function destinationOf(state: WorkerState, to: string | undefined): string | Item {
  const refusal = (message: string): Item => ({ reason: 'no-fallback', message });
  if (state.worker.follower)
    return refusal('This worker has follower: true, so another installation routes its traffic. Run rollback there.');
  if (to === undefined) return state.authority.emergency?.buildId ?? fallbackOf(state);
  const named = buildsNamed(state.worker, to, newestFirst(state.deployment));
  if (named.length > 1) return refusal(`${namesSeveral(to, named)}. Give one of those build IDs after --to.`);
  return named[0] ?? refusal(`Temporal has no version ${to} of this worker. Check the build ID after --to.`);
}
