import { formatTime } from '../../../core/duration.js';
import { whyUnread } from '../../../core/facts.js';
import { hasPassed, serverNow } from '../deployment/clock.js';
import { PARKED, servingBuild, type WorkerState } from '../deployment/state.js';
import type { Item, OrphanRule } from '../types.js';

/** Why a deployment that matches `orphans` is left alone, if it is. `startsAnew`: any retirement that had begun is called off. */
export function whyNotOrphaned(state: WorkerState, rule: OrphanRule): { item: Item; startsAnew?: true } | undefined {
  const until = lastChange(state) + rule.after;
  if (!hasPassed(state, until)) {
    const message = `This Worker Deployment is not in Git and matches a rule under orphans. It is retired if its routing and versions do not change before ${formatTime(until)}.`;
    return { item: { reason: 'orphan-recent', message, until }, startsAnew: true };
  }
  const claim = claimOn(state);
  return claim === undefined
    ? undefined
    : {
        item: {
          reason: 'orphan-claimed',
          message: `This Worker Deployment is not in Git, but is kept, because ${claim}`,
        },
      };
}

/** Once its retirement has begun, a routing that is empty is our own doing, and does not start the wait again. */
function lastChange(state: WorkerState): number {
  const { createdAt, currentChangedAt, rampChangedAt, ramp, versions } = state.deployment;
  const begun = state.entry?.orphanSince !== undefined;
  const times = [
    createdAt,
    begun && servingBuild(state) === undefined ? undefined : currentChangedAt,
    begun && !ramp ? undefined : rampChangedAt,
    ...versions.filter(({ buildId }) => buildId !== PARKED).map(({ createdAt }) => createdAt),
  ].filter((time) => time !== undefined);
  if (times.length > 0) return Math.max(...times);
  return state.found === 'deployment' ? serverNow(state.context, state.ref) : 0;
}

function claimOn({ context, ref }: WorkerState): string | undefined {
  if (!context.cluster) return 'a resource in the cluster may still use it. To check that, give --cluster.';
  // The controller names a deployment after its resource's Kubernetes namespace.
  const prefix = /^([a-z0-9](?:[-a-z0-9]{0,61}[a-z0-9])?)\//.exec(ref.deployment)?.[1];
  const places = [...new Set([context.intent.namespace, prefix ?? context.intent.namespace])];
  const facts = places.map((place) => [place, context.look({ type: 'claims', kubernetesNamespace: place })] as const);
  for (const [place, fact] of facts) {
    if (fact.state === 'failed' || fact.state === 'unread') {
      const error = whyUnread(fact);
      return `the Deployments and controller resources in Kubernetes namespace ${place} could not be listed (${error}).`;
    }
    const claim =
      fact.state === 'known' ? fact.value.find(({ deploymentName }) => deploymentName === ref.deployment) : undefined;
    if (claim) return `${claim.kind} ${place}/${claim.name} still uses it.`;
  }
  return undefined;
}
