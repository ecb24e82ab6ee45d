import {
  type Claim,
  type ClusterReads,
  type Fact,
  known,
  type LiveResource,
  type OwnedObject,
} from '../../core/facts.js';
import { COPY_ANNOTATION, DEPLOYMENT_LABEL, LABEL } from '../../core/labels.js';
import { deploymentLabel } from '../../core/names.js';
import { messageOf } from '../../core/problem.js';
import type { Read } from '../../kinds/index.js';
import { type Api, hasStatus } from './api.js';
import { isOurs, KINDS, type Kind, type KubeObject, kindOf, pathOf, type SyncRef } from './kinds.js';
import { listKind } from './objects.js';
import { podTrouble } from './pod-trouble.js';
import { readPart } from './records.js';

interface Container {
  readonly env?: readonly { readonly name: string; readonly value?: string }[];
}

interface Deployment extends KubeObject {
  readonly spec?: {
    readonly replicas?: number;
    readonly template?: {
      readonly spec?: { readonly containers?: Container[]; readonly initContainers?: Container[] };
    };
  };
  readonly status?: { readonly readyReplicas?: number };
}

interface ControllerObject extends KubeObject {
  readonly spec?: {
    readonly rollout?: { readonly strategy?: string };
    readonly workerOptions?: {
      readonly connectionRef?: {
        readonly name?: string;
        readonly objectRef?: { readonly kind: string; readonly name: string };
      };
    };
  };
  readonly status?: {
    readonly targetVersion?: { readonly buildID?: string };
    readonly conditions?: readonly {
      readonly type: string;
      readonly status: string;
      readonly observedGeneration?: number;
    }[];
  };
}

const COPIED = [
  ['Deployment', 'pods'],
  ['HorizontalPodAutoscaler', 'scaler'],
  ['ScaledObject', 'scaler'],
  ['PodDisruptionBudget', 'attachment'],
  ['ConfigMap', 'attachment'],
] as const;

const CONTROLLED = [
  ['WorkerDeployment', 'Connection'],
  ['TemporalWorkerDeployment', 'TemporalConnection'],
] as const;

/** The controller also stamps the generation when it is blocked, with a stale target. Then none of these is true. */
const RECONCILED = new Set(['Ready', 'Progressing', 'RolloutComplete']);

/** What an object is a copy of, if it is a copy. KEDA hands a copy's marks on to the HPA that it owns. */
function copyMarks(object: KubeObject) {
  const { annotations = {}, ownerReferences } = object.metadata;
  if (ownerReferences?.length) return undefined;
  const marks = Object.entries(COPY_ANNOTATION).map(([field, key]) => [field, annotations[key]]);
  if (!marks.every(([, value]) => value)) return undefined;
  return Object.fromEntries(marks) as Record<keyof typeof COPY_ANNOTATION, string>;
}

function listCopies(
  api: Api,
  sync: SyncRef,
  kind: Kind,
  role: OwnedObject['role'],
  label?: string,
): Promise<OwnedObject[]> {
  const pods = role === 'pods';
  const query = { labelSelector: label === undefined ? LABEL.sync : `${LABEL.sync},${DEPLOYMENT_LABEL}=${label}` };
  const listing = { kind, namespace: sync.namespace, query, metadataOnly: !pods };
  const pick = (item: Deployment): OwnedObject[] => {
    const marks = copyMarks(item);
    if (!marks) return [];
    const { name, uid, deletionTimestamp, labels = {} } = item.metadata;
    const replicas = pods ? (item.spec?.replicas ?? 1) : 0;
    const readyReplicas = pods ? (item.status?.readyReplicas ?? 0) : 0;
    const terminating = deletionTimestamp !== undefined;
    const { server, temporalNamespace, deploymentName, buildId, source } = marks;
    const isLabelled = labels[DEPLOYMENT_LABEL] === deploymentLabel(sync.namespace, deploymentName);
    // One literal, because an object made by spreading takes twice the memory, and a package can have 100,000 copies.
    return [
      {
        apiVersion: KINDS[kind].apiVersion,
        kind,
        name,
        uid,
        role,
        server,
        temporalNamespace,
        deploymentName,
        buildId,
        source,
        formerSync: isOurs(item, sync) ? undefined : labels[LABEL.sync],
        relabelled: isLabelled ? undefined : true,
        terminating,
        replicas,
        readyReplicas,
      },
    ];
  };
  return listKind(api, listing, pick).catch((error: unknown) => {
    if (kind !== 'ScaledObject' || !hasStatus(error, 403)) throw error;
    // A package without KEDA needs no rights to it. A ScaledObject that is ours all the same still shows through its HPA.
    return listKind(api, { ...listing, kind: 'HorizontalPodAutoscaler' }, (hpa) => scaledObjectOf(hpa).flatMap(pick));
  });
}

