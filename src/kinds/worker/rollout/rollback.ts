import { HOUR } from '../../../core/duration.js';
import { count, listed } from '../../../core/words.js';
import { hasPassed } from '../deployment/clock.js';
import type { Version } from '../deployment/facts.js';
import { goodBuilds } from '../deployment/history.js';
import { servingBuild, versionOf, type WorkerState } from '../deployment/state.js';
import { moveHint } from '../moves/plan/needed-versions.js';
import { pinnedWork } from '../versions/probe-runs.js';
import type { Rollback } from './policy.js';

/** With `maxVersionAge` unset, how long a version before the previous Current still counts. */
const DEFAULT_AGE = HOUR;

/**
 * The versions that were Current before the present one first took traffic, latest first, without those that were
 * abandoned. With no Current, the last one.
 */
export function earlierVersions(state: WorkerState): Version[] {
  const serving = servingBuild(state);
  // Current was unset by a retirement that is now reverted, or by a pass that died in the middle of `reclaim-queues`.
  if (serving === undefined) return state.history.formerCurrents.slice(0, 1);
  const since = versionOf(state, serving)?.firstActivatedAt;
  if (since === undefined) return [];
  return goodBuilds(state.history).filter(
    ({ firstActivatedAt }) => firstActivatedAt !== undefined && firstActivatedAt < since,
  );
}

export function isRollback(state: WorkerState, target: string, { maxVersionAge }: Rollback): boolean {
  if (maxVersionAge === 0) return false;
  // The server forgets when a version stopped serving as soon as it ramps again.
  if (state.entry?.rollback === target && state.deployment.ramp?.buildId === target) return true;
  const version = earlierVersions(state).find(({ buildId }) => buildId === target);
  if (!version) return false;
  if (state.entry?.rollback === target) return true;
  const [previous] = servingBuild(state) === undefined ? [version] : goodBuilds(state.history);
  if (maxVersionAge === undefined && previous === version) return true;
  return (
    version.deactivatedAt !== undefined && !hasPassed(state, version.deactivatedAt + (maxVersionAge ?? DEFAULT_AGE) + 1)
  );
}

/** A sentence on what stays behind. A count that fails never holds a rollback up. */
export function leftBehind(state: WorkerState, buildId: string | undefined): string {
  if (buildId === undefined) return '';
  const pinned = pinnedWork(state, buildId);
  if (pinned.state !== 'known')
    return ` Any workflows that are pinned to ${buildId} stay there. They could not be counted.`;
  return ` ${count(pinned.value, 'workflow')} ${pinned.value === 1 ? 'stays' : 'stay'} pinned to ${buildId}.${pinned.value > 0 ? moveHint(state, buildId) : ''}`;
}

/** A sentence on the Schedules that feed a build which has come back without a commit. Only Git has their earlier input. */
export function stillStarted({ context, ref, target }: WorkerState, buildId: string): string {
  const starters = context.residents().filter(({ namespace, startsOn }) => startsOn && namespace === ref.namespace);
  if (starters.length === 0 || buildId === target) return '';
  const queues = context.look({ type: 'version', ...ref, buildId });
  const labels = starters
    .filter(({ startsOn }) => queues.state !== 'known' || queues.value.some(({ queue }) => queue === startsOn))
    .map(({ label }) => label);
  if (labels.length === 0) return '';
  return ` The workflow type and input of ${listed(labels)} do not go back. If ${buildId} cannot run them, pause ${labels.length === 1 ? 'it' : 'those'} in Temporal until Git is reverted.`;
}
