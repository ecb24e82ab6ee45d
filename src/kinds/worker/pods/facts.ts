import type { Destructive, ObjectId } from '../../../core/action.js';
import type { KindRef } from '../../../core/kind-ref.js';
import { GROUP } from '../../../core/labels.js';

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
  /** For the role `pods`: only the engine owns `replicas`, so an apply without that field would set it back to 1. */
  readonly isEngineSized?: true | undefined;
  /** For the role `scaler`: the `source` of the Deployment that it scales, if it says. */
  readonly scales?: string | undefined;
  /** Set for a ScaledObject whose minimum is 0. It is `prevented` while we keep the version awake. */
  readonly sleep?: 'allowed' | 'prevented' | undefined;
}

/** On an autoscaler's copy. `active` is KEDA's own, which a Job sets and no render states. */
export const SCALER_ANNOTATION = {
  scales: `${GROUP}/scales`,
  toZero: `${GROUP}/scales-to-zero`,
  active: 'autoscaling.keda.sh/force-activation',
} as const;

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

export interface Crashes {
  readonly pods: number;
  /** One for each pod that has crashed more than once, the last time after a short run. */
  readonly loops: readonly {
    /** When it last crashed, unless it has not started again since. */
    readonly at?: number | undefined;
    /** As a clause. */
    readonly cause: string;
  }[];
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
  /** Of a Deployment's pods, or of those that a label selector matches. */
  crashes: { ask: { readonly name: string } | { readonly selector: string }; gives: Crashes };
  /** Controller resources, and Deployments that set `TEMPORAL_DEPLOYMENT_NAME`, in a Kubernetes namespace. */
  claims: { ask: { readonly kubernetesNamespace: string }; gives: readonly Claim[] };
}

/** Scaling to zero is destructive, so any other scaling must show that it is not that. */
type AtLeastOne = number & { readonly isAtLeastOne: true };

export const atLeastOne = (replicas: number) => Math.max(1, replicas) as AtLeastOne;

export type ClusterAction =
  | { readonly type: 'scale'; readonly object: ObjectId; readonly replicas: AtLeastOne }
  | ({ readonly type: 'scale'; readonly object: ObjectId; readonly replicas: 0 } & Destructive)
  /** Becomes an owner of a Deployment's `replicas`, and leaves the number as it is. */
  | { readonly type: 'hold-size'; readonly object: ObjectId; readonly replicas: AtLeastOne }
  /** `foreground`: its pods go first, even while a finalizer holds the object itself. */
  | ({ readonly type: 'delete-object'; readonly object: ObjectId; readonly foreground?: true } & Destructive)
  /** Keeps a ScaledObject from taking its Deployment to zero, or lets it again. */
  | { readonly type: 'keep-awake'; readonly object: ObjectId; readonly isAwake: boolean }
  /** Sets a controller resource's rollout strategy to `Manual`. */
  | { readonly type: 'pause-controller'; readonly object: ObjectId };

/** In the foreground, because the controller's finalizer cannot delete a version until its pods have gone. */
export function deleteResource(object: ObjectId): ClusterAction {
  return { type: 'delete-object', destructive: true, object, foreground: true };
}
