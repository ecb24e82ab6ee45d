// Only a version's Deployments show the cleanup what its pods need, so the ledger says which ones it must find.
import { catchMissingFact } from '../../../core/require-fact.js';
import { versionOf, type WorkerState } from '../deployment/state.js';
import type { Deployed } from '../pods/entry.js';
import { copiesOf } from '../pods/plan.js';
import { workerReason } from '../reasons.js';
import type { Item } from '../types.js';
import { hasLostItsPods, judgeWork, mayHaveWork } from './stranded.js';

/** The Deployments that each version which may have work has had in this cluster. `judged` has an item for each build. */
export function deployedAfter(state: WorkerState, judged: readonly Item[]): Deployed[] {
  return judged.flatMap((item): Deployed[] => {
    const { buildId = '', status = 'Unregistered', reason } = item;
    const earlier = (state.entry?.deployed ?? []).flatMap((one) => (one.buildId === buildId && one.source) || []);
    const version = versionOf(state, buildId);
    const live = version ? copiesOf(state, buildId, 'pods').map(({ source }) => source) : [];
    const inGit = buildId === state.target ? state.worker.pods?.deployments.map(({ source }) => source) : undefined;
    const sources = [...new Set([...earlier, ...live])].filter(
      (one) => live.includes(one) || !inGit || inGit.includes(one),
    );
    const isLost = sources.length === 0 && !state.context.teardown && hasLostItsPods(state, buildId);
    if (sources.length === 0 && !isLost) return [];

    const mayBeBusy = reason === 'backlog' || Boolean(workerReason(item)?.unread);
    if (version && status !== 'Unregistered' && !mayHaveWork(state, { ...version, status }, mayBeBusy)) return [];
    if (!isLost) return sources.sort().map((source) => ({ buildId, source }));
    // It may have run elsewhere all along, or the ledger may have been lost. Work that nobody does shows which.
    const isStranded = catchMissingFact(
      () => judgeWork(state, buildId).length > 0,
      () => true,
    );
    return version && isStranded ? [{ buildId }] : [];
  });
}
