import type { ObjectId } from '../../../core/action.js';
import { groupBy } from '../../../core/groups.js';
import { requireFact } from '../../../core/require-fact.js';
import { count } from '../../../core/words.js';
import { servingBuild, type WorkerState } from '../deployment/state.js';
import { type Item, type PodSet, showsIdle, type Unproven } from '../types.js';
import { copiesRead } from './copies.js';
import { atLeastOne, type OwnedObject } from './facts.js';

export function copiesOf(state: WorkerState, buildId: string | undefined, role?: OwnedObject['role']): OwnedObject[] {
  return state.copies.filter((copy) => copy.buildId === buildId && (role === undefined || copy.role === role));
}

/** The Deployments that a build is run on. One made for an earlier address is left out if the present address has one too. */
export function podsOf(state: WorkerState, buildId: string): OwnedObject[] {
  const all = copiesOf(state, buildId, 'pods');
  const present = new Set(all.filter(({ server }) => server === state.server).map(({ source }) => source));
  return all.filter(({ server, source }) => server === state.server || !present.has(source));
}

/** For the report. */
export function podCounts({ copies }: WorkerState) {
  if (copies.length === 0) return undefined;
  const running = copies.filter(({ replicas }) => replicas > 0);
  return [...groupBy(running, ({ buildId }) => buildId)].map(([buildId, sets]) => ({
    buildId,
    wanted: sets.reduce((sum, { replicas }) => sum + replicas, 0),
    ready: sets.reduce((sum, { readyReplicas }) => sum + readyReplicas, 0),
  }));
}

/** The autoscalers of one of a version's Deployments. One from before they named their Deployment may be any's. */
export function scalersOf(state: WorkerState, pods: OwnedObject): OwnedObject[] {
  return copiesOf(state, pods.buildId, 'scaler').filter(({ scales = pods.source }) => scales === pods.source);
}

/** The ScaledObjects that may take a version's Deployments to zero. */
export function sleepersOf(state: WorkerState, buildId: string): OwnedObject[] {
  return copiesOf(state, buildId, 'scaler').filter(({ sleep, terminating }) => sleep && !terminating);
}

export function replicasInGit({ worker }: WorkerState, pods: OwnedObject): number | undefined {
  return worker.pods?.deployments.find(({ source }) => source === pods.source)?.replicas;
}

export function idOf({ apiVersion, kind, name, uid, formerSync }: OwnedObject): ObjectId {
  return { apiVersion, kind, name, uid, ...(formerSync && { formerSync }) };
}

function describeScaling({ buildId, replicas: before }: OwnedObject, replicas: number): string {
  if (before > 0)
    return `Scales ${buildId} ${replicas > before ? 'up' : 'down'} from ${before} to ${count(replicas, 'pod')}`;
  return `Starts ${replicas === 1 ? 'one pod' : `${replicas} pods`} of ${buildId}`;
}

/** Here and below, `why` is a clause that follows "because". */
export function scale(pods: OwnedObject, replicas: number, reason: Item['reason'], why: string): Item {
  const message = `${describeScaling(pods, replicas)} (Deployment ${pods.name}), because ${why}.`;
  return { reason, message, action: { type: 'scale', object: idOf(pods), replicas: atLeastOne(replicas) } };
}

export function remove(copy: OwnedObject, reason: Item['reason'], why: string): Unproven {
  if (copy.terminating)
    return { reason: 'terminating', message: `Kubernetes is still deleting ${copy.kind} ${copy.name}.` };
  return {
    reason,
    message: `Deletes ${copy.kind} ${copy.name}, because ${why}.`,
    action: { type: 'delete-object', destructive: true, object: idOf(copy) },
  };
}

/** Brings back a needed version's Deployment that is at zero, unless Git wants it there or KEDA holds it there. */
export function restorePods(state: WorkerState, buildId: string, why: string): Item | undefined {
  for (const pods of podsOf(state, buildId)) {
    const inGit = replicasInGit(state, pods);
    if (pods.replicas > 0 || pods.terminating || inGit === 0) continue;
    if (scalersOf(state, pods).some(({ sleep, terminating }) => sleep === 'allowed' && !terminating)) continue;
    const item = scale(pods, buildId === state.target ? (inGit ?? 1) : 1, 'restore-replica', why);
    return state.origin === 'git' ? item : { ...item, concern: 'cleanup' };
  }
  return undefined;
}

