import type { InputRef } from '../../../core/intent.js';
import type { RoutingWrite, VersionRef } from '../deployment/facts.js';

interface Promotion extends RoutingWrite {
  readonly buildId: string;
  /** Our own check excused a queue, so the server's must not refuse it. */
  readonly ignoreMissingQueues: boolean;
}

/** Pinned by override to the version. A run that is already open under the ID counts as started. */
export interface StartWorkflow extends VersionRef {
  readonly type: 'start-workflow';
  readonly identity: string;
  readonly workflowId: string;
  readonly workflowType: string;
  readonly queue: string;
  readonly timeout: number;
  readonly input?: unknown;
  /** `apply` turns this into `input` before the write. */
  readonly inputFrom?: InputRef | undefined;
}

export type RolloutAction =
  | ({ readonly type: 'set-current' } & Promotion)
  | ({ readonly type: 'set-ramp'; readonly percentage: number } & Promotion)
  | ({ readonly type: 'clear-ramp' } & RoutingWrite)
  /** Unsets Current and sets it again at once, which takes back queues that another deployment claimed since. */
  | ({ readonly type: 'reclaim-queues'; readonly buildId: string } & RoutingWrite)
  | StartWorkflow;
