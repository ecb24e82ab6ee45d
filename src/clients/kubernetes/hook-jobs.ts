import { LABEL } from '../../core/labels.js';
import { MARK } from '../../manifests/labels.js';
import type { Api } from './api.js';
import { KINDS, type SyncRef } from './kinds.js';
import { deleteOwned, listKind } from './objects.js';

/** When the latest `prepare` or `sync` Job was created, or 0 if there is none. */
export async function lastDeployAt(api: Api, { namespace, name }: SyncRef): Promise<number> {
  const query = { labelSelector: `${LABEL.sync}=${name}` };
  const times = await listKind(api, { kind: 'Job', namespace, query, metadataOnly: true }, ({ metadata }) =>
    ['prepare', 'sync'].includes(metadata.annotations?.[MARK.emitted] ?? '')
      ? [Date.parse(metadata.creationTimestamp)]
      : [],
  );
  return Math.max(0, ...times);
}

export async function deleteStaleJobs(api: Api, sync: SyncRef, digest: string): Promise<void> {
  const query = { labelSelector: `${LABEL.sync}=${sync.name},${LABEL.digest}` };
  const listing = { kind: 'Job', namespace: sync.namespace, query, metadataOnly: true } as const;
  const stale = await listKind(api, listing, ({ metadata: { name, uid, labels } }) =>
    labels?.[LABEL.digest] === digest ? [] : [{ apiVersion: KINDS.Job.apiVersion, kind: 'Job', name, uid }],
  );
  for (const job of stale) await deleteOwned(api, sync, job);
}
