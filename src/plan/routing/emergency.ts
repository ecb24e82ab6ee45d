import type { Item } from '../../model/item.js';
import { holdIdentity } from '../manager.js';
import { routingWrite, servingBuild, type View, versionOf } from '../view.js';
import { clearRamp } from './index.js';
import { readinessOf } from './readiness.js';
import { earlierVersions, leftBehind } from './rollback.js';

/** What a person asked for in place of Git's routing. `to` names the version to roll back to. */
export type Emergency = { readonly type: 'rollback'; readonly to?: string | undefined } | { readonly type: 'release' };

export function planEmergency(view: View, emergency: Emergency): Item {
  return emergency.type === 'release' ? release(view) : rollBack(view, emergency.to);
}

function release(view: View): Item {
  const hold = view.authority.emergency;
  if (!hold) return { reason: 'not-held', message: 'No emergency rollback holds it: routing follows Git.' };
  const message = 'Releases the hold. The next pass routes as Git says.';
  return {
    reason: 'emergency-hold',
    message,
    action: { type: 'set-manager', ...routingWrite(view), manager: hold.manager },
  };
}

/** The hold comes first and names its version, so no pass can interfere, and running the command again finishes the same rollback. */
function rollBack(view: View, to: string | undefined): Item {
  const { authority, deployment } = view;
  if (view.worker.follower)
    return { reason: 'no-fallback', message: 'It is a follower. Roll back with the package that owns its routing.' };
  if (to !== undefined && !versionOf(view, to))
    return { reason: 'no-fallback', message: `Temporal has no version ${to} of it.` };
  const buildId = to ?? authority.emergency?.buildId ?? fallback(view);
  if (typeof buildId !== 'string') return buildId;

  if (authority.emergency?.buildId !== buildId) {
    const manager = holdIdentity({ buildId, manager: authority.emergency?.manager ?? deployment.manager ?? '' });
    const action = { type: 'set-manager', ...routingWrite(view), manager } as const;
    return { reason: 'emergency-hold', message: `Holds the deployment at ${buildId}.`, buildId, action };
  }
  const held = { ...view, authority: { ...authority, identity: authority.heldBy ?? authority.identity } };
  if (deployment.ramp) return clearRamp(held, 'this is an emergency rollback');
  if (deployment.current === buildId) {
    return { reason: 'current', message: `${buildId} is Current, and held there until "release".`, buildId };
  }
  const message = `Rolls back: ${buildId} becomes Current.${leftBehind(view, servingBuild(view))}`;
  const { blocker, excused } = readinessOf(view, buildId, { goingBack: true, fullSize: true });
  const action = { type: 'set-current', ...routingWrite(held), buildId, ignoreMissingQueues: excused } as const;
  return { ...(blocker ?? { reason: 'rollback', message, action }), buildId };
}

/** The newest earlier version that can serve. In mid-ramp, Current itself comes first. */
function fallback(view: View): string | Item {
  const serving = servingBuild(view);
  const builds = [
    ...(view.deployment.ramp && serving !== undefined ? [serving] : []),
    ...earlierVersions(view).map(({ buildId }) => buildId),
  ];
  const found = builds.find((buildId) => !readinessOf(view, buildId, { goingBack: true, fullSize: false }).blocker);
  if (found !== undefined) return found;
  const message =
    builds.length > 0
      ? `No earlier version has workers that can serve (tried ${builds.join(', ')}). Name one with --to to wait for its workers, or revert in Git.`
      : 'Temporal has no version of it that was Current before this one. Revert in Git.';
  return { reason: 'no-fallback', message };
}
