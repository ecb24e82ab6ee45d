import type { LedgerEdit } from '../../../core/ledger.js';
import type { Proof } from '../../../core/proof.js';
import type { WorkerEntry } from '../entry.js';
import { abandonedRecords } from './history.js';
import type { WorkerState } from './state.js';
import { entryOf } from './subjects.js';

/** The edit that stores a worker's entry, with what this plan wants remembered. */
export function remember(state: WorkerState, memory: Partial<WorkerEntry>): LedgerEdit {
  const { worker, entry, context } = state;
  const hasCopies = worker.pods !== undefined || state.copies.length > 0 || (!context.cluster && entry?.copies);
  const fields: Partial<WorkerEntry> = {
    formerServers: entry?.formerServers,
    formerSyncs: context.cluster
      ? [...new Set(state.copies.flatMap((copy) => copy.formerSync ?? []))]
      : entry?.formerSyncs,
    createdAt: state.deployment.createdAt,
    copies: hasCopies ? true : undefined,
    abandoned: abandonedRecords(state.history),
    ...memory,
    ...(state.found !== 'deployment' && whileMissing(state)),
  };
  const filled = Object.entries(fields).filter(
    ([, value]) => value !== undefined && !(Array.isArray(value) && value.length === 0),
  );
  // A teardown waives the delays for as long as it lasts, not for good.
  const policy =
    context.teardown && entry
      ? { ...entryOf(worker, state.server), sunset: entry.sunset, keep: entry.keep }
      : entryOf(worker, state.server);
  return { table: 'workers', key: state.id, entry: { ...policy, ...Object.fromEntries(filled) } };
}

/** What was known of a deployment stays known while Temporal does not show it. */
function whileMissing({ context, entry, origin }: WorkerState): Partial<WorkerEntry> {
  const { createdAt, abandoned, rejected, rollback, passed, steering, builds, namespaceDeleted } = entry ?? {};
  const known = {
    createdAt,
    abandoned,
    rejected,
    rollback,
    passed,
    steering,
    missingSince: entry?.missingSince ?? context.now,
  };
  return origin === 'git' ? known : { ...known, builds, namespaceDeleted };
}

/** With no `proof`, it is Git that lets the worker go, and nothing is taken to be gone. */
export function forget(key: string, proof?: Proof): LedgerEdit {
  return { table: 'workers', key, ...(proof?.length && { proof }) };
}
