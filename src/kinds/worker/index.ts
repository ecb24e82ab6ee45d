import type { ReadRules } from '../../core/kind.js';
import type { KindOf } from '../kind.js';
import type { Deployment, WorkerReads } from './deployment/facts.js';
import { manifest } from './manifest/index.js';
import { MOVE_READS } from './moves/reads.js';
import { unreadyWorker } from './plan/obstacle.js';
import { planner } from './plan/planner.js';
import { workerReason } from './reasons.js';
import { report } from './report.js';
import { stored } from './stored.js';
import type { Read, WorkerTypes } from './types.js';

const ONCE: ReadRules<WorkerTypes> = { isRepeated: () => false };
const ONCE_FOR_ALL: ReadRules<WorkerTypes> = { ...ONCE, shared: true };
const BEFORE_A_WRITE: ReadRules<WorkerTypes> = { isRepeated: (next) => next !== undefined };

/** What is read about other versions cannot make a write unsafe. */
const FOR_ITS_VERSION: ReadRules<WorkerTypes> = {
  isRepeated(next, { buildId: asked }: Read<'version' | 'pinned'>) {
    if (next?.subject.type !== 'worker') return false;
    // A note or a claim is about no version's work, and a worker can have a hundred versions.
    if (next.action.type === 'write-notes' || next.action.type === 'set-manager') return false;
    const { buildId, concern = workerReason(next.item)?.concern } = next.item;
    if (concern !== 'rollout') return buildId === undefined || buildId === asked;
    return [buildId, next.subject.summary.current].includes(asked);
  },
};

/** Current's notes say who holds the worker, and the target's whether it is stopped. */
const NOTES: ReadRules<WorkerTypes> = {
  isRepeated(next, { buildId: asked }: Read<'notes'>) {
    if (next?.subject.type !== 'worker') return false;
    const { current, target } = next.subject.summary;
    const written = next.action.type === 'write-notes' ? next.action.notes.map(({ buildId }) => buildId) : [];
    return [current, target, ...written].includes(asked);
  },
};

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
    deployments: ONCE_FOR_ALL,
    deployment: { leading: true },
    version: FOR_ITS_VERSION,
    notes: NOTES,
    drainage: ONCE,
    queue: BEFORE_A_WRITE,
    pinned: FOR_ITS_VERSION,
    unpinned: BEFORE_A_WRITE,
    running: {},
    'last-closed': {},
    backlog: {},
    schedules: ONCE_FOR_ALL,
    'nexus-endpoints': ONCE_FOR_ALL,
    clock: ONCE_FOR_ALL,
    'server-version': ONCE_FOR_ALL,
    workflow: BEFORE_A_WRITE,
    ...MOVE_READS,
    oldest: ONCE,
    'busy-slots': ONCE,
    failure: ONCE,
    // Taking traffic off a build does not wait for a second look.
    samples: { isRepeated: (next) => next?.action.type === 'set-ramp' || next?.action.type === 'set-current' },
  } satisfies Record<keyof WorkerReads, ReadRules<WorkerTypes>>,
  // A worker with 100 versions holds about 2 MB of reads.
  rowsAtOnce: 24,
  // The server can put off a describe that follows a write for a second, which is a tenth of a small prune.
  afterWrite(action) {
    if (action.type !== 'delete-version') return undefined;
    const { connection, namespace, deployment, buildId } = action;
    return {
      read: { type: 'deployment', connection, namespace, deployment },
      revise: (before: Deployment) => ({
        ...before,
        versions: before.versions.filter((one) => one.buildId !== buildId),
      }),
    };
  },
  backend: async (clients) => (await import('./backend.js')).workerBackend(clients),
};
