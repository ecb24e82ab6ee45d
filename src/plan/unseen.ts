import type { Intent } from '../model/intent.js';
import type { Item } from '../model/item.js';

/** Says what a plan lacks for want of a ledger or a cluster. */
export function unseen(intent: Intent, has: { readonly ledger: boolean; readonly cluster: boolean }): Item[] {
  const inCluster = intent.workers.some(({ pods, resource }) => pods ?? resource);
  const messages = [
    !has.ledger && 'Removals are not shown: there is no ledger. Give --cluster or --ledger FILE.',
    !has.cluster &&
      inCluster &&
      'Pods and the controller’s status are not shown: the cluster was not read. Give --cluster.',
  ];
  return messages.filter((message) => message !== false).map((message) => ({ reason: 'not-seen', message }));
}
