import type { NamespaceReads } from '../kinds/namespace/types.js';
import type { KindRef } from './intent.js';

/** Only `known` and `absent` can authorise a change. Times here are milliseconds since the epoch. */
export type Fact<T> =
  | { readonly state: 'known'; readonly value: T }
  /** `namespace`: what is missing is the whole Temporal namespace. `deleted`: this process deleted it. */
  | { readonly state: 'absent'; readonly namespace?: true; readonly deleted?: true }
  | { readonly state: 'failed'; readonly error: string }
  | { readonly state: 'unread' };

/** A Temporal namespace, behind one of the intent's connections. */
export interface Scope {
  readonly connection: string;
  readonly namespace: string;
}

export interface DeploymentRef extends Scope {
  readonly deployment: string;
}

export interface VersionRef extends DeploymentRef {
  readonly buildId: string;
}

export type VersionStatus = 'Current' | 'Ramping' | 'Draining' | 'Drained' | 'Inactive' | 'Created' | 'Unknown';

export interface Version {
  readonly buildId: string;
  readonly status: VersionStatus;
  readonly createdAt?: number | undefined;
  /** Set only while the drainage itself says Drained. */
  readonly drainedAt?: number | undefined;
  readonly firstActivatedAt?: number | undefined;
  /** When it last became Current. */
  readonly lastCurrentAt?: number | undefined;
  /** When it stopped serving. The server clears it once the version ramps again. */
  readonly deactivatedAt?: number | undefined;
}

export interface Deployment {
  readonly createdAt?: number | undefined;
  /** Base64. */
  readonly conflictToken: string;
  readonly manager?: string | undefined;
  /** The identity under which it was last changed. */
  readonly changedBy?: string | undefined;
  /** The server is still telling the task queues about a routing change. */
  readonly propagating?: boolean | undefined;
  readonly current?: string | undefined;
  readonly currentChangedAt?: number | undefined;
  /** With no `buildId`, the ramp goes to unversioned workers. */
  readonly ramp?: { readonly buildId?: string | undefined; readonly percentage: number } | undefined;
  /** The last change of the ramp's build or percentage. */
  readonly rampChangedAt?: number | undefined;
  readonly versions: readonly Version[];
}

export interface QueueRef {
  readonly queue: string;
  readonly queueType: 'workflow' | 'activity' | 'nexus';
}

/** A queue as one version sees it. */
export interface VersionQueue extends QueueRef {
  readonly backlog: number;
  /** Tasks a second, lately. */
  readonly addRate: number;
}

export interface Build {
  readonly deployment: string;
  readonly buildId: string;
}

export interface Queue {
  /** A poller with no `build` is unversioned. */
  readonly pollers: readonly { readonly build?: Build | undefined; readonly lastSeenAt: number }[];
  /** Where new work goes. Unset: to unversioned workers. */
  readonly current?: Build | undefined;
  /** Where a share of new work goes. */
  readonly ramp?: Build | undefined;
}

/** An unpaused Schedule or a Nexus endpoint, and the queue that it sends work to. */
export interface Feed {
  readonly name: string;
  readonly queue: string;
}

export interface WorkflowRun {
  readonly status: 'running' | 'completed' | 'failed';
  readonly startedAt: number;
  /** How a failed run ended, such as `timed out`. Never its payloads. */
  readonly ending?: string | undefined;
}

/** A per-version copy that carries our ownership label and the copy annotations. */
export interface OwnedObject extends KindRef {
  readonly uid: string;
  readonly role: 'pods' | 'scaler' | 'attachment';
  readonly server: string;
  readonly temporalNamespace: string;
  readonly deploymentName: string;
  readonly buildId: string;
  readonly source: string;
  /** Set if its ownership label names another `TemporalSync`, which no longer exists in the cluster. */
  readonly formerSync?: string | undefined;
  readonly terminating: boolean;
  /** For the role `pods`: `spec.replicas` and `status.readyReplicas`. Else 0. */
  readonly replicas: number;
  readonly readyReplicas: number;
}

/** A controller's worker resource, or its connection. */
export interface LiveResource {
  readonly uid: string;
  /** Whether it carries our ownership label. */
  readonly ours: boolean;
  readonly terminating: boolean;
  readonly manual: boolean;
  readonly targetBuildId?: string | undefined;
  /** Whether the status describes the present generation. */
  readonly statusIsCurrent: boolean;
}

/** Something in the cluster, not one of our copies, that names a Worker Deployment. */
export interface Claim {
  readonly kind: string;
  readonly name: string;
  readonly deploymentName: string;
  /** The connection resource that it uses, if it is a controller's. */
  readonly connection?: { readonly kind: string; readonly name: string } | undefined;
}

/** Each kind of read: what it takes, and what it gives. */
export interface WorkerReads {
  deployments: { ask: Scope; gives: readonly string[] };
  deployment: { ask: DeploymentRef; gives: Deployment };
  version: { ask: VersionRef; gives: readonly VersionQueue[] };
  /** When the version's own record says that it drained. Unset if it does not say so. */
  drainage: { ask: VersionRef; gives: Pick<Version, 'drainedAt'> };
  queue: { ask: Scope & QueueRef; gives: Queue };
  /** Running workflows pinned to a version. */
  pinned: { ask: VersionRef; gives: number };
  /** Running workflows on a queue that are not pinned, and so need whatever is Current. */
  unpinned: { ask: Scope & { readonly queue: string }; gives: number };
  /** Running workflows on any version of a Worker Deployment. It is counted without describing the deployment. */
  running: { ask: DeploymentRef & { readonly pinnedOnly: boolean }; gives: number };
  /** When a workflow on a queue last closed, or 0 if the server remembers none. */
  'last-closed': { ask: Scope & { readonly queue: string }; gives: number };
  /** The tasks that wait on a queue, for any version or for none. */
  backlog: { ask: Scope & QueueRef; gives: number };
  schedules: { ask: Scope; gives: readonly Feed[] };
  'nexus-endpoints': { ask: Scope; gives: readonly Feed[] };
  /** The server's clock reads at least ours plus this many milliseconds. Absent if the server does not show its time. */
  clock: { ask: Scope; gives: number };
  /** The server's release, such as `1.31.0`. */
  'server-version': { ask: Scope; gives: string };
  /** The latest run of a workflow ID. */
  workflow: { ask: Scope & { readonly workflowId: string }; gives: WorkflowRun };
}

export interface ClusterReads {
  copies: { ask: object; gives: readonly OwnedObject[] };
  resource: { ask: KindRef; gives: LiveResource };
  /** A Deployment by name: its `spec.replicas`. */
  replicas: { ask: { readonly name: string }; gives: number };
  /** Controller resources, and Deployments that set `TEMPORAL_DEPLOYMENT_NAME`, in a Kubernetes namespace. */
  claims: { ask: { readonly kubernetesNamespace: string }; gives: readonly Claim[] };
}

export interface Reads extends WorkerReads, ClusterReads, NamespaceReads {}

export type Read<T extends keyof Reads = keyof Reads> = { [K in T]: { readonly type: K } & Reads[K]['ask'] }[T];
export type FactOf<T extends keyof Reads> = Fact<Reads[T]['gives']>;

/** Everything read so far, by `readKey`. */
export type Observed = Pick<ReadonlyMap<string, Fact<unknown>>, 'get'>;

/** JSON with its keys in order. Every read is flat. */
export function readKey(read: Read): string {
  return JSON.stringify(read, Object.keys(read).sort());
}

export function known<T>(value: T): Fact<T> {
  return { state: 'known', value };
}
