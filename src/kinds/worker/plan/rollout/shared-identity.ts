import { HOUR } from '../../../../core/duration.js';
import type { Item } from '../../../../core/item.js';
import type { Decision, WorkerState } from '../state.js';
import { routes } from '../subjects.js';

/** How long the warning outlasts the last such change, so that both installations show it while they undo each other's changes. */
const REMEMBERED = HOUR;

/** Notices routing that was changed under our identity while no change of ours was due. `planned` are the routing items. */
export function watchIdentity(
  { context, worker, deployment, entry, found, authority }: WorkerState,
  planned: readonly Item[],
): Decision {
  if (!routes(worker) || found !== 'deployment') return { items: [] };
  const { now, intent } = context;
  const routing = { current: deployment.current, ramping: deployment.ramp?.buildId };
  const before = entry?.routing ?? routing;
  const changed = before.current !== routing.current || before.ramping !== routing.ramping;
  // An emergency's hold is written under our identity too, and hides who changed the routing before it.
  const isUnderOurName = deployment.changedBy === intent.identity && !authority.emergency;
  const seenAt = changed && isUnderOurName ? now : entry?.identitySharedAt;
  const identitySharedAt = seenAt !== undefined && now < seenAt + REMEMBERED ? seenAt : undefined;
  const isDue = planned.some(({ action }) => action && 'conflictToken' in action);
  const message = `Another installation, or a person, changes this worker’s routing under this package’s identity, ${intent.identity}. If a second cluster runs this package, set follower: true for the worker there.`;
  return {
    items: identitySharedAt === undefined ? [] : [{ reason: 'identity-shared', message }],
    memory: { routing: isDue ? undefined : routing, identitySharedAt },
  };
}
