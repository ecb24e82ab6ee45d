import { LABEL } from '../../core/labels.js';
import { MARK } from '../../manifests/labels.js';
import type { Api } from './api.js';
import { KINDS, type SyncRef } from './kinds.js';
import { deleteOwned, listMetadata } from './objects.js';

/** When the latest `prepare` or `sync` Job was created, or 0 if there is none. */
export async function lastDeployAt(api: Api, { namespace, name }: SyncRef): Promise<number> {
  const jobs = await listMetadata(api, 'Job', namespace, { labelSelector: `${LABEL.sync}=${name}` });
  const deploys = jobs.filter(({ annotations }) => ['prepare', 'sync'].includes(annotations?.[MARK.emitted] ?? ''));
  return Math.max(0, ...deploys.map(({ creationTimestamp }) => Date.parse(creationTimestamp)));
}

export async function deleteStaleJobs(api: Api, sync: SyncRef, digest: string): Promise<void> {
  const query = { labelSelector: `${LABEL.sync}=${sync.name},${LABEL.digest}` };
  for (const { name, uid, labels } of await listMetadata(api, 'Job', sync.namespace, query)) {
    if (labels?.[LABEL.digest] === digest) continue;
    await deleteOwned(api, sync, { apiVersion: KINDS.Job.apiVersion, kind: 'Job', name, uid });
  }
}
