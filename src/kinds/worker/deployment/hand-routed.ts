// A mistyped `deploymentName` may name a Worker Deployment that other people route by hand.

import { catchMissingFact } from '../../../core/require-fact.js';
import type { WorkerEntry } from '../entry.js';
import { copiesOf } from '../pods/plan.js';
import { readinessOf } from '../rollout/readiness.js';
import type { Item } from '../types.js';
import { usualManager } from './manager.js';
import { servingBuild, versionOf, type WorkerState } from './state.js';
import { routes } from './subjects.js';

function hasOthersVersions(state: WorkerState): boolean {
  return state.deployment.versions.some(
    ({ buildId }) => buildId !== state.target && copiesOf(state, buildId).length === 0,
  );
}

/** What Git's build lacks before we may change a Worker Deployment that has no manager, and that we have never routed. */
export function awaitAdoption(state: WorkerState): Item | undefined {
  const { worker, entry, deployment, origin } = state;
  const { buildId } = worker;
  if (origin !== 'git' || buildId === undefined || deployment.manager || (entry && !entry.unrouted)) return undefined;
  const version = versionOf(state, buildId);
  const isSettled = deployment.current === buildId && !deployment.ramp;
  if (isSettled || (version && !routes(worker)) || !hasOthersVersions(state)) return undefined;
  // That it polls is not enough: a managed worker's pods poll under whatever name Git gives.
  return catchMissingFact(
    () => readinessOf(state, buildId, { goingBack: version?.lastCurrentAt !== undefined, fullSize: false }).blocker,
    (message): Item => ({ reason: 'rollout-unreadable', message }),
  );
}

/** The entry's `unrouted`, after a plan with these items. */
export function unroutedAfter(state: WorkerState, items: readonly Item[]): WorkerEntry['unrouted'] {
  const { context, worker, entry, deployment, target, tenancy } = state;
  // A ledger that was lost may have routed it.
  const wasClaimed = entry?.createdAt === undefined && usualManager(state) === context.intent.identity;
  const wasRouted = wasClaimed || (entry !== undefined && !entry.unrouted);
  const serves = target !== undefined && [deployment.current, deployment.ramp?.buildId].includes(target);
  const isAboutTo = items.some(({ action }) => action?.type === 'set-ramp' || action?.type === 'set-current');
  if (wasRouted || worker.resource || isAboutTo || (serves && tenancy.is !== 'guest')) return undefined;
  return target === undefined && entry?.unrouted !== 'build' ? 'no-build' : 'build';
}

/** Whether a worker that left Git was never ours to retire. */
export function isOthersToKeep(state: WorkerState): boolean {
  const { context, worker, entry, deployment, origin } = state;
  if (origin !== 'removed' || worker.follower || !entry?.unrouted) return false;
  // The entry may be from before our build came to serve.
  const serving = deployment.current ?? deployment.ramp?.buildId;
  if (serving !== undefined && (serving === worker.buildId || copiesOf(state, serving).length > 0)) return false;
  // Git can ask for nothing but the cleanup of a worker with no build. Only a corrected name shows that it did not mean to.
  const isCorrected = context.intent.workers.some(
    ({ key, deploymentName, temporalNamespace }) =>
      key === worker.key &&
      (deploymentName !== worker.deploymentName || temporalNamespace !== worker.temporalNamespace),
  );
  if (entry.unrouted === 'no-build' && !isCorrected) return false;
  return (
    servingBuild(state) !== undefined ||
    deployment.ramp !== undefined ||
    (entry.newcomer === true && hasOthersVersions(state))
  );
}
