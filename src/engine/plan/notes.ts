import { describeLead } from '../../core/duration.js';
import type { Intent, Item } from '../../kinds/index.js';
import { KINDS } from '../../kinds/registry.js';

/** Says what a plan lacks for want of a ledger or a cluster. */
export function missingInputNotes(
  intent: Intent,
  has: { readonly ledger: boolean; readonly cluster: boolean },
): Item[] {
  const noLedger = 'Removals are not shown: only a Job, or a command with --cluster or --ledger, has the ledger.';
  const messages = [
    ...(has.ledger ? [] : [noLedger]),
    ...(has.cluster ? [] : KINDS.flatMap(({ pass }) => pass?.withoutCluster?.(intent) ?? [])),
  ];
  return messages.map((message) => ({ reason: 'not-seen', message }));
}

/** `lead` is how far the cluster's clock is ahead of this machine's. */
export function clusterSkew(lead: number | undefined): Item[] {
  if (!lead) return [];
  const message = `This machine's clock is about ${describeLead(lead)} the Kubernetes API server's, so the API server's is used.`;
  return [{ reason: 'clock-skew', message }];
}
