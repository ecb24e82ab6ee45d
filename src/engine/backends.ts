import { setTimeout as sleep } from 'node:timers/promises';
import { type ConnectionOptions, type Connections, openConnections } from '../clients/temporal/connections.js';
import type { Servers } from '../clients/temporal/credentials.js';
import { SECOND } from '../core/duration.js';
import type { Backend } from '../core/ports.js';
import type { Action, Read, World } from '../kinds/index.js';
import type { Clients } from '../kinds/kind.js';
import { perKind } from '../kinds/registry.js';

/** Kubernetes kills a Job 30 seconds after SIGTERM, and the pass still has to record what it did. */
const WRITE_GRACE = 20 * SECOND;

export interface Temporal extends Pick<Connections, 'dialled' | 'close'>, Omit<World, 'cluster'> {}

export interface TemporalOptions extends ConnectionOptions, Partial<Omit<Clients, 'temporal'>> {
  /** Ends every call and every wait. */
  readonly signal?: AbortSignal | undefined;
}

/**
 * Dials nothing until it is asked something. Throws an `InputError` for a bad `profile`. When `signal` aborts, the
 * writes under way finish first: one that is cut between its two calls can leave work with nowhere to go.
 */
export function openTemporal(
  intent: Servers,
  { signal, now = Date.now, readInput, onlyTemporal, ...options }: TemporalOptions,
): Temporal {
  const connections = openConnections(intent, options);
  const writes = new Set<Promise<void>>();

  function track(write: Promise<void>): Promise<void> {
    writes.add(write);
    return write.finally(() => writes.delete(write));
  }

  async function closeAfterWrites(): Promise<void> {
    await Promise.race([Promise.allSettled(writes), sleep(WRITE_GRACE, undefined, { ref: false })]);
    await connections.close();
  }
  signal?.addEventListener('abort', closeAfterWrites, { once: true });
  if (signal?.aborted) void connections.close();

  const backends = perKind((kind): Backend<Read, Action> => {
    const opened = kind.backend({ temporal: connections, now, readInput, onlyTemporal });
    return {
      read: async (read) => (await opened).read(read),
      write: (action) => track(opened.then((backend) => backend.write(action))),
    };
  });
  return { ...backends, dialled: connections.dialled, close: connections.close };
}
