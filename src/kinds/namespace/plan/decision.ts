import type { Fact } from '../../../core/facts.js';
import type { Item } from '../../../core/item.js';
import type { LedgerEdit } from '../../../core/ledger.js';
import type { Blocker } from '../../../core/neighbours.js';
import { policyOf } from '../../../core/ownership.js';
import type { Proof } from '../../../core/proof.js';
import type { NamespaceEntry } from '../entry.js';
import type { NamespaceSummary } from '../summary.js';
import type { NamespaceWork } from '../types.js';
import { describeWork } from '../words.js';
import type { NamespaceLookup } from './lookup.js';

export interface Decision {
  readonly items: readonly Item[];
  /** The namespace as the ledger should now have it, unless `forget` is set. */
  readonly entry: NamespaceEntry;
  readonly forget?: boolean;
  /** Set if it is forgotten because it is gone. */
  readonly gone?: Proof | undefined;
  /** Changes to other entries. */
  readonly edits?: readonly LedgerEdit[] | undefined;
  readonly lookup?: NamespaceLookup;
  readonly work?: Fact<NamespaceWork> | undefined;
  /** Set if the namespace is, or may be, still to be deleted, and so counts towards `maxDeletes`. */
  readonly dueAt?: number;
  /** What blocks its delete, if the decision has looked that up. */
  readonly blockers?: readonly Blocker[];
  /** Fields of the summary that do not follow from the entry. */
  readonly summary?: Partial<NamespaceSummary>;
}

export function summarise(decision: Decision, origin: NamespaceSummary['origin']): NamespaceSummary {
  const { entry, lookup, work } = decision;
  const live = lookup?.state === 'live' ? lookup.live : undefined;
  return {
    name: entry.name,
    server: entry.server,
    backend: entry.backend,
    manager: entry.assumed ?? 'temporal-gitops',
    origin,
    state: lookup?.state === 'missing' ? 'Missing' : live?.state,
    id: live?.id,
    owner: live?.owner,
    borrowedFrom: entry.borrowedFrom,
    acquired: entry.identity?.acquired,
    policy: policyOf(entry),
    ...(work?.state === 'known' && work.value),
    ...decision.summary,
  };
}

/** What a delete takes with it, as a sentence. */
export function describeLoss(work: Fact<NamespaceWork> | undefined): string {
  return work?.state === 'known'
    ? `All its history goes with it, and it has ${describeWork(work.value)}.`
    : 'All its history goes with it, and its running workflows could not be counted.';
}

export function unreadable(reason: Item['reason'], { name, server }: NamespaceEntry, error: string): Item {
  return { reason, message: `Namespace ${name} could not be read at ${server}: ${error}` };
}

export function connectionGone({ name }: NamespaceEntry, hostPort: string): Item {
  return {
    reason: 'namespace-connection-gone',
    message: `Namespace ${name} is to be deleted, but the package has no connection to ${hostPort} any more.`,
  };
}
