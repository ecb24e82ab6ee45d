import type { DeploymentRef, Feed, Scope, VersionRef, VersionStatus } from '../../../core/facts.js';
import type { MoveReads } from '../moves/facts.js';
import type { Note } from './note-schema.js';

export type * from '../moves/facts.js';
export type * from './note-schema.js';
export { noteKey } from './note-schema.js';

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
  /** The server is still telling the task queues about a routing change. */
  readonly propagating?: boolean | undefined;
  readonly current?: string | undefined;
  readonly currentChangedAt?: number | undefined;
  /** With no `buildId`, the ramp goes to unversioned workers. */
  readonly ramp?: { readonly buildId?: string | undefined; readonly percentage: number } | undefined;
  /** The last change of the ramp's build or percentage. */
  readonly rampChangedAt?: number | undefined;
  /** The last change of the ramp's build alone, which tells one ramp from the next. */
  readonly rampBuildChangedAt?: number | undefined;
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

export interface WorkflowRun {
  readonly status: 'running' | 'completed' | 'failed';
  readonly startedAt: number;
  /** How a failed run ended, such as `timed out`. Never its payloads. */
  readonly ending?: string | undefined;
}

export interface RunFailure {
  /** The type of its innermost failure. Never the message, which is the user's data. */
  readonly type?: string | undefined;
}

/** How the runs that met one build have fared. A run is counted under at most one kind of failure. */
export interface Figures {
  readonly runs: number;
  /** Failed, or timed out. */
  readonly failedWorkflows: number;
  readonly failingTasks: number;
  readonly failingActivities: number;
  /** The share of the open runs that was looked at. Below 1, the other figures are estimates. */
  readonly sampled: number;
}

/** Runs that the ramp shared out between the two builds. */
export interface Cohort {
  readonly candidate: Figures;
  readonly current: Figures;
}

export interface Samples {
  /** The runs that started during the step. */
  readonly started: Cohort;
  /** Earlier runs that are not pinned. Current's include those that have been idle all through the step. */
  readonly older: Cohort;
  /** The same runs, with only the task failures that Temporal reports. Set if they are too many to look at. */
  readonly reported?: Cohort | undefined;
  /** A few of the candidate's runs that failed or are failing. */
  readonly workflowIds: readonly string[];
  /** The signals that the server does not give. */
  readonly unseen: readonly string[];
}

export interface WorkerReads extends MoveReads {
  /** When the oldest running workflow that is pinned to a version started. `after` is a guess at the earliest that can be. */
  oldest: { ask: VersionRef & { readonly after: number }; gives: number | undefined };
  /** How many activities a version's workers run, by their last heartbeats or by the workflows that were moved off it. */
  'busy-slots': { ask: VersionRef; gives: number };
  /** What an analysis goes by. `buildId` is the candidate, and with no `current` it ramps beside unversioned workers. */
  samples: {
    ask: VersionRef & {
      readonly current?: string | undefined;
      readonly since: number;
      readonly queues: readonly string[];
      readonly ignoredTypes: readonly string[];
    };
    gives: Samples;
  };
  deployments: { ask: Scope; gives: readonly string[] };
  deployment: { ask: DeploymentRef; gives: Deployment };
  version: { ask: VersionRef; gives: readonly VersionQueue[] };
  /** What is ours in a version's metadata. */
  notes: { ask: VersionRef; gives: readonly Note[] };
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
  /** Why that run failed. */
  failure: { ask: Scope & { readonly workflowId: string }; gives: RunFailure };
}
