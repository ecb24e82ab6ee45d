// What a source can learn beyond the lists and descriptions of a step's runs.
import type { KeyRef } from '../../../core/intent.js';
import type { RunRef } from '../deployment/facts.js';
import type { ReplayAnswer } from '../deployment/note-schema.js';

export const SIDES = ['candidate', 'current'] as const;
export type Side = (typeof SIDES)[number];

/** An activity that a worker has taken from one of the build's queues. */
export interface Call {
  readonly type: string;
  /** Unset if its worker is of neither build, or cannot be told. */
  readonly side: Side | undefined;
  /** Those of its latest attempt. */
  readonly startedAt: number;
  readonly endedAt?: number | undefined;
  /** From when it was scheduled until that attempt. Known once it has ended. */
  readonly waited?: number;
  readonly state: 'running' | 'done' | 'failed';
}

/** Attempts at activities that have ended. */
export interface Attempts {
  readonly done: number;
  readonly failed: number;
}

/** One worker's last heartbeat. */
export interface Beat {
  readonly at: number;
  /** How many activities it was running. */
  readonly busy: number;
  /** It had no slot for another. */
  readonly isFull: boolean;
  /** Since the worker started. */
  readonly total: Attempts & { readonly span: number };
  /** Since its beat before. */
  readonly recent: Attempts & { readonly span: number };
}

/** One build's workers, and the age of the oldest activity that waits in its queues. */
export interface Fleet {
  readonly beats: readonly Beat[];
  readonly backlogAge: number;
  /** Its queues have had tasks lately. */
  readonly hasWork: boolean;
}

export interface ActivityCalls {
  /** Both builds' workers, and a function that gives the calls that a run has made of them. */
  activityWorkers(): Promise<{
    readonly fleets: Record<Side, Fleet>;
    callsOf(run: RunRef & { readonly closedAt?: number | undefined }): Promise<readonly Call[]>;
  }>;
}

export interface ReplayCalls {
  /** Has the build that the routing picks replay a run. It writes nothing. */
  replay(run: RunRef): Promise<ReplayAnswer>;
  /** When a run's task began to fail, if nondeterminism is why. */
  nondeterministicSince(run: RunRef): Promise<number | undefined>;
}

/** A time series, oldest first. It has no NaN. */
export type Series = readonly { readonly at: number; readonly value: number }[];

export interface RangeQuery {
  readonly prometheus: string;
  readonly tokenSecretRef?: KeyRef | undefined;
  readonly query: string;
  readonly start: number;
  readonly end: number;
  readonly step: number;
}

export interface MetricCalls {
  /** Unset in a preview and in a person's command, which call no address but Temporal's. */
  readonly prometheus?: { now(): number; range(query: RangeQuery): Promise<Series[]> } | undefined;
}
