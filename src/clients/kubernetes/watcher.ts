import { partName } from '../../core/names.js';
import type { Watcher } from '../../core/ports.js';
import type { Api } from './api.js';
import { KINDS, type KubeObject, pathOf, type SyncRef } from './kinds.js';
import { changeOwned } from './objects.js';
import { podTrouble } from './pod-trouble.js';

interface Deployment extends KubeObject {
  readonly spec?: { readonly replicas?: number };
  readonly status?: Partial<
    Record<'observedGeneration' | 'replicas' | 'updatedReplicas' | 'availableReplicas', number>
  >;
}

/** As Argo CD, Helm and kpt see it, so that none of them is left waiting for a Deployment that we take to be up. */
function isUp({ metadata, status = {} }: Deployment): boolean {
  const { observedGeneration, replicas = 0, updatedReplicas, availableReplicas } = status;
  const isRolledOut = updatedReplicas === replicas && availableReplicas === replicas;
  return observedGeneration === metadata.generation && replicas > 0 && isRolledOut;
}

/** Only its scale is ever written. The right to change a pod's template would reach the namespace's Secrets. */
export function watcherDeployment(api: Api, sync: SyncRef): Watcher {
  const name = partName(sync.name, 'watcher');
  const read = async () =>
    (await api.send<Deployment>({ method: 'GET', path: pathOf('Deployment', sync.namespace, name) })).body;

  return {
    name: `Deployment ${name}`,
    async state() {
      const live = await read();
      return live.spec?.replicas === 0 ? 'off' : isUp(live) ? 'up' : 'on';
    },
    async switchTo(state) {
      const { uid } = (await read()).metadata;
      const object = { apiVersion: KINDS.Deployment.apiVersion, kind: 'Deployment', name, uid };
      await changeOwned(api, sync, object, (path, metadata) => ({
        method: 'PATCH',
        path: `${path}/scale`,
        body: { metadata, spec: { replicas: state === 'on' ? 1 : 0 } },
      }));
    },
    trouble: () => podTrouble(api, sync.namespace, name).catch(() => undefined),
  };
}
