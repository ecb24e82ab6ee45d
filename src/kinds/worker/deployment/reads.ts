import type { ReadRules } from '../../../core/kind.js';
import { workerReason } from '../reasons.js';
import type { Item, Read, WorkerTypes } from '../types.js';
import { BEFORE_A_WRITE, type DeploymentReads, ONCE_FOR_ALL } from './facts.js';

/** What is read about other versions cannot make a write unsafe. */
const FOR_ITS_VERSION: ReadRules<WorkerTypes> = {
  isRepeated(next, { buildId: asked }: Read<'version' | 'pinned'>) {
    if (next?.subject.type !== 'worker') return false;
    // A note or a claim is about no version's work, and a worker can have a hundred versions.
    if (next.action.type === 'write-notes' || next.action.type === 'set-manager') return false;
    const { buildId, concern = workerReason(next.item)?.concern }: Item = next.item;
    if (concern !== 'deploy') return buildId === undefined || buildId === asked;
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

export const DEPLOYMENT_READS = {
  deployments: ONCE_FOR_ALL,
  deployment: { leading: true },
  version: FOR_ITS_VERSION,
  notes: NOTES,
  queue: BEFORE_A_WRITE,
  pinned: FOR_ITS_VERSION,
  unpinned: BEFORE_A_WRITE,
  running: {},
  clock: ONCE_FOR_ALL,
  'server-version': ONCE_FOR_ALL,
} satisfies Record<keyof DeploymentReads, ReadRules<WorkerTypes>>;