/** The next step towards zero pods. The autoscaler goes first, or it would bring them back. */
export function stopPods(state: WorkerState, buildId: string, why: string): Unproven | undefined {
  const [scaler] = copiesOf(state, buildId, 'scaler');
  if (scaler)
    return remove(scaler, 'remove-scaler', `it would restart the pods of ${buildId}. They stop next, because ${why}`);
  const running = copiesOf(state, buildId, 'pods').find(({ replicas, terminating }) => replicas > 0 && !terminating);
  if (!running) return undefined;
  const message = `Stops the pods of ${running.buildId} (Deployment ${running.name}), because ${why}.`;
  const action = { type: 'scale', destructive: true, object: idOf(running), replicas: 0 } as const;
  return { reason: 'scale-down', message, action };
}

/** The next object to delete of a version whose record is gone: its Deployments, then what they used. */
export function deleteCopies(state: WorkerState, buildId: string): Unproven | undefined {
  const copies = [...copiesOf(state, buildId, 'pods'), ...copiesOf(state, buildId, 'attachment')];
  const next = copies.find(({ terminating }) => !terminating) ?? copies[0];
  return next && remove(next, 'delete-copy', `Temporal has no version ${buildId}`);
}

/** Autoscalers and budgets are no part of a build ID, so one can leave Git while its build stays. No engine prunes a copy. */
export function staleAttachments(state: WorkerState): Item[] {
  const attached = state.worker.pods?.attached;
  if (!attached || !state.context.removals || state.copies.length === 0) return [];
  // Git alone decides this. The list only has to show which object is meant.
  const proof = [showsIdle<'copies'>(copiesRead(state.context, state), 'the package’s per-version objects')];
  return copiesOf(state, state.target)
    .filter(({ role, kind }) => role === 'scaler' || kind === 'PodDisruptionBudget')
    .filter(({ kind, source }) => !attached.includes(`${kind}/${source}`))
    .map((copy) => ({
      ...remove(copy, 'remove-attachment', `${copy.source}, from which it was made, left Git`),
      buildId: copy.buildId,
      proof,
    }));
}

/** How a build's pods stand before it takes traffic: one to scale up, and what is not Ready. */
export function podsBeforeTraffic(
  state: WorkerState,
  buildId: string,
  fullSize: boolean,
): { scaleUp?: Item; gaps: string[] } {
  const gaps: string[] = [];
  if (!state.context.cluster) return { gaps };
  const copies = podsOf(state, buildId).filter(({ terminating }) => !terminating);
  const inGit = state.worker.pods?.deployments ?? [];
  // Git describes the target's Deployments only. Any other build is what the cluster holds of it.
  const sets: readonly PodSet[] = buildId === state.target ? inGit : copies.map(({ source }) => ({ source }));
  for (const set of sets.filter(({ replicas }) => replicas !== 0)) {
    const pods = copies.find(({ source }) => source === set.source);
    const size = fullSize ? sizeFor(state, set, sets) : 1;
    if (!pods) gaps.push(`its version of Deployment ${set.source} is not in the cluster`);
    else if (pods.replicas < size && set.replicas === undefined) {
      return { gaps, scaleUp: scale(pods, size, 'scale-up', 'it is about to take traffic') };
    } else if (pods.readyReplicas < Math.max(1, Math.min(size, pods.replicas))) {
      gaps.push(describeUnready(state, pods, size));
    }
  }
  return { gaps };
}

/** As a clause. The cause only explains a wait, so a pass that may not list pods goes without it. */
export function describeUnready({ context }: WorkerState, pods: OwnedObject, size: number): string {
  const trouble = context.look({ type: 'pod-trouble', name: pods.name });
  const cause = trouble.state === 'known' ? `, because ${trouble.value}` : '';
  return `Deployment ${pods.name} has ${pods.readyReplicas} of ${size} pods Ready${cause}`;
}

/** Git's own number stands, and so does the autoscaler's maximum: the engine or the autoscaler would undo anything else. */
function sizeFor(state: WorkerState, { source, replicas, maxReplicas }: PodSet, sets: readonly PodSet[]): number {
  return (
    replicas ?? Math.max(1, Math.min(servingSize(state, source, sets) ?? 1, maxReplicas ?? Number.POSITIVE_INFINITY))
  );
}

/** How many pods do the work now: Current's or, before a first version, the unversioned Deployment's. */
function servingSize(state: WorkerState, source: string, sets: readonly PodSet[]): number | undefined {
  const serving = servingBuild(state);
  if (serving === undefined) return unversionedSize(state.context, source);
  const all = podsOf(state, serving);
  // A Deployment that Current lacks may be another name for any that this build lacks.
  const dropped = all.filter((pods) => !sets.some((set) => set.source === pods.source));
  return (
    all.find((pods) => pods.source === source)?.replicas ?? Math.max(0, ...dropped.map(({ replicas }) => replicas))
  );
}

export function unversionedSize(context: WorkerState['context'], source: string): number | undefined {
  return requireFact(context.look({ type: 'replicas', name: source }), `Deployment ${source}`);
}
