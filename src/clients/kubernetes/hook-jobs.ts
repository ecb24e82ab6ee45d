import { LABEL } from '../../core/labels.js';
import { MARK } from '../../core/package.js';
import type { Api } from './api.js';
import type { SyncRef } from './kinds.js';
import { listKind } from './objects.js';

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
