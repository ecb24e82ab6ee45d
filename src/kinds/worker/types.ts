import type { ContextOf } from '../../core/context.js';
import type { EffectOf } from '../../core/effect.js';
import type { ReadOf, ReadType } from '../../core/facts.js';
import type { Connection, IntentOf } from '../../core/intent.js';
import type { ItemOf, UnprovenOf } from '../../core/item.js';
import type { KindRef } from '../../core/kind-ref.js';
import type { KindTypes } from '../../core/kind-types.js';
import type { LedgerEditOf } from '../../core/ledger.js';
import type { LeaverOf, Namespaces } from '../../core/neighbours.js';
import type { DeletionPolicy } from '../../core/ownership.js';
import type { SubjectPlanOf } from '../../core/plan.js';
import { type EvidenceOf, idleEvidence, type ProofOf, type ShowsIdle } from '../../core/proof.js';
import type { ReportItemOf } from '../../core/report.js';
import type { Resource } from '../../manifests/krm/resource.js';
import type { PackageOf } from '../../manifests/sync/package.js';
import type { AnalysisReads } from './analysis/schema.js';
import type { DeploymentAction, DeploymentReads } from './deployment/facts.js';
import type { WorkerEntry } from './entry.js';
import type { MoveAction, MoveReads } from './moves/facts.js';
import type { MoveRule } from './moves/policy.js';
import type { ClusterAction, ClusterReads } from './pods/facts.js';
import type { WORKER_REASONS } from './reasons.js';
import type { AboutVersion } from './report-fields.js';
import type { Restored } from './restored/policy.js';
import type { RetirementAction, RetirementReads } from './retirement/facts.js';
import type { RolloutAction } from './rollout/actions.js';
import type { RolloutReads } from './rollout/facts.js';
import type { Rollback, Rollout } from './rollout/policy.js';
import type { Hold } from './rollout/summary.js';
import type { Activity } from './scan/schema.js';
import type { WorkerSummary } from './summary.js';
import type { VersionAction, VersionReads } from './versions/facts.js';
import type { Sunset } from './versions/policy.js';

export interface WorkerTypes extends KindTypes {
  readonly name: 'workers';
  readonly type: 'worker';
  readonly spec: Worker;
  readonly entry: WorkerEntry;
  readonly summary: WorkerSummary & { readonly activity?: Activity | undefined };
  readonly intent: WorkerFields & Namespaces;
  readonly reads: WorkerReads & ClusterReads;
  readonly action: WorkerAction | ClusterAction;
  readonly reason: keyof typeof WORKER_REASONS;
  readonly command: WorkerCommand;
  /** @internal */
  readonly package: {
    readonly managed: readonly ManagedWorker<Resource>[];
    readonly controllers: readonly ControllerWorker<Resource>[];
    readonly restored: readonly RestoredVersion<Resource>[];
    /** Templates that something else uses too, and that are therefore applied beside their copies. */
    readonly shared: ReadonlySet<Resource>;
  };
}

export interface WorkerFields {
  readonly workers: readonly Worker[];
  readonly orphans: readonly OrphanRule[];
  /** `scan` made the intent up, and also wants each deployment's `activity`. It is never stored. */
  readonly isScan?: true | undefined;
}

export type Intent = IntentOf<WorkerTypes>;
/** @internal */
export type Package = PackageOf<WorkerTypes>;
export type Context = ContextOf<WorkerTypes>;
export type Item = ItemOf<WorkerTypes> & AboutVersion;
export type Unproven = UnprovenOf<WorkerTypes> & AboutVersion;
export type Evidence = EvidenceOf<WorkerTypes>;
export type Proof = ProofOf<WorkerTypes>;
export type LedgerEdit = LedgerEditOf<WorkerTypes>;
export type SubjectPlan = SubjectPlanOf<WorkerTypes>;
export type Leaver = LeaverOf<WorkerTypes>;
export type Reported = WorkerSummary & { readonly items: readonly (ReportItemOf<WorkerTypes> & AboutVersion)[] };
export type Effect = EffectOf<WorkerTypes> & AboutVersion;
export type Read<K extends ReadType<WorkerTypes> = ReadType<WorkerTypes>> = ReadOf<WorkerTypes, K>;
export const showsIdle: ShowsIdle<WorkerTypes> = idleEvidence;

/** A worker of any of the three kinds, reduced to what we may do for it. */
export interface Worker {
  readonly key: string;
  readonly connection: string;
  readonly temporalNamespace: string;
  readonly deploymentName: string;
  /** The target build, where Git names it. Else it is in `resource`'s live status, or there is none. */
  readonly buildId?: string | undefined;
  /** Present when we route traffic. */
  readonly routing?: Routing | undefined;
  /** Present when the pods are ours. */
  readonly pods?: Pods | undefined;
  /** Present when a controller runs the pods. We then never claim the manager identity. */
  readonly resource?: ControllerResource | undefined;
  readonly sunset: Sunset;
  readonly moves?: readonly MoveRule[] | undefined;
  /** Builds whose pods stay at zero. */
  readonly suspend?: readonly string[] | undefined;
  readonly actAs: readonly string[];
  readonly takeOverFrom: readonly string[];
  readonly follower: boolean;
  readonly deletionPolicy: DeletionPolicy;
}

