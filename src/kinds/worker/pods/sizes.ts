// How many pods each version has, once it is neither about to take traffic nor about to stop.
import { catchMissingFact, doubtAbout, unreadable } from '../../../core/require-fact.js';
import { count } from '../../../core/words.js';
import { noNewWork } from '../deployment/proofs.js';
import { queuesOfListed } from '../deployment/queues.js';
import { type Decision, servingBuild, type WorkerState } from '../deployment/state.js';
import { restoredOf } from '../restored/plan.js';
import type { Item, Unproven } from '../types.js';
import { isServing, isSuspended } from '../versions/suspension.js';
import { whyWanted } from '../versions/version-policy.js';
import type { Grown } from './entry.js';
import { copiesOf, podsOf, remove, replicasInGit, scale, scalersOf } from './plan.js';
import { planSleep } from './sleep.js';

/** `versions` are the decisions about the versions themselves, which come first. */
export function planSizes(state: WorkerState, versions: readonly Item[], isRejected = false): Decision {
  if (!state.context.cluster) return { items: [] };
  const current = growCurrent(state);
  const items = versions.flatMap((decided): Item[] => {
    const { buildId, status, action } = decided;
    if (buildId === undefined || status === undefined || copiesOf(state, buildId).length === 0) return [];
    if (isSuspended(state, buildId) && !isServing(state, buildId)) return [];
    const isStopping = action !== undefined && decided.reason !== 'restore-replica';
    return catchMissingFact(
      () => (isStopping ? [] : (sizeDraining(state, buildId, decided) ?? planSleep(state, buildId, isRejected))),
      (message): Item[] => (decided.reason === 'unreadable' ? [] : [unreadable(message)]),
    ).map((item) => ({ ...item, buildId }));
  });
  return { items: [...current.items, ...items], memory: current.memory };
}

/**
 * Git's `replicas` go to Git's build, which does not serve while it is rejected or on its way. So Current grows with them.
 * It shrinks with them only as far as we grew it, and only if nobody else has scaled it since.
 */
function growCurrent(state: WorkerState): Decision {
  const buildId = servingBuild(state);
  const sets = buildId === undefined || buildId === state.target ? [] : podsOf(state, buildId);
  const grown: Grown[] = [];
  const items = sets.flatMap((pods): Item[] => {
    const inGit = replicasInGit(state, pods);
    const earlier = state.entry?.grown?.find(({ name, sizes }) => name === pods.name && sizes.includes(pods.replicas));
    if (!inGit || pods.terminating || pods.replicas === 0 || scalersOf(state, pods).length > 0) return [];
    const from = earlier?.from ?? pods.replicas;
    const size = Math.max(from, inGit);
    if (Math.max(size, pods.replicas) > from)
      grown.push({ name: pods.name, from, sizes: [...new Set([pods.replicas, size])] });
    const why = `it is Current, and Git asks for ${count(inGit, 'pod')} of ${pods.source}`;
    return size === pods.replicas ? [] : [{ ...scale(pods, size, 'scale-current', why), buildId }];
  });
  return { items, memory: state.found === 'deployment' ? { grown } : undefined };
}

/** The next step to `sunset.drainingReplicas`. Undefined if that is not for this version. */
function sizeDraining(state: WorkerState, buildId: string, { status, reason, pinnedWorkflows }: Item) {
  const restored = restoredOf(state, buildId);
  const isSizedInGit = restored && (restored.autoscaled || Object.keys(restored.sizes).length > 0);
  const size = isSizedInGit ? undefined : state.worker.sunset.drainingReplicas;
  const isOld = (status === 'Draining' || status === 'Drained') && !isServing(state, buildId);
  if (size === undefined || !isOld || whyWanted(state, buildId) || reason === 'activities-running') return undefined;
  const why = `it gets no new work, and sunset.drainingReplicas is ${size}`;
  const mayGrow = status === 'Draining' || Boolean(pinnedWorkflows);
  const pods = podsOf(state, buildId).find(
    ({ replicas, terminating }) => !terminating && replicas > 0 && (replicas > size || (mayGrow && replicas < size)),
  );
  const [scaler] = copiesOf(state, buildId, 'scaler');
  // No commit can put an old version's autoscaler back, so a sync that failed half-way deletes none.
  if (scaler && !state.context.removals) return undefined;
  const step: Unproven | undefined = scaler
    ? remove(scaler, 'remove-scaler', why)
    : pods && scale(pods, size, 'scale-draining', why);
  if (!step) return [];
  const proof = noNewWork(state, buildId, queuesOfListed(state, buildId));
  return doubtAbout(state.context, proof) ? undefined : [{ ...step, proof } satisfies Item];
}
