import type { Intent } from '../../core/intent.js';
import { EMPTY_LEDGER, type Ledger, ledgerKey } from '../../core/ledger.js';
import { assumedNamespaceEntries } from '../../kinds/namespace/plan/index.js';
import { entryOf, serverOf } from '../../kinds/worker/plan/subjects.js';

/** What the ledger would hold had an intent been synced. It lets a diff show removals, and is never acted on. */
export function ledgerFromBase(base: Intent): Ledger {
  const workers = base.workers.map((worker) => {
    const server = serverOf(base, worker.connection);
    const entry = { ...entryOf(worker, server), ...(worker.pods && { copies: true as const }) };
    return [ledgerKey(server, worker.temporalNamespace, worker.deploymentName), entry] as const;
  });
  return { ...EMPTY_LEDGER, workers: Object.fromEntries(workers), namespaces: assumedNamespaceEntries(base) };
}
