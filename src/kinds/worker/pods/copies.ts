import { groupBy } from '../../../core/groups.js';
import { memoized } from '../../../core/memo.js';
import { labelValue } from '../../../core/names.js';
import { requireFact } from '../../../core/require-fact.js';
import type { WorkerState } from '../deployment/state.js';
import { isSamePlace, type Subject } from '../deployment/subjects.js';
import type { WorkerEntry } from '../entry.js';
import type { Context, Read } from '../types.js';
import type { OwnedObject } from './facts.js';

/** Every worker's plan looks through the same list, so it is sorted by deployment once. */
const byDeployment = memoized((all: readonly OwnedObject[]) => groupBy(all, (copy) => copy.deploymentName));

const WHAT = 'the package’s Deployments';

function inWholeList({ look }: Context, deploymentName: string): readonly OwnedObject[] {
  return byDeployment(requireFact(look({ type: 'copies' }), WHAT) ?? []).get(deploymentName) ?? [];
}

type Owner = Pick<Subject, 'worker' | 'entry'>;

/** The package's copies are listed once for all workers. A worker that writes, or is watched, asks for its own alone. */
export function copiesRead(context: Context, { worker: { deploymentName }, entry }: Owner): Read<'copies'> {
  if (!context.writing && !context.watching) return { type: 'copies' };
  const isRelabelled = context.watching
    ? entry?.relabelled
    : inWholeList(context, deploymentName).some(({ relabelled }) => relabelled);
  const label = isRelabelled ? undefined : deploymentLabel(context.intent.namespace, deploymentName);
  return { type: 'copies', deploymentName, label };
}

function copiesOfDeployment(context: Context, owner: Owner): readonly OwnedObject[] {
  const read = copiesRead(context, owner);
  if (read.deploymentName === undefined) return inWholeList(context, owner.worker.deploymentName);
  return requireFact(context.look<'copies'>(read), WHAT) ?? [];
}

/** The value of `DEPLOYMENT_LABEL` on a deployment's copies. It is part of their selectors, so it never changes. */
export function deploymentLabel(kubernetesNamespace: string, deploymentName: string): string {
  const prefix = `${kubernetesNamespace}/`;
  return labelValue(deploymentName.slice(deploymentName.startsWith(prefix) ? prefix.length : 0));
}

/** What the entry keeps of a worker's copies. With no cluster to look at, what an earlier pass saw there stands. */
export function copiesMemory({
  context,
  worker,
  entry,
  copies,
}: WorkerState): Pick<WorkerEntry, 'copies' | 'formerSyncs' | 'relabelled'> {
  if (!context.cluster) return { copies: worker.pods ? true : entry?.copies };
  const formerSyncs = [...new Set(copies.flatMap((copy) => copy.formerSync ?? []))];
  const relabelled = copies.some((copy) => copy.relabelled) || undefined;
  return { copies: worker.pods || copies.length > 0 ? true : undefined, formerSyncs, relabelled };
}

export function copiesFor(context: Context, { worker, entry, origin, server }: Subject): OwnedObject[] {
  if (!context.cluster || !(worker.pods || entry?.copies || origin === 'orphan')) return [];
  const servers = [server, ...(entry?.formerServers ?? [])];
  const all = copiesOfDeployment(context, { worker, entry });
  // Those of the present address first: a build can have a copy for each, and the newest is the one that must be Ready.
  return [...new Set(servers)].flatMap((one) => all.filter((copy) => copy.server === one && isSamePlace(copy, worker)));
}

export const DEPLOYMENT_LABEL = 'temporal.io/deployment-name';
