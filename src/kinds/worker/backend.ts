import type { Backend } from '../../core/ports.js';
import type { Clients } from '../kind.js';
import type { WorkerAction } from './deployment/actions.js';
import { workerReader } from './deployment/backend/reads.js';
import { writeWorker } from './deployment/backend/writes.js';
import type { WorkerReads } from './deployment/facts.js';
import { Mover } from './moves/backend/moves.js';
import type { Read } from './types.js';

export function workerBackend({ temporal, now }: Clients): Backend<Read<keyof WorkerReads>, WorkerAction> {
  const mover = new Mover(temporal, now);
  return {
    read: workerReader(temporal, now, mover),
    write: (action) => ('runs' in action ? mover.write(action) : writeWorker(temporal, action)),
  };
}
