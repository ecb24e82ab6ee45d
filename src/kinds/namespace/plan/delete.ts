// What a namespace has against its own delete.

import type { Fact } from '../../../core/facts.js';
import type { ProvenItemOf } from '../../../core/item.js';
import type { Contents, Found } from '../../owned/types.js';
import { describeWork } from '../summary.js';
import { type Context, type Item, type NamespaceTypes, type NamespaceWork, showsIdle } from '../types.js';
import { blockersIn } from './blockers.js';
import { clearControllers } from './controllers.js';
import { idleNamespace, stillBlocked, stillNeeded, stillServing, whyBusy } from './guards.js';
import { connectionOf, countWork } from './lookup.js';

/** Workflows that run for a second or two are seldom seen running, so any history at all counts as a sign of use. */
export function contentsOf(context: Context, { entry, live }: Found<NamespaceTypes>): Contents<NamespaceTypes> {
  const connection = connectionOf(context, entry);
  if (connection === undefined) return { what: 'no connection shows whether it holds workflow history' };
  const read = { type: 'namespace-history', connection, namespace: live.fullName } as const;
  const fact = context.look(read);
  const latest = fact.state === 'known' ? fact.value.latest : undefined;
  const message = `Namespace ${entry.name} is not deleted, because it has had new work.`;
  const evidence = showsIdle(read, 'its workflow history', (history) =>
    (history.latest ?? 0) > (latest ?? 0) ? { reason: 'namespace-busy', message } : undefined,
  );
  return {
    what: latest === undefined ? undefined : 'it holds workflow history, and new work starts the wait again',
    latest,
    proof: [evidence],
  };
}

/** What a delete takes with it, as a sentence. */
export function describeLoss(work: Fact<NamespaceWork> | undefined): string {
  return work?.state === 'known'
    ? `All its history goes with it, and it has ${describeWork(work.value)}.`
    : 'All its history goes with it, and its running workflows could not be counted.';
}

export function planDelete(
  context: Context,
  { entry, live }: Found<NamespaceTypes>,
  item: ProvenItemOf<NamespaceTypes>,
): Item {
  const work = countWork(context, entry, live);
  const loss = describeLoss(work);
  const all = blockersIn(context, entry, live);
  const blockers = all.filter(({ fate }) => fate !== 'idled');
  const proof = [...item.proof, ...idleNamespace(context, entry, live, all.length - blockers.length)];
  const uncounted: Item = {
    reason: 'namespace-connection-gone',
    message: `Namespace ${entry.name} is to be deleted, but the package has no connection to ${entry.connection?.hostPort ?? entry.name} any more.`,
  };
  const instead =
    stillNeeded(context, entry, live) ??
    whyBusy(context, entry, proof) ??
    stillServing(context, entry, live) ??
    (work || entry.deleteRunningWorkflows ? undefined : uncounted) ??
    stillBlocked(entry, blockers, clearControllers(context, entry, live, proof, loss));
  if (instead) return instead;
  const namespace = live.fullName;
  const action =
    live.backend === 'self-hosted'
      ? ({ type: 'delete-namespace', destructive: true, connection: live.connection, namespace, id: live.id } as const)
      : ({
          type: 'delete-cloud-namespace',
          destructive: true,
          namespace,
          resourceVersion: live.resourceVersion,
        } as const);
  return { ...item, message: `${item.message} ${loss}`, proof, action };
}
