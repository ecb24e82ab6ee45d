import type { ClusterAction } from '../../core/action.js';
import { LABEL } from '../../core/labels.js';
import type { Api } from './api.js';
import { KINDS, type SyncRef } from './kinds.js';
import { changeOwned, deleteOwned, listKind } from './objects.js';

export function writeCluster(api: Api, sync: SyncRef, action: ClusterAction): Promise<void> {
  const patch = (subresource: string, spec: object) =>
    changeOwned(api, sync, action.object, (path, metadata) => ({
      method: 'PATCH',
      path: path + subresource,
      body: { metadata, spec },
    }));
  switch (action.type) {
    case 'scale':
      return patch('/scale', { replicas: action.replicas });
    case 'pause-controller':
      return patch('', { rollout: { strategy: 'Manual' } });
    case 'delete-object':
      return deleteOwned(api, sync, action.object, action.foreground);
  }
}

export async function deleteStaleJobs(api: Api, sync: SyncRef, digest: string): Promise<void> {
  const query = { labelSelector: `${LABEL.sync}=${sync.name},${LABEL.digest}` };
  const listing = { kind: 'Job', namespace: sync.namespace, query, metadataOnly: true } as const;
  const stale = await listKind(api, listing, ({ metadata: { name, uid, labels } }) =>
    labels?.[LABEL.digest] === digest ? [] : [{ apiVersion: KINDS.Job.apiVersion, kind: 'Job', name, uid }],
  );
  for (const job of stale) await deleteOwned(api, sync, job);
}
