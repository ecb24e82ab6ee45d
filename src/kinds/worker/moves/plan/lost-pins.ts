import { requirePresent } from '../../../../core/require-fact.js';
import { serverNow } from '../../deployment/clock.js';
import { epochOf } from '../../deployment/notes.js';
import type { WorkerState } from '../../deployment/state.js';
import type { Read } from '../../types.js';
import type { MoveRecord } from '../entry.js';
import { pinsRead } from './readings.js';

/**
 * The records, and one for each move whose pins only the server knows of, since the ledger may be lost or old.
 * `unanswered` is a read of the search that has no answer, if there is one.
 */
export function withLostPins(state: WorkerState, stored: readonly MoveRecord[], isLedgerNew: boolean) {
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
  // Only a look at every pinned run finds a pin that was inherited, or whose old build has gone. A ledger cannot tell
  // that it is old, so the look is repeated whenever such a pin would begin to hold a run back, or be left for good.
  const search = { epoch: epochOf(deployment), hadLeft: state.origin !== 'git' };
  const last = tenancy.note?.moves && state.entry?.pinSearch;
  const isDue = last?.epoch !== search.epoch || last.hadLeft !== search.hadLeft;
  const isFull = isLedgerNew || (tenancy.note?.moves === true && isDue);
  const isQuiet = tenancy.note !== undefined && !tenancy.note.moves && !worker.moves && stored.length === 0;
  const destinations = isFull ? builds : builds.length > 1 && !isQuiet ? builds.flatMap(leadsFrom) : [];
  const readings = [...new Set(destinations)].map((to) => {
    const begun = isFull ? undefined : stored.find((record) => record.to === to && record.pins);
    const read = pinsRead(state, begun ?? { to });
    return { to, read, fact: context.look(read) };
  });

  let records = stored;
  for (const { to, read, fact } of readings) {
    if (fact.state !== 'known' && !isLedgerNew) {
      unanswered ??= read;
      continue;
    }
    const { runs } = requirePresent(fact, `the workflows that were moved to ${to}`);
    for (const from of new Set(runs.map((run) => run.from))) {
      const known = records.find((record) => record.from === from && record.to === to);
      if (known?.pins && !(isFull && known.pins.checkedUntil)) continue;
      // The bounds of an old ledger may hide some of these.
      const pins = known?.pins
        ? { ...known.pins, checkedUntil: undefined }
        : ({ startedBy: serverNow(context, ref), changedAt: context.now, unproven: true } as const);
      records = [...records.filter((record) => record !== known), { ...known, from, to, pins }];
    }
  }
  return { records, unanswered, pinSearch: isFull && !unanswered && tenancy.note?.moves ? search : last };
}
