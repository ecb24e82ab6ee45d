// The objects that are kept for old versions, their records, and the workloads that may name them.
import { sortedBy } from '../../core/canonical.js';
import type { KindRef } from '../../core/kind-ref.js';
import { LABEL } from '../../core/labels.js';
import { partName } from '../../core/names.js';
import { MARK } from '../../manifests/labels.js';
import { type Api, ignoreStatus } from './api.js';
import { type KubeObject, type Metadata, pathOf, type SyncRef, segment } from './kinds.js';
import { listKind } from './objects.js';
import { readPart } from './records.js';
import { applicationOf } from './tracking.js';

export interface KeptRecord {
  readonly name: string;
  readonly text: string;
  readonly metadata: Metadata;
  readonly rules: readonly { readonly resources: readonly string[]; readonly resourceNames?: readonly string[] }[];
  delete(): Promise<void>;
}

export interface LiveKept {
  readonly value: object;
  /** False once Git has applied it without our mark, or something else has taken it over. */
  readonly isOurs: boolean;
  /** Deletes it only as it was read. */
  delete(): Promise<void>;
}

interface Role extends KubeObject {
  readonly rules?: KeptRecord['rules'] | null;
}

interface Workload extends KubeObject {
  readonly spec?: { readonly template?: object; readonly triggers?: object };
}

export type KeptObjects = ReturnType<typeof keptObjects>;

const METADATA = 'application/json;as=PartialObjectMetadata;g=meta.k8s.io;v=v1';
const APPLIERS = [applicationOf, ({ metadata }: KubeObject) => metadata.annotations?.['meta.helm.sh/release-name']];

export function keptObjects(api: Api, sync: SyncRef) {
  const { namespace } = sync;
  const cleanup = partName(sync.name, 'cleanup');

  async function remove(path: string, { uid, resourceVersion }: Partial<Metadata> = {}): Promise<void> {
    const body = { preconditions: { uid, resourceVersion }, propagationPolicy: 'Background' };
    await api.send({ method: 'DELETE', path, body }).catch(ignoreStatus(404));
  }

  async function readAt(apiVersion: string, plural: string, name: string) {
    const root = apiVersion === 'v1' ? 'api/v1' : `apis/${apiVersion.split('/').map(segment).join('/')}`;
    const path = `/${root}/namespaces/${[namespace, plural, name].map(segment).join('/')}`;
    const accept = plural === 'secrets' ? METADATA : undefined;
    const answer = await api.send<KubeObject>({ method: 'GET', path, accept }).catch(ignoreStatus(404));
    return answer && { path, value: answer.body };
  }

  /** The version that an old commit had may no longer be served. */
  async function readInAnyVersion(group: string, plural: string, name: string) {
    const served = group
      ? await api.get<{ versions: { groupVersion: string }[] }>(`/apis/${segment(group)}`)
      : undefined;
    for (const { groupVersion } of served?.versions ?? []) {
      const found = await readAt(groupVersion, plural, name);
      if (found) return found;
    }
    return undefined;
  }

  return {
    /** A sync applies the intent first and the sweep last. So while they differ in an annotation, it is half applied. */
    async syncedAnnotation(key: string): Promise<string | undefined> {
      const sweep = await api.get<KubeObject>(pathOf('CronJob', namespace, partName(sync.name, 'sweep')));
      const value = (await readPart(api, sync, 'intent'))?.metadata.annotations?.[key];
      return value === sweep?.metadata.annotations?.[key] ? value : undefined;
    },

    /** The Roles with an annotation, oldest first. An account that may not list Roles was given none of them. */
    async records(key: string): Promise<KeptRecord[]> {
      const query = { labelSelector: `${LABEL.sync}=${sync.name}` };
      const roles = await listKind(api, { kind: 'Role', namespace, query }, (role: Role) => [role]).catch(
        ignoreStatus(403),
      );
      return sortedBy(roles ?? [], ({ metadata }) => metadata.creationTimestamp).flatMap(({ metadata, rules }) => {
        const { name, annotations: { [key]: text } = {} } = metadata;
        async function deleteBoth() {
          await remove(pathOf('Role', namespace, name), metadata);
          await remove(pathOf('RoleBinding', namespace, name));
        }
        return text === undefined ? [] : { name, text, metadata, rules: rules ?? [], delete: deleteBoth };
      });
    },

    async read(
      { apiVersion, group, plural, name }: KindRef & { readonly group: string; readonly plural: string },
      record: KeptRecord,
    ): Promise<LiveKept | undefined> {
      const found = (await readAt(apiVersion, plural, name)) ?? (await readInAnyVersion(group, plural, name));
      if (!found) return undefined;
      const { path, value } = found;
      const { annotations = {}, ownerReferences, deletionTimestamp } = value.metadata;
      const isSameApplier = APPLIERS.every((applierOf) => [undefined, applierOf(value)].includes(applierOf(record)));
      const isFree = !ownerReferences?.length && deletionTimestamp === undefined;
      const isOurs = annotations[MARK.keptFor] === sync.name && isSameApplier && isFree;
      return { value, isOurs, delete: () => remove(path, value.metadata) };
    },

    removeCleanup: () => remove(pathOf('CronJob', namespace, cleanup)),

    /**
     * What `pick` makes of each pod template, unfinished pod and, if asked, KEDA's triggers, whoever they belong to.
     * The cleanup's own pod is left out, or it could never delete its pull Secret.
     */
    async inEachUser(pick: (user: unknown) => string[], withKeda: boolean): Promise<string[]> {
      const query = {
        fieldSelector: `status.phase!=Succeeded,status.phase!=Failed,spec.serviceAccountName!=${cleanup}`,
      };
      const lists = await Promise.all([
        listKind(api, { kind: 'Deployment', namespace }, ({ spec }: Workload) => pick(spec?.template)),
        listKind(api, { kind: 'Pod', namespace, query }, ({ metadata: { annotations }, spec }: Workload) =>
          pick({ annotations, spec }),
        ),
        withKeda
          ? listKind(api, { kind: 'ScaledObject', namespace }, ({ spec }: Workload) => pick(spec?.triggers))
          : [],
      ]);
      return lists.flat();
    },
  };
}
