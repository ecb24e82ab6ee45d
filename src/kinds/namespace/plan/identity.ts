import { MINUTE } from '../../../core/duration.js';
import type { Progress } from '../../../core/operation.js';
import type { NamespaceEntry } from '../entry.js';
import type { Live } from './lookup.js';

/** Whether the create that the entry stored ahead of time made this very namespace. Without proof, it did not. */
function isOurCreation(entry: NamespaceEntry, live: Live, progress: Progress): boolean {
  if (live.backend === 'self-hosted') return entry.creation !== undefined && live.creation === entry.creation;
  if (entry.operation?.type !== 'create-cloud-namespace') return false;
  if (live.operationId === entry.operation.id) return true;
  if (progress.state !== 'ended' || progress.result.state !== 'fulfilled') return false;
  // A namesake made after ours was deleted is younger than the operation's end.
  const { startedAt, finishedAt } = progress.result;
  if (startedAt === undefined || finishedAt === undefined || live.id === undefined) return false;
  return Date.parse(live.id) >= startedAt - MINUTE && Date.parse(live.id) <= finishedAt;
}

/** Whether the live namespace is the one that the entry is about. */
export function isKnown(entry: NamespaceEntry, live: Live, progress: Progress = { state: 'idle' }): boolean {
  return live.id !== undefined && (entry.identity?.id === live.id || isOurCreation(entry, live, progress));
}

/** The entry, now about the live namespace. Nothing that was known of an earlier namesake carries over. */
export function identify(entry: NamespaceEntry, live: Live, id: string, progress: Progress): NamespaceEntry {
  if (entry.identity?.id === id) return { ...entry, creation: undefined };
  const { name, server, backend, connection, policy, deleteRunningWorkflows, leftAt } = entry;
  const acquired = isOurCreation(entry, live, progress) ? 'created' : 'adopted';
  const identity = { id, fullName: live.fullName, acquired } as const;
  return { name, server, backend, connection, policy, deleteRunningWorkflows, leftAt, identity };
}

/** A self-hosted namespace that we created says so. A Cloud one cannot. */
export function mayBeCreated(live: Live): boolean {
  return live.backend === 'cloud' || live.creation !== undefined;
}

/** Whether the entry records neither a namespace nor an attempt to create one. */
export function isBlank({ identity, creation, operation }: NamespaceEntry): boolean {
  return !identity && !creation && !operation;
}
