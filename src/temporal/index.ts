import type { NamespaceBackend, WorkerBackend } from '../model/ports.js';
import { type ConnectionOptions, type Connections, openConnections } from './connections.js';
import type { Servers } from './credentials.js';
import { namespaceBackend } from './namespaces/index.js';
import { workerReader } from './reads.js';
import { writeWorker } from './writes.js';

export type { Grant } from './credentials.js';

export interface Temporal extends Pick<Connections, 'dialled' | 'close'> {
  readonly workers: WorkerBackend;
  readonly namespaces: NamespaceBackend;
}

/** Dials nothing until it is asked something. Throws an `InputError` for a bad `profile`. */
export function openTemporal(intent: Servers, options: ConnectionOptions): Temporal {
  const connections = openConnections(intent, options);
  return {
    workers: { read: workerReader(connections), write: (action) => writeWorker(connections, action) },
    namespaces: namespaceBackend(connections),
    dialled: connections.dialled,
    close: connections.close,
  };
}
