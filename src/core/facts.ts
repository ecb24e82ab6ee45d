import type { KindRef } from './kind-ref.js';
import type { KindTypes } from './kind-types.js';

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

/** An unpaused Schedule or a Nexus endpoint, and the queue that it sends work to. */
export interface Feed {
  readonly name: string;
  readonly queue: string;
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
  /** Set if something has changed the label that names its deployment. */
  readonly relabelled?: true | undefined;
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

export interface ClusterReads {
  /** Those of the whole package, unless one deployment is named. `label` then lets the server choose them. */
  copies: {
    ask: { readonly deploymentName?: string; readonly label?: string | undefined };
    gives: readonly OwnedObject[];
  };
  resource: { ask: KindRef; gives: LiveResource };
  /** A Deployment by name: its `spec.replicas`. */
  replicas: { ask: { readonly name: string }; gives: number };
  /** Why a Deployment's pods are not Ready, as a clause. Absent if nothing shows a cause. */
  'pod-trouble': { ask: { readonly name: string }; gives: string };
  /** Controller resources, and Deployments that set `TEMPORAL_DEPLOYMENT_NAME`, in a Kubernetes namespace. */
  claims: { ask: { readonly kubernetesNamespace: string }; gives: readonly Claim[] };
}

/** A question for a server. Its other fields are the `ask` of its type. */
export interface AnyRead {
  readonly type: string;
}

export type ReadType<T extends KindTypes> = keyof T['reads'] & string;
type Question<T extends KindTypes, K extends ReadType<T>> = T['reads'][K] & { ask: unknown; gives: unknown };

export type ReadOf<T extends KindTypes, K extends ReadType<T> = ReadType<T>> = {
  [One in K]: { readonly type: One } & Question<T, One>['ask'];
}[K];
export type AnswerOf<T extends KindTypes, K extends ReadType<T>> = Question<T, K>['gives'];

export type ClusterRead<K extends keyof ClusterReads = keyof ClusterReads> = ReadOf<
  KindTypes & { reads: ClusterReads },
  K
>;

/** Everything read so far, by `readKey`. */
export type Observed = Pick<ReadonlyMap<string, Fact<unknown>>, 'get'>;

/** JSON with its keys in order. No read holds an object. The planner calls this more than anything else. */
export function readKey<Read extends AnyRead>(read: Read): string {
  const sorted: Record<string, unknown> = {};
  for (const field of Object.keys(read).sort()) sorted[field] = read[field as keyof Read];
  return JSON.stringify(sorted);
}

export function known<T>(value: T): Fact<T> {
  return { state: 'known', value };
}

/** Why a fact is neither known nor absent, for a message. */
export function whyUnread(fact: Fact<unknown>): string {
  return fact.state === 'failed' ? fact.error : 'not read yet';
}

/** The items of a list, or none while it is not known. */
export function itemsIn<T>(fact: Fact<readonly T[]>): readonly T[] {
  return fact.state === 'known' ? fact.value : [];
}
