import type { NamespaceAction } from '../kinds/namespace/types.js';
import type { DeploymentRef, VersionRef } from './facts.js';
import type { InputRef, KindRef } from './intent.js';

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
  | ({ readonly type: 'delete-version'; readonly buildId: string } & Write)
  | ({ readonly type: 'delete-deployment' } & Write)
  /** An empty `manager` unsets it. */
  | ({ readonly type: 'set-manager'; readonly manager: string } & RoutingWrite)
  | ({ readonly type: 'set-current' } & Promotion)
  | ({ readonly type: 'set-ramp'; readonly percentage: number } & Promotion)
  | ({ readonly type: 'clear-ramp' } & RoutingWrite)
  | ({ readonly type: 'unset-current' } & RoutingWrite)
  /** Makes Current a build that nothing polls or ever will (`allowNoPollers`). */
  | ({ readonly type: 'park-current'; readonly buildId: string } & RoutingWrite)
  /** Unsets Current and sets it again at once, which takes back queues that another deployment claimed since. */
  | ({ readonly type: 'reclaim-queues'; readonly buildId: string } & RoutingWrite)
  | StartWorkflow;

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

/** The `uid` is a precondition: a namesake made since the read is left alone. */
export interface ObjectId extends KindRef {
  readonly uid: string;
  /** The `TemporalSync` that its ownership label must name, if that is not ours. */
  readonly formerSync?: string | undefined;
}

export type ClusterAction =
  | { readonly type: 'scale'; readonly object: ObjectId; readonly replicas: number }
  /** `foreground`: its pods go first, even while a finalizer holds the object itself. */
  | { readonly type: 'delete-object'; readonly object: ObjectId; readonly foreground?: true }
  /** Sets a controller resource's rollout strategy to `Manual`. */
  | { readonly type: 'pause-controller'; readonly object: ObjectId };

export type Action = WorkerAction | ClusterAction | NamespaceAction;
