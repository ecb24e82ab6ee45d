import type { NamespaceSummary } from '../kinds/namespace/types.js';
import type { Read } from './facts.js';
import type { Step } from './intent.js';
import type { Item } from './item.js';
import type { LedgerEdit } from './ledger.js';

export type Phase = 'prepare' | 'sync' | 'sweep' | 'teardown';

export interface WorkerSummary {
  readonly key: string;
  readonly server: string;
  readonly temporalNamespace: string;
  readonly deploymentName: string;
  /** In Git, removed from it, or found by `orphans`. */
  readonly origin: 'git' | 'removed' | 'orphan';
  readonly target?: string | undefined;
  readonly current?: string | undefined;
  readonly ramp?: { readonly buildId?: string | undefined; readonly percentage: number } | undefined;
  readonly manager?: string | undefined;
  readonly hold?: Hold | undefined;
  /** How many records Temporal holds. Unset if that could not be read. */
  readonly versions?: number | undefined;
  /** Unset for a worker that is being retired. */
  readonly cap?: { readonly maxVersions: number; readonly headroom: number } | undefined;
  /** The way from Current to the target, while we have one to go. */
  readonly move?: Move | undefined;
}

/** An emergency rollback that is in force. `since` is in RFC 3339. */
export interface Hold {
  readonly buildId: string;
  readonly by?: string | undefined;
  readonly since?: string | undefined;
}

export interface Move {
  readonly kind: 'rollout' | 'rollback';
  readonly steps: readonly Step[];
  /** Workflow types. */
  readonly gate?: string | undefined;
  readonly check?: string | undefined;
}

/** The decisions about one worker or one namespace. Its actions run one at a time, first item first. */
export type SubjectPlan = {
  /** Its ledger key. */
  readonly id: string;
  readonly items: readonly Item[];
  /** Stored before any of its actions runs. */
  readonly edits: readonly LedgerEdit[];
} & (
  | { readonly type: 'worker'; readonly summary: WorkerSummary; readonly nearCap?: boolean }
  | { readonly type: 'namespace'; readonly summary: NamespaceSummary }
);

export interface Plan {
  readonly subjects: readonly SubjectPlan[];
  /** Items about the package as a whole. */
  readonly notes: readonly Item[];
  /** Every read that the plan looked at. It is provisional, and never run, while any of them is unread. */
  readonly reads: readonly Read[];
}
