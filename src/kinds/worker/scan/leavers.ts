import { isSamePlace, keyOf } from '../deployment/subjects.js';
import type { WorkerEntry } from '../entry.js';
import type { Intent } from '../types.js';

/** One that has left Git or its server, but is not retired yet, still has our manager identity. */
export function leaversOf(intent: Intent, entries: Readonly<Record<string, WorkerEntry>>): WorkerEntry[] {
  return Object.values(entries).filter(
    (entry) =>
      intent.connections.some(({ name, hostPort }) => name === entry.connection && hostPort === entry.server) &&
      !intent.workers.some((one) => isSamePlace(one, entry) && !isKnownApart(entry, entries[keyOf(one, intent)])),
  );
}

/** Two addresses may be one server, so only what a pass has seen at both tells two Worker Deployments apart. */
function isKnownApart(entry: WorkerEntry, other: WorkerEntry | undefined): boolean {
  const wasRead = (other?.createdAt ?? other?.missingSince) !== undefined;
  return wasRead && entry.createdAt !== undefined && entry.createdAt !== other?.createdAt;
}