/** The ScaledObject that KEDA made an HPA for, with the labels and annotations that it handed on. */
function scaledObjectOf({ metadata: { ownerReferences = [], ...metadata } }: KubeObject): KubeObject[] {
  return ownerReferences
    .filter(({ kind }) => kind === 'ScaledObject')
    .map(({ name, uid }) => ({ metadata: { ...metadata, name, uid } }));
}

/** Our copies, and those of any `TemporalSync` that is gone from the cluster, as one is after a rename. */
async function readCopies(api: Api, sync: SyncRef, label?: string): Promise<OwnedObject[]> {
  const all = (await Promise.all(COPIED.map(([kind, role]) => listCopies(api, sync, kind, role, label)))).flat();
  const others = [...new Set(all.flatMap(({ formerSync }) => formerSync ?? []))];
  const intents = await Promise.all(others.map((name) => readPart(api, { ...sync, name }, 'intent').then(Boolean)));
  return all.filter(({ formerSync }) => formerSync === undefined || !intents[others.indexOf(formerSync)]);
}

async function listClaims(api: Api, sync: SyncRef, namespace: string): Promise<Claim[]> {
  const controlled = CONTROLLED.map(([kind, connectionKind]) =>
    listKind(api, { kind, namespace }, ({ metadata: { name }, spec }: ControllerObject): Claim[] => {
      const { name: shorthand, objectRef } = spec?.workerOptions?.connectionRef ?? {};
      const named = objectRef ?? (shorthand ? { kind: connectionKind, name: shorthand } : undefined);
      const connection = named && { kind: named.kind, name: named.name };
      return [{ kind, name, deploymentName: `${namespace}/${name}`, connection }];
    }),
  );
  const plain = listKind(api, { kind: 'Deployment', namespace }, (item: Deployment): Claim[] => {
    if (namespace === sync.namespace && isOurs(item, sync) && copyMarks(item)) return [];
    const { containers = [], initContainers = [] } = item.spec?.template?.spec ?? {};
    const names = [...containers, ...initContainers]
      .flatMap(({ env = [] }) => env)
      .flatMap(({ name, value }) => (name === 'TEMPORAL_DEPLOYMENT_NAME' && value ? [value] : []));
    return [...new Set(names)].map((deploymentName) => ({
      kind: 'Deployment',
      name: item.metadata.name,
      deploymentName,
    }));
  });
  return (await Promise.all([...controlled, plain])).flat();
}

function liveResource(object: ControllerObject, sync: SyncRef): LiveResource {
  const { metadata, spec, status } = object;
  return {
    uid: metadata.uid,
    ours: isOurs(object, sync),
    terminating: metadata.deletionTimestamp !== undefined,
    manual: spec?.rollout?.strategy === 'Manual',
    targetBuildId: status?.targetVersion?.buildID || undefined,
    statusIsCurrent: (status?.conditions ?? []).some(
      (each) => RECONCILED.has(each.type) && each.status === 'True' && each.observedGeneration === metadata.generation,
    ),
  };
}

async function answer(api: Api, sync: SyncRef, read: Read<keyof ClusterReads>): Promise<Fact<unknown>> {
  switch (read.type) {
    case 'copies':
      return known(await readCopies(api, sync, read.label));
    case 'resource': {
      const object = await api.get<ControllerObject>(pathOf(kindOf(read), sync.namespace, read.name));
      return object ? known(liveResource(object, sync)) : { state: 'absent' };
    }
    case 'replicas': {
      const object = await api.get<Deployment>(pathOf('Deployment', sync.namespace, read.name));
      return object ? known(object.spec?.replicas ?? 1) : { state: 'absent' };
    }
    case 'pod-trouble': {
      const cause = await podTrouble(api, sync.namespace, read.name);
      return cause === undefined ? { state: 'absent' } : known(cause);
    }
    case 'claims':
      return known(await listClaims(api, sync, read.kubernetesNamespace));
  }
}

export function readCluster(api: Api, sync: SyncRef, read: Read<keyof ClusterReads>): Promise<Fact<unknown>> {
  return answer(api, sync, read).catch((error: unknown) => ({ state: 'failed', error: messageOf(error) }));
}
