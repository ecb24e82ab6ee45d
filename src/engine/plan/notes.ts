import type { Intent } from '../../core/intent.js';
import type { Item } from '../../core/item.js';

/** Says what a plan lacks for want of a ledger or a cluster. */
export function unseen(intent: Intent, has: { readonly ledger: boolean; readonly cluster: boolean }): Item[] {
  const inCluster = intent.workers.some(({ pods, resource }) => pods ?? resource);
  const messages = [
    !has.ledger && 'Removals are not shown: only a Job, or a command with --cluster or --ledger, has the ledger.',
    !has.cluster &&
      inCluster &&
      'Pods and the controller’s status are not shown: the cluster was not read. Only a Job, or a command with --cluster, reads it.',
  ];
  return messages.filter((message) => message !== false).map((message) => ({ reason: 'not-seen', message }));
}
