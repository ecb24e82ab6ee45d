import { type Api, hasStatus } from '../../../../clients/kubernetes/api.js';
import { isOurs, KINDS, type Kind, type KubeObject, type SyncRef } from '../../../../clients/kubernetes/kinds.js';
import { listKind } from '../../../../clients/kubernetes/objects.js';
import { readPart } from '../../../../clients/kubernetes/records.js';
import { LABEL, type Strings } from '../../../../core/labels.js';
import { COPY_ANNOTATION } from '../../../../manifests/labels.js';
import { DEPLOYMENT_LABEL, deploymentLabel } from '../copies.js';
import { type OwnedObject, SCALER_ANNOTATION } from '../facts.js';

interface Container {
  readonly env?: readonly { readonly name: string; readonly value?: string }[];
}

export interface Deployment extends KubeObject {
  readonly spec?: {
    readonly replicas?: number;
    readonly template?: {
      readonly spec?: { readonly containers?: Container[]; readonly initContainers?: Container[] };
    };
  };
  readonly status?: { readonly readyReplicas?: number };
}

export const COPIED = [
  ['Deployment', 'pods'],
  ['HorizontalPodAutoscaler', 'scaler'],
  ['ScaledObject', 'scaler'],
  ['PodDisruptionBudget', 'attachment'],
  ['ConfigMap', 'attachment'],
] as const;

/** What an object is a copy of, if it is a copy. KEDA hands a copy's marks on to the HPA that it owns. */
export function copyMarks(object: KubeObject) {
  const { annotations = {}, ownerReferences } = object.metadata;
  if (ownerReferences?.length) return undefined;
  const marks = Object.entries(COPY_ANNOTATION).map(([field, key]) => [field, annotations[key]]);
  if (!marks.every(([, value]) => value)) return undefined;
  return Object.fromEntries(marks) as Record<keyof typeof COPY_ANNOTATION, string>;
}

function sleepOf(annotations: Strings): OwnedObject['sleep'] {
  if (annotations[SCALER_ANNOTATION.toZero] !== 'true') return undefined;
  return annotations[SCALER_ANNOTATION.active] === 'true' ? 'prevented' : 'allowed';
}

function isEngineSized({ metadata: { managedFields = [] } }: KubeObject): boolean {
  const owners = managedFields.filter(({ fieldsV1 }) => 'f:replicas' in (fieldsV1?.['f:spec'] ?? {}));
  return owners.length > 0 && owners.every(({ subresource }) => subresource !== 'scale');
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
    const { name, uid, deletionTimestamp, labels = {}, annotations = {} } = item.metadata;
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
        isEngineSized: (replicas > 1 && isEngineSized(item)) || undefined,
        scales: annotations[SCALER_ANNOTATION.scales],
        sleep: kind === 'ScaledObject' ? sleepOf(annotations) : undefined,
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
export async function readCopies(api: Api, sync: SyncRef, label?: string): Promise<OwnedObject[]> {
  const all = (await Promise.all(COPIED.map(([kind, role]) => listCopies(api, sync, kind, role, label)))).flat();
  const others = [...new Set(all.flatMap(({ formerSync }) => formerSync ?? []))];
  const intents = await Promise.all(others.map((name) => readPart(api, { ...sync, name }, 'intent').then(Boolean)));
  return all.filter(({ formerSync }) => formerSync === undefined || !intents[others.indexOf(formerSync)]);
}
