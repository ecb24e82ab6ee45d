import type { ObjectId } from '../model/action.js';
import type { OwnedObject } from '../model/facts.js';
import type { PodSet } from '../model/intent.js';
import type { Item } from '../model/item.js';
import { showsIdle } from '../model/proof.js';
import { need } from './needs.js';
import { servingBuild, type View } from './view.js';

export function copiesOf(view: View, buildId: string | undefined, role?: OwnedObject['role']): OwnedObject[] {
  return view.copies.filter((copy) => copy.buildId === buildId && (role === undefined || copy.role === role));
}

/** The Deployments that a build is run on. One made for an earlier address gives way to its twin for the present one. */
function podsOf(view: View, buildId: string): OwnedObject[] {
  const all = copiesOf(view, buildId, 'pods');
  const present = new Set(all.filter(({ server }) => server === view.server).map(({ source }) => source));
  return all.filter(({ server, source }) => server === view.server || !present.has(source));
}

function idOf({ apiVersion, kind, name, uid, formerSync }: OwnedObject): ObjectId {
  return { apiVersion, kind, name, uid, ...(formerSync && { formerSync }) };
}

function scale(pods: OwnedObject, replicas: number, reason: Item['reason'], why: string): Item {
  const message = `Scales Deployment ${pods.name} from ${pods.replicas} to ${replicas}: ${why}`;
  return { reason, message, action: { type: 'scale', object: idOf(pods), replicas } };
}

function remove(copy: OwnedObject, reason: Item['reason'], why: string): Item {
  if (copy.terminating) return { reason: 'terminating', message: `${copy.kind} ${copy.name} is being deleted.` };
  return {
    reason,
    message: `Deletes ${copy.kind} ${copy.name}: ${why}`,
    action: { type: 'delete-object', object: idOf(copy) },
  };
}

/** Brings back a needed version's Deployment that is at zero, unless Git wants it there. */
export function restorePods(view: View, buildId: string, why: string): Item | undefined {
  for (const pods of podsOf(view, buildId)) {
    const inGit = view.worker.pods?.deployments.find(({ source }) => source === pods.source)?.replicas;
    if (pods.replicas > 0 || pods.terminating || inGit === 0) continue;
    return scale(pods, buildId === view.target ? (inGit ?? 1) : 1, 'restore-replica', why);
  }
  return undefined;
}

/** The next step towards zero pods. The autoscaler goes first, or it would bring them back. */
export function stopPods(view: View, buildId: string, why: string): Item | undefined {
  const [scaler] = copiesOf(view, buildId, 'scaler');
  if (scaler) return remove(scaler, 'remove-scaler', why);
  const running = copiesOf(view, buildId, 'pods').find(({ replicas, terminating }) => replicas > 0 && !terminating);
  return running && scale(running, 0, 'scale-down', why);
}

/** The next object to delete of a version whose record is gone: its Deployments, then what they used. */
export function deleteCopies(view: View, buildId: string): Item | undefined {
  const copies = [...copiesOf(view, buildId, 'pods'), ...copiesOf(view, buildId, 'attachment')];
  const next = copies.find(({ terminating }) => !terminating) ?? copies[0];
  return next && remove(next, 'delete-copy', 'Temporal has no record of its version.');
}

/** Autoscalers and budgets are no part of a build ID, so one can leave Git while its build stays. No engine prunes a copy. */
export function staleAttachments(view: View): Item[] {
  const attached = view.worker.pods?.attached;
  if (!attached || !view.context.removals) return [];
  // Git alone decides this. The list only has to show which object is meant.
  const proof = [showsIdle({ type: 'copies' }, 'the package’s copies')];
  return copiesOf(view, view.target)
    .filter(({ role, kind }) => role === 'scaler' || kind === 'PodDisruptionBudget')
    .filter(({ kind, source }) => !attached.includes(`${kind}/${source}`))
    .map((copy) => ({
      ...remove(copy, 'remove-attachment', `${copy.source} left Git.`),
      buildId: copy.buildId,
      proof,
    }));
}

/** How a build's pods stand before it takes traffic: one to scale up, and what is not Ready. */
export function podsBeforeTraffic(view: View, buildId: string, fullSize: boolean): { scaleUp?: Item; gaps: string[] } {
  const gaps: string[] = [];
  if (!view.context.cluster) return { gaps };
  const copies = podsOf(view, buildId).filter(({ terminating }) => !terminating);
  const inGit = view.worker.pods?.deployments ?? [];
  // Git describes the target's Deployments only. Any other build is what the cluster holds of it.
  const sets: readonly PodSet[] = buildId === view.target ? inGit : copies.map(({ source }) => ({ source }));
  for (const set of sets.filter(({ replicas }) => replicas !== 0)) {
    const pods = copies.find(({ source }) => source === set.source);
    const size = fullSize ? sizeFor(view, set) : 1;
    if (!pods) gaps.push(`its copy of Deployment ${set.source} is not in the cluster`);
    else if (pods.replicas < size && set.replicas === undefined) {
      return { gaps, scaleUp: scale(pods, size, 'scale-up', `${buildId} is about to take traffic.`) };
    } else if (pods.readyReplicas < Math.max(1, Math.min(size, pods.replicas))) {
      gaps.push(`Deployment ${pods.name} has ${pods.readyReplicas} of ${size} pods Ready`);
    }
  }
  return { gaps };
}

/** Git's own number stands, and so does the autoscaler's maximum: anything else would be fought over. */
function sizeFor(view: View, { source, replicas, maxReplicas }: PodSet): number {
  return replicas ?? Math.max(1, Math.min(servingSize(view, source) ?? 1, maxReplicas ?? Number.POSITIVE_INFINITY));
}

/** How many pods do the work now: Current's or, before a first version, the unversioned Deployment's. */
function servingSize(view: View, source: string): number | undefined {
  const serving = servingBuild(view);
  if (serving === undefined) return unversionedSize(view.context, source);
  return podsOf(view, serving).find((pods) => pods.source === source)?.replicas;
}

function unversionedSize(context: View['context'], source: string): number | undefined {
  return need(context.look({ type: 'replicas', name: source }), `Deployment ${source}`);
}

/** Applying a first version prunes the unversioned Deployment before anything serves in its place. */
export function checkMigration(view: Pick<View, 'context' | 'worker' | 'origin'>): Item[] {
  const { context, worker } = view;
  if (!worker.pods || worker.pods.migrate || !context.cluster || view.origin !== 'git') return [];
  return worker.pods.deployments
    .filter(({ source }) => (unversionedSize(context, source) ?? 0) > 0)
    .map(({ source }) => ({
      reason: 'needs-migrate',
      message: `Deployment ${source} runs unversioned, and would be removed before a version serves. Set spec.workers.${worker.key}.migrate: true until the first version is Current.`,
    }));
}
