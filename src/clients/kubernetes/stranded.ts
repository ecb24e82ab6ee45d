import { LABEL } from '../../core/labels.js';
import { partName } from '../../core/names.js';
import type { Api } from './api.js';
import type { SyncRef } from './kinds.js';
import { deleteOwned, listMetadata } from './objects.js';
import { readPart } from './records.js';
import { teardownGuard } from './teardown-guard.js';
import { argoTracking, INSTALLATION_ID, TRACKED, TRACKING_ID } from './tracking.js';

/**
 * Removes the guard and the status of each `TemporalSync` that has left this one's Argo CD Application, as a renamed one has.
 * Argo CD prunes neither, so the guard would block the Application's deletion, and the status would stay in its health.
 */
export async function removeStranded(api: Api, sync: SyncRef): Promise<void> {
  const intent = await readPart(api, sync, 'intent');
  if (intent?.metadata.annotations?.[TRACKING_ID] === undefined) return;
  const query = { labelSelector: `${TRACKED},${LABEL.sync}!=${sync.name}` };
  for (const { name, uid, labels, annotations } of await listMetadata(api, 'ConfigMap', sync.namespace, query)) {
    const former = { namespace: sync.namespace, name: labels?.[LABEL.sync] ?? '' };
    const part = (['guard', 'status'] as const).find((each) => partName(former.name, each) === name);
    const own = part && argoTracking(former, part, intent)?.annotations;
    if (!own || ([TRACKING_ID, INSTALLATION_ID] as const).some((key) => annotations?.[key] !== own[key])) continue;
    if (await readPart(api, former, 'intent')) continue;
    if (part === 'guard') await teardownGuard(api, former).remove();
    else await deleteOwned(api, former, { apiVersion: 'v1', kind: 'ConfigMap', name, uid });
  }
}
