import type { Scope } from '../../../core/facts.js';
import { BEFORE_A_WRITE, ONCE, type VersionRef } from '../deployment/facts.js';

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

/** One worker's last heartbeat. */
export interface Beat {
  readonly queue: string;
  readonly lastSeenAt: number;
  /** It was running an activity or a Nexus task. */
  readonly isBusy: boolean;
}

export interface RolloutReads {
  'last-beats': { ask: VersionRef; gives: readonly Beat[] };
  /** The latest run of a workflow ID. One that we ended, because Git had left its build, counts as none. */
  workflow: { ask: Scope & { readonly workflowId: string }; gives: WorkflowRun | undefined };
  /** Why that run failed. */
  failure: { ask: Scope & { readonly workflowId: string }; gives: RunFailure };
}

export const ROLLOUT_READS = {
  workflow: BEFORE_A_WRITE,
  failure: ONCE,
  'last-beats': ONCE,
};
