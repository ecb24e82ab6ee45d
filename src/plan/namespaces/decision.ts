import type { Fact } from '../../model/facts.js';
import type { Item } from '../../model/item.js';
import type { LedgerEdit } from '../../model/ledger.js';
import type { NamespaceSummary, NamespaceWork } from '../../model/namespace.js';
import type { NamespaceEntry } from '../../model/namespace-entry.js';
import type { Proof } from '../../model/proof.js';
import { describeWork } from '../../model/words.js';
import { policyOf } from './entry.js';
import type { Sight } from './sight.js';

export interface Decision {
  readonly items: readonly Item[];
  /** The namespace as the ledger should now have it, unless `forget` is set. */
  readonly entry: NamespaceEntry;
  readonly forget?: boolean;
  /** Set if it is forgotten because it is gone. */
  readonly gone?: Proof | undefined;
  /** Changes to other entries. */
  readonly edits?: readonly LedgerEdit[] | undefined;
  readonly sight?: Sight;
  readonly work?: Fact<NamespaceWork> | undefined;
  /** Where the entry would mislead. */
  readonly summary?: Partial<NamespaceSummary>;
}

export function summarise(decision: Decision, origin: NamespaceSummary['origin']): NamespaceSummary {
  const { entry, sight, work } = decision;
  const live = sight?.state === 'live' ? sight.live : undefined;
  return {
    name: entry.name,
    server: entry.server,
    backend: entry.backend,
    manager: entry.assumed ?? 'temporal-gitops',
    origin,
    state: sight?.state === 'missing' ? 'Missing' : live?.state,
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
