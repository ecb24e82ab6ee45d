import type { Destructive } from '../../../core/action.js';
import type { DeploymentRef, VersionRef } from '../../../core/facts.js';
import type { InputRef } from '../../../core/intent.js';
import type { MoveAction } from '../moves/actions.js';
import type { Note } from './note-schema.js';

export type { MoveAction };

interface Write extends DeploymentRef {
  /** Ours, or the manager's that we act under. */
  readonly identity: string;
}

interface RoutingWrite extends Write {
  readonly conflictToken: string;
}

interface Promotion extends RoutingWrite {
  readonly buildId: string;
  /** Our own check excused a queue, so the server's must not refuse it. */
  readonly ignoreMissingQueues: boolean;
}

export type WorkerAction =
  | ({ readonly type: 'delete-version'; readonly buildId: string } & Write & Destructive)
  | ({ readonly type: 'delete-deployment' } & Write & Destructive)
  /** Makes a version that nothing has polled yet, and its Worker Deployment if that is missing too. */
  | ({ readonly type: 'create-version'; readonly buildId: string } & Write)
  /** Each note replaces the one with its key in its version's metadata. Any manager's deployment takes it. */
  | ({
      readonly type: 'write-notes';
      readonly notes: readonly { readonly buildId: string; readonly note: Note }[];
      /** A claim holds the time, so this says which writes are tries at the same thing. */
      readonly attemptKey: string;
    } & Write)
  /** An empty `manager` unsets it. */
  | ({ readonly type: 'set-manager'; readonly manager: string } & RoutingWrite)
  | ({ readonly type: 'set-current' } & Promotion)
  | ({ readonly type: 'set-ramp'; readonly percentage: number } & Promotion)
  | ({ readonly type: 'clear-ramp' } & RoutingWrite)
  | ({ readonly type: 'unset-current' } & RoutingWrite & Destructive)
  /** Makes Current a build that nothing polls or ever will (`allowNoPollers`). */
  | ({ readonly type: 'park-current'; readonly buildId: string } & RoutingWrite & Destructive)
  /** Unsets Current and sets it again at once, which takes back queues that another deployment claimed since. */
  | ({ readonly type: 'reclaim-queues'; readonly buildId: string } & RoutingWrite)
  | StartWorkflow
  | MoveAction;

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
