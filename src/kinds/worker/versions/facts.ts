import type { Destructive } from '../../../core/action.js';
import { type DeploymentRef, ONCE, type Version, type VersionRef, type Write } from '../deployment/facts.js';

export interface VersionReads {
  /** When the version's own record says that it drained. Unset if it does not say so. */
  drainage: { ask: VersionRef; gives: Pick<Version, 'drainedAt'> };
  /** When the oldest running workflow that is pinned to a version started. `after` is a guess at the earliest that can be. */
  oldest: { ask: VersionRef & { readonly after: number }; gives: number | undefined };
  /** How many activities a version's workers run, by their last heartbeats. */
  'busy-slots': { ask: VersionRef; gives: number };
  /** The open runs of our own gates and checks. */
  probes: { ask: DeploymentRef; gives: readonly { readonly workflowId: string; readonly buildId: string }[] };
}

export const VERSION_READS = {
  drainage: ONCE,
  oldest: ONCE,
  'busy-slots': ONCE,
  probes: ONCE,
};

export type EndProbe = { readonly type: 'end-probe'; readonly workflowId: string } & Write;

export type VersionAction =
  ({ readonly type: 'delete-version'; readonly buildId: string } & Write & Destructive) | EndProbe;
