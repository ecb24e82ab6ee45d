import type { Scope } from '../../../core/facts.js';
import type { Note } from './note-schema.js';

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
  /** It has never been Current or Ramping. From Temporal 1.32 a run that is pinned to it makes it Draining all the same. */
  readonly isUnrouted?: boolean | undefined;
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
  /** How long the oldest of those tasks has waited. */
  readonly backlogAge: number;
  /** Tasks a second, lately. */
  readonly addRate: number;
}

export interface Build {
  readonly deployment: string;
  readonly buildId: string;
}

export interface Poller {
  /** Unset for an unversioned worker. */
  readonly build?: Build | undefined;
  /** Tells one worker process from another. */
  readonly identity?: string | undefined;
  readonly lastSeenAt: number;
}

export interface Queue {
  readonly pollers: readonly Poller[];
  /** Where new work goes. Unset: to unversioned workers. */
  readonly current?: Build | undefined;
  /** Where a share of new work goes. */
  readonly ramp?: Build | undefined;
}

export interface DeploymentReads {
  deployments: { ask: Scope; gives: readonly string[] };
  deployment: { ask: DeploymentRef; gives: Deployment };
  version: { ask: VersionRef; gives: readonly VersionQueue[] };
  /** What is ours in a version's metadata. */
  notes: { ask: VersionRef; gives: readonly Note[] };
  queue: { ask: Scope & QueueRef; gives: Queue };
  /** Running workflows pinned to a version. */
  pinned: { ask: VersionRef; gives: number };
  /** Running workflows on a queue that are not pinned, and so need whatever is Current. */
  unpinned: { ask: Scope & { readonly queue: string }; gives: number };
  /** Running workflows on any version of a Worker Deployment. It is counted without describing the deployment. */
  running: { ask: DeploymentRef & { readonly pinnedOnly: boolean }; gives: number };
  /** The server's clock reads at least ours plus this many milliseconds. Absent if the server does not show its time. */
  clock: { ask: Scope; gives: number };
  /** The server's release, such as `1.31.0`. */
  'server-version': { ask: Scope; gives: string };
}

// When a read is made again within a pass. `ReadRules` says what the fields mean.
export const ONCE = { isRepeated: () => false } as const;
export const ONCE_FOR_ALL = { ...ONCE, shared: true } as const;
export const BEFORE_A_WRITE = { isRepeated: (next: unknown) => next !== undefined } as const;

export interface RunRef {
  readonly workflowId: string;
  readonly runId: string;
}

/** A run as a visibility query gives it. */
export interface ListedRun extends RunRef {
  readonly type: string;
  readonly startedAt: number;
  /** When its first task is due, which a delay, a cron schedule or a retry's backoff puts after its start. */
  readonly dueAt: number;
  readonly closedAt?: number | undefined;
  /** `stopped` is canceled or terminated. */
  readonly outcome: 'open' | 'completed' | 'continued' | 'failed' | 'timed-out' | 'stopped';
  /** The last version that completed a task of it. */
  readonly build?: Build | undefined;
  /** Every version that has completed one, as `deployment:buildId`. */
  readonly used?: readonly string[];
  /** Temporal reports that its task keeps failing. */
  readonly hasProblems?: boolean;
}

export interface DeploymentRef extends Scope {
  readonly deployment: string;
}

export interface VersionRef extends DeploymentRef {
  readonly buildId: string;
}

export type VersionStatus = 'Current' | 'Ramping' | 'Draining' | 'Drained' | 'Inactive' | 'Created' | 'Unknown';

export interface Write extends DeploymentRef {
  /** Ours, or the manager's that we act under. */
  readonly identity: string;
}

export interface RoutingWrite extends Write {
  readonly conflictToken: string;
}

export type DeploymentAction =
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
  | ({ readonly type: 'set-manager'; readonly manager: string } & RoutingWrite);
