import type { ReadRules } from '../../core/kind.js';
import type { KindOf } from '../kind.js';
import { ANALYSIS_READS } from './analysis/schema.js';
import { DEPLOYMENT_READS } from './deployment/reads.js';
import { manifest, render } from './manifest/index.js';
import { MOVE_READS } from './moves/facts.js';
import { planner } from './plan/index.js';
import { rulesInCluster } from './pods/reads.js';
import { diff, report } from './report.js';
import { RETIREMENT_READS } from './retirement/facts.js';
import { ROLLOUT_READS } from './rollout/facts.js';
import { stored } from './stored.js';
import type { WorkerReads, WorkerTypes } from './types.js';
import { VERSION_READS } from './versions/facts.js';

export const workers: KindOf<WorkerTypes> = {
  ...planner,
  type: 'worker',
  manifest,
  stored,
  report,
  diff,
  render,
  reads: {
    ...DEPLOYMENT_READS,
    ...VERSION_READS,
    ...ROLLOUT_READS,
    ...ANALYSIS_READS,
    ...MOVE_READS,
    ...RETIREMENT_READS,
  } satisfies Record<keyof WorkerReads, ReadRules<WorkerTypes>>,
  inCluster: {
    rulesOf: rulesInCluster,
    backend: async (client) => (await import('./pods/backend/index.js')).clusterBackend(client),
  },
  backend: async (clients) => (await import('./backend.js')).workerBackend(clients),
};
