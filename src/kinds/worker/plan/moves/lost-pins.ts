import type { Read } from '../../../../core/facts.js';
import { requirePresent } from '../../../../core/require-fact.js';
import { serverNow } from '../../../../core/server-time.js';
import type { MoveRecord } from '../../entry.js';
import type { WorkerState } from '../state.js';
import { pinsRead } from './records.js';

/**
 * The records, and one for each move whose pins only the server knows of, since the ledger may be lost or old.
 * `unanswered` is a read of the search that has no answer, if there is one.
 */
export function withLostPins(
  state: WorkerState,
  stored: readonly MoveRecord[],
  isLedgerNew: boolean,
): { records: readonly MoveRecord[]; unanswered: Read | undefined } {
  const { context, ref, deployment, tenancy, worker } = state;
  const builds = deployment.versions.map(({ buildId }) => buildId);
  let unanswered: Read | undefined;
  const leadsFrom = (buildId: string) => {
    const read = { type: 'pin-leads', ...ref, buildId } as const;
    const fact = context.look(read);
    if (fact.state === 'known') return fact.value;
    unanswered ??= read;
    return [];
  };
  // Only a look at every pinned run finds a pin that was inherited, or whose old build has gone.
  const isQuiet = tenancy.note !== undefined && !tenancy.note.moves && !worker.moves && stored.length === 0;
  const destinations = isLedgerNew ? builds : builds.length > 1 && !isQuiet ? builds.flatMap(leadsFrom) : [];
  const readings = [...new Set(destinations)].map((to) => {
    const read = pinsRead(state, stored.find((record) => record.to === to && record.pins) ?? { to });
    return { to, read, fact: context.look(read) };
  });

  let records = stored;
  for (const { to, read, fact } of readings) {
    if (fact.state !== 'known' && !isLedgerNew) {
      unanswered ??= read;
      continue;
    }
    for (const { from } of requirePresent(fact, `the workflows that were moved to ${to}`).totals) {
      const known = records.find((record) => record.from === from && record.to === to);
      if (known?.pins) continue;
      const pins = { startedBy: serverNow(context, ref), changedAt: context.now, unproven: true } as const;
      records = [...records.filter((record) => record !== known), { ...known, from, to, pins }];
    }
  }
  return { records, unanswered };
}
