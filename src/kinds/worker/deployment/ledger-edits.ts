import type { WorkerEntry } from '../entry.js';
import { copiesMemory } from '../pods/copies.js';
import { lapsedRetirement } from '../retirement/entry.js';
import type { LedgerEdit, Proof } from '../types.js';
import { abandonedRecords } from './history.js';
import { epochOf } from './notes.js';
import type { WorkerState } from './state.js';
import { entryOf } from './subjects.js';
import { tenancyMemory } from './tenancy.js';

type Memory = Partial<WorkerEntry>;

const isFilled = (value: unknown) => value !== undefined && !(Array.isArray(value) && value.length === 0);

/** The edit that stores a worker's entry. A field stays as it was unless `memory` sets it, or clears it with undefined. */
export function remember(state: WorkerState, memory: Memory): LedgerEdit {
  const { worker, entry, context, deployment } = state;
  const policy = entryOf(worker, state.server);
  const seen = {
    createdAt: deployment.createdAt,
    epoch: epochOf(deployment),
    abandoned: abandonedRecords(state.history),
    missingSince: undefined,
    namespaceDeleted: undefined,
  };
  const fields: Memory = {
    ...entry,
    assumed: undefined,
    ...lapsedRetirement(state.origin === 'git'),
    ...copiesMemory(state),
    ...tenancyMemory(state),
    ...(state.found === 'deployment' && seen),
    ...memory,
    ...(state.found !== 'deployment' && whileMissing(state)),
  };
  const filled = Object.entries(fields).filter(
    ([field, value]) => isFilled(value) && (field in memory || !(field in policy)),
  );
  // A teardown waives the delays for as long as it lasts, not for good.
  const delays = context.teardown && entry && { sunset: entry.sunset, keep: entry.keep };
  return { table: 'workers', key: state.id, entry: { ...policy, ...delays, ...Object.fromEntries(filled) } };
}

/** What was known of a deployment stays known while Temporal does not show it. */
function whileMissing({ context, entry, origin }: WorkerState): Memory {
  const { abandoned, rollback, passed, steering, builds } = entry ?? {};
  const known = { abandoned, rollback, passed, steering, missingSince: entry?.missingSince ?? context.now };
  return origin === 'git' ? known : { ...known, builds };
}

/** With no `proof`, it is Git that lets the worker go, and nothing is taken to be gone. */
export function forget(key: string, proof?: Proof): LedgerEdit {
  return { table: 'workers', key, ...(proof?.length && { proof }) };
}
