import { catchMissingFact, requirePresent } from '../../../../core/require-fact.js';
import { serverNow } from '../../../../core/server-time.js';
import type { MoveRecord } from '../../entry.js';
import type { WorkerState } from '../state.js';
import { pinsOn } from './records.js';

/** The records, and one for each move whose pins only the server knows of, since the ledger may be lost or old. */
export function withLostPins(
  state: WorkerState,
  stored: readonly MoveRecord[],
  isLedgerNew: boolean,
): { records: readonly MoveRecord[]; isSearched: boolean } {
  const { context, ref, deployment } = state;
  const builds = deployment.versions.map(({ buildId }) => buildId);
  // Only a look at every pinned run finds a pin that was inherited, or whose old build has gone.
  const leads =
    isLedgerNew || builds.length < 2
      ? []
      : builds.map((buildId) => context.look({ type: 'pin-leads', ...ref, buildId }));
  const destinations = isLedgerNew ? builds : leads.flatMap((fact) => (fact.state === 'known' ? fact.value : []));
  const readings = [...new Set(destinations)].map((to) => ({
    to,
    fact: pinsOn(state, stored.find((record) => record.to === to && record.pins) ?? { to }),
  }));

  let records = stored;
  let isSearched = leads.every(({ state }) => state === 'known');
  for (const { to, fact } of readings) {
    const read = () => requirePresent(fact, `the workflows that were moved to ${to}`).totals;
    const totals = isLedgerNew ? read() : catchMissingFact(read, () => undefined);
    isSearched &&= totals !== undefined;
    for (const { from } of totals ?? []) {
      const known = records.find((record) => record.from === from && record.to === to);
      if (known?.pins) continue;
      const pins = { startedBy: serverNow(context, ref), changedAt: context.now, unproven: true } as const;
      records = [...records.filter((record) => record !== known), { ...known, from, to, pins }];
    }
  }
  return { records, isSearched };
}
