import { matchesGlob } from '../../../core/glob.js';
import { describeHold } from '../rollout/words.js';
import type { Item, Worker } from '../types.js';
import { type Authority, commandFor, type EmergencyHold, routingWrite, type WorkerState } from './state.js';
import { routes } from './subjects.js';

export const EMERGENCY = 'temporal-gitops-emergency?';

export function holdIdentity({ buildId, manager, by, since }: EmergencyHold): string {
  return EMERGENCY + new URLSearchParams({ buildId, manager, ...(by && { by }), ...(since && { since }) });
}

export function authorityOf(worker: Worker, identity: string, manager: string | undefined): Authority {
  if (manager === identity) return { identity };
  if (!manager) return { identity, claim: routes(worker) && !worker.resource ? identity : undefined };
  if (manager.startsWith(EMERGENCY)) {
    const fields = new URLSearchParams(manager.slice(EMERGENCY.length));
    const { buildId = '', manager: before = '', by, since } = Object.fromEntries(fields);
    const emergency = { buildId, manager: before, by, since };
    return { identity, heldBy: manager, emergency };
  }
  if (worker.actAs.some((glob) => matchesGlob(glob, manager))) return { identity: manager };
  // Our identity would lock a controller out, so its old manager is only unset.
  if (worker.takeOverFrom.some((glob) => matchesGlob(glob, manager)))
    return { identity, claim: worker.resource ? '' : identity };
  return { identity, heldBy: manager };
}

/** The manager identity or, during an emergency rollback, the one that `release` restores. */
export function usualManager({ authority, deployment }: WorkerState): string | undefined {
  return authority.emergency?.manager ?? deployment.manager;
}

export function planManager(state: WorkerState): Item[] {
  const { claim, emergency } = state.authority;
  if (state.worker.follower || state.found !== 'deployment') return [];
  if (emergency) return [{ reason: 'cleanup-held', message: explainHold(state), health: 'Suspended' }];
  if (claim === undefined) return [];
  const before = state.deployment.manager ? `, in place of ${state.deployment.manager}` : '';
  const message = claim
    ? `Sets the manager identity to ${claim}${before}, so that no other client changes the routing.`
    : `Unsets the manager identity ${state.deployment.manager}, because takeOverFrom lists it.`;
  return [
    { reason: 'claim-manager', message, action: { type: 'set-manager', ...routingWrite(state), manager: claim } },
  ];
}

export function explainHold(state: WorkerState): string {
  const { authority, origin } = state;
  if (authority.barred) return authority.barred;
  const when = origin === 'git' ? 'Once the fix is in Git and synced' : 'From a commit that still has this worker';
  return authority.emergency
    ? `${describeHold(authority.emergency)} ${when}, run ${commandFor(state, 'release')}.`
    : `Temporal accepts changes only from the manager identity ${authority.heldBy}. List it in takeOverFrom to replace it, or in actAs to act under its name.`;
}
