import { requirePresent } from '../../../../core/require-fact.js';
import { serverNow } from '../../../../core/server-time.js';
import type { MoveRecord } from '../../entry.js';
import type { WorkerState } from '../state.js';

/** Makes the records again after the ledger was lost, from the pins in the runs' own histories. */
export function findLostPins(state: WorkerState): MoveRecord[] {
  const { context, ref, deployment } = state;
  const readings = deployment.versions.map(({ buildId }) => ({
    to: buildId,
    fact: context.look({ type: 'moved', ...ref, buildId }),
  }));
  return readings.flatMap(({ to, fact }) =>
    requirePresent(fact, `the workflows that were moved to ${to}`).totals.map(({ from }) => ({
      from,
      to,
      pins: { startedBy: serverNow(context, ref), changedAt: context.now, unproven: true },
    })),
  );
}