export interface Routing {
  readonly rollout: Rollout;
  readonly rollback: Rollback;
}

export interface Pods {
  readonly deployments: readonly PodSet[];
  /** Their autoscalers and budgets in Git, as `Kind/name`. If unset, none is taken to have left. */
  readonly attached?: readonly string[] | undefined;
  /** The images of their containers, which are recorded on the version. */
  readonly images?: readonly string[] | undefined;
  readonly migrate: boolean;
  /** The versions that Git has as `TemporalWorkerVersion`s. */
  readonly restored?: readonly Restored[] | undefined;
}

/** One of the Deployments that make up a version. */
export interface PodSet {
  /** Its name in Git. */
  readonly source: string;
  /** Set only where the rendered copy states `replicas`. */
  readonly replicas?: number | undefined;
  /** Its autoscaler's maximum, if it has one. */
  readonly maxReplicas?: number | undefined;
}

export interface ControllerResource extends KindRef {
  /** Its `Connection`, `ClusterConnection` or `TemporalConnection`. */
  readonly connection: KindRef;
  /** What every build ID of the image in Git starts with, such as `v7-`. Unset if that cannot be told. */
  readonly buildPrefix?: string | undefined;
}

export interface OrphanRule {
  readonly connection: string;
  readonly temporalNamespace: string;
  /** A glob over deployment names. */
  readonly match: string;
  readonly after: number;
  readonly actAs: readonly string[];
  /** From `defaults`. */
  readonly sunset: Sunset;
}

/** What a person asked for in place of Git's routing. */
export type WorkerCommand = EmergencyRollback | EmergencyRelease | Detach | Steering;

/** Whether a command sets Git aside. One that does not only steers a rollout that Git asks for. */
export function overridesGit<C extends Pick<WorkerCommand, 'type'>>(
  command: C | undefined,
): command is Extract<C, { type: 'rollback' | 'release' | 'detach' }> {
  return command?.type === 'rollback' || command?.type === 'release' || command?.type === 'detach';
}

/** The command is in the ledger by now. The pass moves the traffic at once, and does nothing else. */
export interface Steering extends ForWorker {
  readonly type: 'promote' | 'pause' | 'resume' | 'abort';
}

export interface EmergencyRollback extends Pick<Hold, 'by' | 'since'>, ForWorker {
  readonly type: 'rollback';
  /** The version to roll back to. */
  readonly to?: string | undefined;
  readonly dryRun?: boolean | undefined;
}

export interface EmergencyRelease extends ForWorker {
  readonly type: 'release';
  readonly force?: boolean | undefined;
  /** The worker as the cluster's intent has it, where the intent that is planned came from a checkout. */
  readonly applied?: Worker | undefined;
  /** The intent that is planned is the cluster's own. */
  readonly live?: boolean | undefined;
}

export interface Detach extends ForWorker {
  readonly type: 'detach';
  readonly unversioned?: boolean | undefined;
  /** The package that lets go. Unset if it has gone, and then it is whichever left its mark. */
  readonly by?: { readonly identity: string; readonly installation: string | undefined } | undefined;
}

interface ForWorker {
  /** The keys of the workers that a pass runs it for. */
  readonly workers?: readonly string[];
}

export interface ManagedWorker<R> {
  readonly worker: Worker;
  readonly buildId: string;
  /** Whether Git states the build ID, which is otherwise made from the pods' content. */
  readonly isBuildIdStated: boolean;
  readonly buildIdIgnores: readonly string[];
  readonly connection: Connection;
  readonly deployments: readonly Template<R>[];
  readonly budgets: readonly R[];
}

export interface Template<R> {
  readonly deployment: R;
  readonly scalers: readonly R[];
  /** Each place in the pod template that names a ConfigMap of the package. */
  readonly configMaps: readonly { readonly path: readonly (string | number)[]; readonly configMap: R }[];
  /** What its copy states. */
  readonly replicas?: number | undefined;
}

/** A `TemporalWorkerVersion`. */
export interface RestoredVersion<R> {
  /** Its worker, with the build that is in Git. */
  readonly of: ManagedWorker<R>;
  readonly buildId: string;
  readonly resource: R;
  /** What its `manifests` hold. */
  readonly objects: readonly R[];
  /** Its code is not known to be what `restore` found. */
  readonly isEdited: boolean;
  readonly stored: Restored;
}

export interface ControllerWorker<R> {
  readonly worker: Worker;
  readonly resource: R;
  /** Unset if it is not in the package. */
  readonly connection?: R | undefined;
}

export type WorkerReads = DeploymentReads & VersionReads & RolloutReads & AnalysisReads & MoveReads & RetirementReads;
export type WorkerAction = DeploymentAction | VersionAction | RolloutAction | MoveAction | RetirementAction;
