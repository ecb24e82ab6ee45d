import type { KindRef } from '../../core/kind-ref.js';
import { LABEL } from '../../core/labels.js';

/** A `TemporalSync`: its name, and the Kubernetes namespace of everything that it owns. */
export interface SyncRef {
  readonly namespace: string;
  readonly name: string;
}

export interface Metadata {
  readonly name: string;
  readonly namespace: string;
  readonly uid: string;
  readonly resourceVersion: string;
  readonly generation?: number;
  readonly creationTimestamp: string;
  readonly deletionTimestamp?: string;
  readonly finalizers?: readonly string[];
  readonly labels?: Readonly<Record<string, string>>;
  readonly annotations?: Readonly<Record<string, string>>;
  readonly ownerReferences?: readonly { readonly kind: string; readonly name: string; readonly uid: string }[];
  readonly managedFields?: readonly {
    readonly time?: string;
    readonly manager?: string;
    readonly subresource?: string;
    readonly fieldsV1?: { readonly 'f:spec'?: object };
  }[];
}

export interface KubeObject {
  readonly metadata: Metadata;
}

export interface ConfigMap extends KubeObject {
  readonly data?: Readonly<Record<string, string>>;
  readonly binaryData?: Readonly<Record<string, string>>;
}

interface KindInfo {
  readonly apiVersion: string;
  readonly plural: string;
  /** Its CRD may not be installed. */
  readonly custom?: true;
  /** The Job's Role lets it list this kind, but not get it. */
  readonly listOnly?: true;
}

const CONTROLLER = { apiVersion: 'temporal.io/v1alpha1', custom: true } as const;

const TABLE = {
  ConfigMap: { apiVersion: 'v1', plural: 'configmaps' },
  Secret: { apiVersion: 'v1', plural: 'secrets' },
  ServiceAccount: { apiVersion: 'v1', plural: 'serviceaccounts' },
  Event: { apiVersion: 'v1', plural: 'events' },
  Pod: { apiVersion: 'v1', plural: 'pods', listOnly: true },
  Deployment: { apiVersion: 'apps/v1', plural: 'deployments' },
  Lease: { apiVersion: 'coordination.k8s.io/v1', plural: 'leases' },
  Job: { apiVersion: 'batch/v1', plural: 'jobs', listOnly: true },
  CronJob: { apiVersion: 'batch/v1', plural: 'cronjobs' },
  Role: { apiVersion: 'rbac.authorization.k8s.io/v1', plural: 'roles', listOnly: true },
  RoleBinding: { apiVersion: 'rbac.authorization.k8s.io/v1', plural: 'rolebindings' },
  HorizontalPodAutoscaler: { apiVersion: 'autoscaling/v2', plural: 'horizontalpodautoscalers', listOnly: true },
  PodDisruptionBudget: { apiVersion: 'policy/v1', plural: 'poddisruptionbudgets', listOnly: true },
  ScaledObject: { apiVersion: 'keda.sh/v1alpha1', plural: 'scaledobjects', custom: true, listOnly: true },
  WorkerDeployment: { ...CONTROLLER, plural: 'workerdeployments' },
  TemporalWorkerDeployment: { ...CONTROLLER, plural: 'temporalworkerdeployments' },
  Connection: { ...CONTROLLER, plural: 'connections' },
  TemporalConnection: { ...CONTROLLER, plural: 'temporalconnections' },
} as const;

export type Kind = keyof typeof TABLE;
export const KINDS: Readonly<Record<Kind, KindInfo>> = TABLE;

export function kindOf({ apiVersion, kind }: KindRef): Kind {
  const group = (version: string) => version.split('/').slice(0, -1).join();
  const known = Object.hasOwn(KINDS, kind) && group(KINDS[kind as Kind].apiVersion) === group(apiVersion);
  if (!known) throw new Error(`temporal-gitops does not handle ${apiVersion} ${kind}.`);
  return kind as Kind;
}

export function segment(name: string): string {
  // An empty name would address the whole collection.
  if (/^\.{0,2}$/.test(name)) throw new Error(`${JSON.stringify(name)} is not a Kubernetes name.`);
  return encodeURIComponent(name);
}

export function pathOf(kind: Kind, namespace: string, name?: string): string {
  const { apiVersion, plural } = KINDS[kind];
  const collection = `/${apiVersion === 'v1' ? 'api' : 'apis'}/${apiVersion}/namespaces/${segment(namespace)}/${plural}`;
  return name === undefined ? collection : `${collection}/${segment(name)}`;
}

export function isOurs({ metadata }: KubeObject, sync: SyncRef): boolean {
  return metadata.labels?.[LABEL.sync] === sync.name;
}

/** The start of an object that a Job makes. No engine tracks it, so none prunes it. */
export function newObject(kind: Kind, sync: SyncRef, name: string) {
  return { apiVersion: KINDS[kind].apiVersion, kind, metadata: { name, labels: { [LABEL.sync]: sync.name } } };
}
