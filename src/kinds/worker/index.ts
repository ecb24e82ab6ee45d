import type { ReadRules } from '../../core/kind.js';
import type { KindOf } from '../kind.js';
import { ANALYSIS_READS } from './analysis/facts.js';
import type { Deployment } from './deployment/facts.js';
import { DEPLOYMENT_READS } from './deployment/reads.js';
import { manifest } from './manifest/index.js';
import { MOVE_READS } from './moves/reads.js';
import { unreadyWorker } from './plan/obstacle.js';
import { planner } from './plan/planner.js';
import { report } from './report.js';
import { RETIREMENT_READS } from './retirement/facts.js';
import { ROLLOUT_READS } from './rollout/facts.js';
import { stored } from './stored.js';
import type { WorkerReads, WorkerTypes } from './types.js';
import { VERSION_READS } from './versions/facts.js';

export const workers: KindOf<WorkerTypes> = {
  ...planner,
  type: 'worker',
  asResident: ({ key, connection, temporalNamespace }) => ({
    label: `worker ${key}`,
    connection,
    namespace: temporalNamespace,
  }),
  obstacleTo: unreadyWorker,
  manifest,
  stored,
  report,
  reads: {
    ...DEPLOYMENT_READS,
    ...VERSION_READS,
    ...ROLLOUT_READS,
    ...ANALYSIS_READS,
    ...MOVE_READS,
    ...RETIREMENT_READS,
  } satisfies Record<keyof WorkerReads, ReadRules<WorkerTypes>>,
  // A worker with 100 versions holds about 2 MB of reads.
  rowsAtOnce: 24,
  backend: async (clients) => (await import('./backend.js')).workerBackend(clients),
};
