// Where `rollback` sends traffic when it is given no build: to the previous good Current, and never further back.
import { SECOND } from '../../../core/duration.js';
import { listed } from '../../../core/words.js';
import type { Version } from '../deployment/facts.js';
import { knownNotes, newestFirst, ofKind } from '../deployment/notes.js';
import { PARKED, servingBuild, versionOf, type WorkerState } from '../deployment/state.js';
import { copiesOf } from '../pods/plan.js';
import type { Item } from '../types.js';
import { isSuspended } from '../versions/suspension.js';
import { readinessOf } from './readiness.js';
import { earlierVersions, isRollback } from './rollback.js';

const MOST_CHOICES = 5;

/** What a person may choose to roll back to, as far as that takes no further read. */
export function waysBack(state: WorkerState): string[] | undefined {
  const builds = state.worker.follower ? [] : earlierVersions(state).map(({ buildId }) => buildId);
  const hasNoPods = (buildId: string) => state.copies.length > 0 && copiesOf(state, buildId, 'pods').length === 0;
  const isRejected = (buildId: string) => state.entry?.rejected?.some((one) => one.buildId === buildId);
  const choices = builds
    .filter((one) => !isSuspended(state, one) && !hasNoPods(one) && !isRejected(one))
    .slice(0, MOST_CHOICES);
  return choices.length > 0 ? choices : undefined;
}

/** The build to go back to, or why there is none and what a person can choose. */
export function fallbackOf(state: WorkerState): string | Item {
  const { ramp } = state.deployment;
  const serving = servingBuild(state);
  const rollback = state.worker.routing?.rollback;
  // A ramp that is itself the way back is finished. Any other is the thing to undo.
  if (ramp?.buildId !== undefined && rollback && isRollback(state, ramp.buildId, rollback))
    return ifItCanServe(state, ramp.buildId);
  if (ramp && serving !== undefined) return ifItCanServe(state, serving);
  if (isBackedOut(state))
    return refuse(
      state,
      `${state.target} has been backed out already, and ${serving} takes all new work. Go further back only if ${serving} is bad too.`,
    );
  const [previous] = earlierVersions(state);
  if (!previous) return refuse(state, 'Temporal shows no earlier Current version that is fit to go back to.');
  if (serving !== undefined && !handedOver(state, previous))
    return refuse(state, `The version that was Current before ${serving} has been deleted.`);
  const between = passedOver(state, previous);
  if (between !== undefined) {
    const why = `${serving} took over from ${between}, which is newer, so ${between} may have been rolled back from. If it was not, give --to ${between}.`;
    return refuse(state, why);
  }
  return ifItCanServe(state, previous.buildId);
}

/**
 * A build that took over straight from `previous`, and counts as abandoned only because Current is older than it. That
 * happens when Current had been set aside, and was tried again later.
 */
function passedOver(state: WorkerState, { lastCurrentAt: start = 0, deactivatedAt: end = 0 }: Version) {
  const since = versionOf(state, servingBuild(state))?.firstActivatedAt ?? Number.POSITIVE_INFINITY;
  return [...state.history.abandoned].find(
    ({ firstActivatedAt = 0, lastCurrentAt = 0 }) =>
      firstActivatedAt > since && lastCurrentAt > start && lastCurrentAt <= end,
  )?.buildId;
}

/** Git's build is newer than Current, and has lost its traffic to it. A person may get here seconds after an analysis. */
function isBackedOut(state: WorkerState): boolean {
  const { firstActivatedAt: since, lastCurrentAt = 0 } = versionOf(state, servingBuild(state)) ?? {};
  const { firstActivatedAt = 0, deactivatedAt = 0 } = versionOf(state, state.target) ?? {};
  return since !== undefined && firstActivatedAt > since && deactivatedAt >= lastCurrentAt - SECOND;
}

/** Whether Current or an abandoned build took over from a version. If neither did, a good one between them has gone. */
function handedOver(state: WorkerState, { lastCurrentAt: start = 0, deactivatedAt: end }: Version): boolean {
  if (end === undefined) return true;
  const successors = [versionOf(state, servingBuild(state)) ?? [], ...state.history.abandoned].flat();
  // One that was Current earlier, and only ramped later, spans that moment too.
  return successors.some(
    ({ firstActivatedAt = 0, lastCurrentAt = start, deactivatedAt = Number.POSITIVE_INFINITY }) =>
      firstActivatedAt <= end + SECOND && deactivatedAt > end && lastCurrentAt >= start,
  );
}

function ifItCanServe(state: WorkerState, buildId: string): string | Item {
  const { worker, context } = state;
  const cannot = (why: string, mend: string) =>
    refuse(state, `${buildId} is the build to go back to, but ${why}. ${mend}`, buildId);
  if (isSuspended(state, buildId) && buildId !== servingBuild(state))
    return cannot('it is listed under suspend', `To go to it all the same, give --to ${buildId}.`);
  if (failedItsBake(state, buildId))
    return cannot('it was rejected while it was Current', `To go to it all the same, give --to ${buildId}.`);
  if (copiesOf(state, buildId, 'pods').some(({ terminating }) => !terminating)) return buildId;
  if (!readinessOf(state, buildId, { goingBack: true, fullSize: false }).blocker) return buildId;
  if (worker.pods && !context.cluster)
    return cannot('its workers are not running', 'Give --cluster or --intent, and the command starts its pods.');
  if (worker.pods) return cannot('its Deployment is no longer in the cluster', 'A revert in Git brings it back.');
  if (worker.resource) return cannot('its workers are not running', 'Revert in Git, and the controller starts them.');
  return cannot('its workers are not running', `Start them, and give --to ${buildId}, which waits for them.`);
}

/** If the build before it could not serve, a newer one replaced it, and so it does not count as abandoned. */
function failedItsBake(state: WorkerState, buildId: string): boolean {
  const notes = buildId === servingBuild(state) ? [] : knownNotes(state, buildId);
  const isCutShort = ofKind(notes, 'probation').some(({ stage }) => stage !== 'over');
  return isCutShort && ofKind(notes, 'rejection').some((one) => one.buildId === buildId);
}

/** The choices are the earlier good builds or, where Temporal's times show none, any that is not known to be bad. */
function refuse(state: WorkerState, why: string, except?: string): Item {
  const { deployment, history, target } = state;
  const bad = [...history.abandoned].map(({ buildId }) => buildId);
  const excluded = new Set([except, target, deployment.current, deployment.ramp?.buildId, PARKED, ...bad]);
  const earlier = earlierVersions(state).map(({ buildId }) => buildId);
  const choices =
    earlier.length > 0
      ? earlier.filter((buildId) => buildId !== except)
      : newestFirst(deployment).filter((buildId) => !excluded.has(buildId));
  const others = earlier.length > 0 ? 'earlier Current versions' : 'other versions';
  const next =
    choices.length > 0
      ? `With --to you can choose among the ${others}, latest first: ${listed(choices, MOST_CHOICES)}.`
      : 'There is no other version to choose with --to.';
  return { reason: 'no-fallback', message: `${why} ${next}` };
}
