import type { NamespaceIntent } from '../kinds/namespace/types.js';

/** What Git asks for, with every default filled in. Durations are milliseconds. It holds no secret. */
export interface Intent {
  readonly name: string;
  /** The Kubernetes namespace of the Jobs, and of every object that they touch. */
  readonly namespace: string;
  readonly identity: string;
  readonly dryRun: boolean;
  readonly hookTimeout: number;
  readonly teardown: boolean;
  /** Every connection in the package, used or not: a removal needs the one that its worker had. */
  readonly connections: readonly Connection[];
  readonly cloud?: CloudConnection | undefined;
  readonly workers: readonly Worker[];
  readonly orphans: readonly OrphanRule[];
  readonly namespaces: readonly NamespaceIntent[];
  readonly namespaceDeletion: { readonly maxDeletes: number; readonly deleteAfter: number };
  readonly pushgateway?: string | undefined;
}

export interface KeyRef {
  readonly name: string;
  readonly key: string;
}

export interface Connection {
  /** Unique in the intent. */
  readonly name: string;
  /** Lower case. It is the "server" of ledger keys and of the copies' annotation. */
  readonly hostPort: string;
  /** Present, even if empty, to ask for TLS. Either credential implies TLS too. */
  readonly tls?: { readonly serverName?: string | undefined; readonly caSecretRef?: KeyRef | undefined } | undefined;
  /** A Secret with `tls.crt`, `tls.key` and, if needed, `ca.crt`. */
  readonly mutualTLSSecretRef?: { readonly name: string } | undefined;
  readonly apiKeySecretRef?: KeyRef | undefined;
  /** The controller's resource that declares it, if one does. While that is in Git it is never deleted. */
  readonly resource?: KindRef | undefined;
}

export interface CloudConnection {
  readonly hostPort: string;
  readonly apiKeySecretRef: KeyRef;
}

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
  readonly actAs: readonly string[];
  readonly takeOverFrom: readonly string[];
  readonly follower: boolean;
  readonly deletionPolicy: 'delete' | 'retain';
}

export interface Sunset {
  readonly scaledownDelay: number;
  readonly deleteDelay: number;
  readonly inactiveDelay: number;
  readonly keep: number;
  readonly maxVersions: number;
  readonly headroom: number;
}

export interface Routing {
  readonly rollout: Rollout;
  readonly rollback: Rollback;
}

/** Percentages rise strictly, from above 0 to at most 100. */
export interface Step {
  readonly rampPercentage: number;
  readonly pauseDuration: number;
}

export interface Rollout {
  readonly strategy: 'Manual' | 'AllAtOnce' | 'Progressive';
  readonly steps: readonly Step[];
  readonly gate?: Probe | undefined;
  readonly check?: Probe | undefined;
  readonly attempt: number;
  readonly retiredQueues: readonly string[];
}

export interface Rollback {
  /** `Manual` cannot be written in Git: it stands for a stored strategy that this release does not know. */
  readonly strategy: 'Manual' | 'AllAtOnce' | 'Progressive' | 'SameAsRollout';
  readonly steps: readonly Step[];
  readonly maxVersionAge?: number | undefined;
}

/** A gate or a check: a workflow, pinned to the new build, that must complete. */
export interface Probe {
  readonly workflowType: string;
  /** Unset: one run on each of the build's workflow queues. */
  readonly taskQueue?: string | undefined;
  /** JSON. */
  readonly input?: unknown;
  /** A key, holding JSON, of an object that is read when the workflow starts. */
  readonly inputFrom?: InputRef | undefined;
}

export interface InputRef extends KeyRef {
  readonly kind: 'ConfigMap' | 'Secret';
}

export interface Pods {
  readonly deployments: readonly PodSet[];
  /** Their autoscalers and budgets in Git, as `Kind/name`. If unset, none is taken to have left. */
  readonly attached?: readonly string[] | undefined;
  readonly migrate: boolean;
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

export interface KindRef {
  readonly apiVersion: string;
  readonly kind: string;
  readonly name: string;
}

interface ControllerResource extends KindRef {
  /** Its `Connection` or `TemporalConnection`. */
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
