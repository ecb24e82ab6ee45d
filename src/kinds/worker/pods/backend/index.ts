import type { Api } from '../../../../clients/kubernetes/api.js';
import { isOurs, type KubeObject, kindOf, pathOf, type SyncRef } from '../../../../clients/kubernetes/kinds.js';
import { changeOwned, deleteOwned, listKind } from '../../../../clients/kubernetes/objects.js';
import { podTrouble } from '../../../../clients/kubernetes/pod-trouble.js';
import { type Fact, known } from '../../../../core/facts.js';
import type { Backend } from '../../../../core/ports.js';
import { messageOf } from '../../../../core/problem.js';
import type { ClusterClient } from '../../../kind.js';
import type { Read } from '../../types.js';
import { type Claim, type ClusterAction, type ClusterReads, type LiveResource, SCALER_ANNOTATION } from '../facts.js';
import { copyMarks, type Deployment, readCopies } from './copies.js';
import { readCrashes } from './crashes.js';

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

const CONTROLLED = [
  ['WorkerDeployment', 'Connection'],
  ['TemporalWorkerDeployment', 'TemporalConnection'],
] as const;

/** The controller also stamps the generation when it is blocked, with a stale target. Then none of these is true. */
const RECONCILED = new Set(['Ready', 'Progressing', 'RolloutComplete']);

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
    case 'crashes':
      return known(await readCrashes(api, sync.namespace, read));
    case 'claims':
      return known(await listClaims(api, sync, read.kubernetesNamespace));
  }
}

function write(api: Api, sync: SyncRef, action: ClusterAction): Promise<void> {
  const patch = (subresource: string, spec?: object, annotations?: object) =>
    changeOwned(api, sync, action.object, (path, metadata) => ({
      method: 'PATCH',
      path: path + subresource,
      body: { metadata: { ...metadata, annotations }, spec },
    }));
  switch (action.type) {
    case 'scale':
      return patch('/scale', { replicas: action.replicas });
    case 'hold-size':
      return changeOwned(api, sync, action.object, (path, preconditions) => ({
        method: 'PATCH',
        path: `${path}/scale`,
        query: { fieldManager: 'temporal-gitops', force: 'true' },
        body: {
          apiVersion: 'autoscaling/v1',
          kind: 'Scale',
          metadata: { name: action.object.name, ...preconditions },
          spec: { replicas: action.replicas },
        },
      }));
    case 'keep-awake':
      return patch('', undefined, { [SCALER_ANNOTATION.active]: action.isAwake ? 'true' : null });
    case 'pause-controller':
      return patch('', { rollout: { strategy: 'Manual' } });
    case 'delete-object':
      return deleteOwned(api, sync, action.object, action.foreground);
  }
}

export function clusterBackend({
  api,
  records,
  sync,
}: ClusterClient): Backend<Read<keyof ClusterReads>, ClusterAction> {
  return {
    read: (read) => answer(api, sync, read).catch((error: unknown) => ({ state: 'failed', error: messageOf(error) })),
    write: (action) => write(records, sync, action),
  };
}
