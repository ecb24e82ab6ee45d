import { HOUR } from '../../model/duration.js';
import type { Version } from '../../model/facts.js';
import type { Rollback } from '../../model/intent.js';
import { count } from '../../model/words.js';
import { goodBuilds } from '../history.js';
import { hasPassed } from '../server-time.js';
import { servingBuild, type View, versionOf } from '../view.js';

/** With `maxVersionAge` unset, how long a version before the previous Current still counts. */
const DEFAULT_AGE = HOUR;

/**
 * The versions that were Current before the present one first took traffic, latest first, without those that were
 * abandoned. With no Current, the last one.
 */
export function earlierVersions(view: View): Version[] {
  const serving = servingBuild(view);
  // Current was unset by a retirement that is now reverted, or by a pass that died in the middle of `reclaim-queues`.
  if (serving === undefined) return view.history.formerCurrents.slice(0, 1);
  const since = versionOf(view, serving)?.firstActivatedAt;
  if (since === undefined) return [];
  return goodBuilds(view.history).filter(
    ({ firstActivatedAt }) => firstActivatedAt !== undefined && firstActivatedAt < since,
  );
}

export function isRollback(view: View, target: string, { maxVersionAge }: Rollback): boolean {
  if (maxVersionAge === 0) return false;
  // The server forgets when a version stopped serving as soon as it ramps again.
  if (view.entry?.rollback === target && view.deployment.ramp?.buildId === target) return true;
  const version = earlierVersions(view).find(({ buildId }) => buildId === target);
  if (!version) return false;
  if (view.entry?.rollback === target) return true;
  const [previous] = servingBuild(view) === undefined ? [version] : goodBuilds(view.history);
  if (maxVersionAge === undefined && previous === version) return true;
  return (
    version.deactivatedAt !== undefined && !hasPassed(view, version.deactivatedAt + (maxVersionAge ?? DEFAULT_AGE) + 1)
  );
}

/** A sentence on what stays behind. A count that fails never holds a rollback up. */
export function leftBehind(view: View, buildId: string | undefined): string {
  if (buildId === undefined) return '';
  const pinned = view.context.look({ type: 'pinned', ...view.ref, buildId });
  if (pinned.state !== 'known') return ` The runs pinned to ${buildId} could not be counted; they stay there.`;
  return ` ${count(pinned.value, 'run')} ${pinned.value === 1 ? 'stays' : 'stay'} pinned to ${buildId}.`;
}
