// The objects that are kept for old versions, their records, and the workloads that may name them.
import { sortedBy } from '../../core/canonical.js';
import { INTENT_KEY } from '../../core/job-contract.js';
import { LABEL } from '../../core/labels.js';
import { type Part, partName } from '../../core/names.js';
import { MARK } from '../../manifests/labels.js';
import { decodeKept, KEPT, namesNothing, type Recorded, type Rule, resourceOfKind } from '../../stored/kept.js';
import { type Api, ignoreStatus } from './api.js';
import { type KubeObject, type Metadata, pathOf, type SyncRef, segment } from './kinds.js';
import { configMapLedger } from './ledger.js';
import { listKind } from './objects.js';
import { readPart } from './records.js';
import { applicationOf } from './tracking.js';

export interface KeptRecord {
  readonly name: string;
  readonly metadata: Metadata;
  readonly objects: readonly Recorded[];
}

export interface LiveKept {
  readonly value: KubeObject;
  /** False once Git has applied it without our mark, or something else has taken it over. */
  readonly isOurs: boolean;
  /** Whether it says that an engine applies it. Only kpt takes that back when it lets an object go. */
  readonly hasApplier: boolean;
  /** Deletes it only as it was read. */
  delete(propagationPolicy: 'Background' | 'Orphan'): Promise<void>;
}

interface Role extends KubeObject {
  readonly rules?: readonly Rule[] | null;
}

export interface Workload extends KubeObject {
  readonly spec?: { readonly template?: { readonly spec?: object }; readonly triggers?: object };
}

export type KeptObjects = ReturnType<typeof keptObjects>;

const METADATA = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1';
const KPT_INVENTORY = 'config.k8s.io/owning-inventory';
const APPLIERS = [applicationOf, ({ metadata }: KubeObject) => metadata.annotations?.['meta.helm.sh/release-name']];

export function keptObjects(api: Api, sync: SyncRef) {
  const { namespace } = sync;
  const cleanup = partName(sync.name, 'cleanup');
  const cronJob = (part: Part) => api.get<Workload>(pathOf('CronJob', namespace, partName(sync.name, part)));

  async function remove(
    path: string,
    { uid, resourceVersion }: Partial<Metadata> = {},
    propagationPolicy = 'Background',
  ): Promise<void> {
    const body = { preconditions: { uid, resourceVersion }, propagationPolicy };
    await api.send({ method: 'DELETE', path, body }).catch(ignoreStatus(404));
  }

  async function readAs(apiVersion: string, object: Recorded) {
    const root = apiVersion === 'v1' ? 'api/v1' : `apis/${apiVersion.split('/').map(segment).join('/')}`;
    const path = `/${root}/namespaces/${[namespace, resourceOfKind(object).plural, object.name].map(segment).join('/')}`;
    const accept = namesNothing(object) ? METADATA : undefined;
    const answer = await api.send<KubeObject>({ method: 'GET', path, accept }).catch(ignoreStatus(404));
    return answer && { path, value: answer.body };
  }

  /** The version that an old commit had may no longer be served. */
  async function readInAnyVersion(object: Recorded) {
    const { group } = resourceOfKind(object);
    const served = group
      ? await api.get<{ versions: { groupVersion: string }[] }>(`/apis/${segment(group)}`)
      : undefined;
    for (const { groupVersion } of served?.versions ?? []) {
      const found = await readAs(groupVersion, object);
      if (found) return found;
    }
    return undefined;
  }

  return {
    cronJob,

    ledger: () => configMapLedger(api, sync).load(),

    /** The records that Git has, and the intent's text. A package whose sweep has gone too has neither. Undefined if nothing says. */
    async applied(): Promise<{ readonly records: readonly string[]; readonly intent?: string } | undefined> {
      const found = await readPart(api, sync, 'intent');
      if (!found) return (await cronJob('sweep')) ? undefined : { records: [] };
      const records = found.metadata.annotations?.[KEPT.records]?.split(',').filter(Boolean);
      return records && { records, intent: found.data?.[INTENT_KEY] ?? '' };
    },

    /** Oldest first. */
    async records(): Promise<KeptRecord[]> {
      const query = { labelSelector: `${LABEL.sync}=${sync.name}` };
      const records = await listKind(api, { kind: 'Role', namespace, query }, ({ metadata, rules }: Role) => {
        const text = metadata.annotations?.[KEPT.objects];
        return text === undefined ? [] : [{ name: metadata.name, metadata, objects: decodeKept(text, rules ?? []) }];
      });
      return sortedBy(records, ({ metadata }) => metadata.creationTimestamp);
    },

    hasStandIn: async ({ name }: KeptRecord) => (await api.get(pathOf('ConfigMap', namespace, name))) !== undefined,

    /** The right to delete the stand-in goes with the Role. */
    async deleteRecord({ name, metadata }: KeptRecord): Promise<void> {
      await remove(pathOf('ConfigMap', namespace, name));
      await remove(pathOf('Role', namespace, name), metadata);
      await remove(pathOf('RoleBinding', namespace, name));
    },

    async read(object: Recorded, record: KeptRecord): Promise<LiveKept | undefined> {
      const found = (await readAs(object.apiVersion, object)) ?? (await readInAnyVersion(object));
      if (!found) return undefined;
      const { path, value } = found;
      const { annotations = {}, ownerReferences, deletionTimestamp } = value.metadata;
      const isSameApplier = APPLIERS.every((applierOf) => [undefined, applierOf(value)].includes(applierOf(record)));
      const isFree = !ownerReferences?.length && deletionTimestamp === undefined;
      return {
        value,
        isOurs: annotations[MARK.keptFor] === sync.name && isSameApplier && isFree,
        hasApplier: KPT_INVENTORY in annotations || APPLIERS.some((applierOf) => applierOf(value)),
        delete: (policy) => remove(path, value.metadata, policy),
      };
    },

    /** An account cannot delete the last of its own rights, so Kubernetes is left to collect them after the CronJob. */
    async deleteCleanup({ metadata: { name, uid } }: KubeObject): Promise<void> {
      const body = { metadata: { ownerReferences: [{ apiVersion: 'batch/v1', kind: 'CronJob', name, uid }] } };
      for (const kind of ['ServiceAccount', 'Role', 'RoleBinding'] as const)
        await api.send({ method: 'PATCH', path: pathOf(kind, namespace, name), body });
      await remove(pathOf('CronJob', namespace, name), { uid });
    },

    /**
     * What `pick` makes of each pod template, unfinished pod and, if asked, KEDA's triggers, whoever they belong to.
     * The cleanup's own pod is left out, or it could never delete its pull Secret.
     */
    async inEachUser(pick: (user: unknown, metadata: Metadata, kind: string) => string[], withKeda: boolean) {
      const query = {
        fieldSelector: `status.phase!=Succeeded,status.phase!=Failed,spec.serviceAccountName!=${cleanup}`,
      };
      const each = (kind: 'Deployment' | 'Pod' | 'ScaledObject', userIn: (workload: Workload) => unknown) =>
        listKind(api, { kind, namespace, query: kind === 'Pod' ? query : undefined }, (workload: Workload) =>
          pick(userIn(workload), workload.metadata, kind),
        );
      const lists = await Promise.all([
        each('Deployment', ({ spec }) => ({
          ...spec?.template,
          spec: { serviceAccountName: 'default', ...spec?.template?.spec },
        })),
        each('Pod', ({ metadata: { annotations }, spec }) => ({ annotations, spec })),
        withKeda ? each('ScaledObject', ({ spec }) => spec?.triggers) : [],
      ]);
      return lists.flat();
    },
  };
}
