import { factOf } from '../../clients/temporal/errors.js';
import { ServerClock } from '../../clients/temporal/server-clock.js';
import type { Scope } from '../../core/facts.js';
import type { Backend } from '../../core/ports.js';
import type { Clients } from '../kind.js';
import { analysisReaders } from './analysis/backend/index.js';
import { versionDescriber } from './deployment/backend/describe-version.js';
import { deploymentBackend, readClock } from './deployment/backend/index.js';
import type { BackendPart } from './deployment/backend/part.js';
import { rethrowConflict } from './deployment/backend/routing.js';
import { movesBackend } from './moves/backend/index.js';
import { retirementBackend } from './retirement/backend.js';
import { rolloutBackend } from './rollout/backend/index.js';
import type { Read, WorkerAction, WorkerReads } from './types.js';
import { versionsBackend } from './versions/backend/index.js';
/** The features' parts of the backend, as one. */
export function workerBackend(clients: Clients): Backend<Read<keyof WorkerReads>, WorkerAction> {
  const { temporal, now, readInput } = clients;
  const clock = new ServerClock(now);
  const describeVersion = versionDescriber(temporal);
  const deployment = deploymentBackend(temporal, clock, describeVersion);
  const rollout = rolloutBackend({ temporal, now, readInput });
  const moves = movesBackend(temporal, now, serverTime, describeVersion);
  const versions = versionsBackend(temporal, describeVersion);
  const retirement = retirementBackend(temporal);
  /** The least that Temporal's clock reads, by what it has shown so far. */
  function serverTime(scope: Scope): number {
    const lead = clock.lead(scope);
    return now() + (lead.state === 'known' ? lead.value : 0);
  }
  const timeAt = (scope: Scope) => readClock(temporal, clock, scope).then(() => serverTime(scope));
  const {
    reads,
    writes,
  }: BackendPart<Omit<WorkerReads, 'clock'>, WorkerAction> = {
    reads: {
      ...deployment.reads,
      ...versions.reads,
      ...rollout.reads,
      ...moves.reads,
      ...retirement.reads,
      ...analysisReaders(clients, describeVersion, timeAt),
    },
    writes: { ...deployment.writes, ...versions.writes, ...rollout.writes, ...moves.writes, ...retirement.writes },
  };
  // The compiler cannot tell that a table's function for a type takes the value which has that type.
  return {
    read: (read) =>
      read.type === 'clock' ? readClock(temporal, clock, read) : factOf<unknown>(() => reads[read.type](read as never)),
    write: async (action) => void (await writes[action.type](action as never).catch(rethrowConflict)),
  };
}
