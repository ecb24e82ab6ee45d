import { GROUP, LABEL } from '../../core/labels.js';
import { partName } from '../../core/names.js';
import { HOOK, WAVE } from '../../manifests/labels.js';
import { type Api, hasStatus } from './api.js';
import { isOurs, newObject, pathOf, type SyncRef } from './kinds.js';
import { listMetadata, store } from './objects.js';
import { readPart } from './records.js';
import { argoTracking } from './tracking.js';

// Argo CD can take a PreDelete hook that it has only just created for finished (argo-cd#29100), and delete the whole
// Application under it. But it deletes the highest wave first, and goes no further while an object is still going.
// The guard is an empty ConfigMap in the highest wave, whose finalizer stays until the teardown has finished.

const FINALIZER = `${GROUP}/teardown`;
const ANNOTATIONS = {
  [WAVE]: String(2 ** 31 - 1),
  // Argo CD leaves a live hook out of every sync, diff and health check, and still deletes it with the Application.
  [HOOK]: 'Sync',
};

/**
 * - `standing`: nobody has asked for its deletion.
 * - `holding`: Argo CD has started the teardown hook, and the Application's deletion waits for the guard.
 * - `abandoned`: it was deleted with no teardown, by hand or because Argo CD skipped the hook.
 */
type GuardState = 'absent' | 'standing' | 'holding' | 'abandoned';

export function teardownGuard(api: Api, sync: SyncRef) {
  const name = partName(sync.name, 'guard');
  const read = async () => {
    const live = await readPart(api, sync, 'guard');
    return live && isOurs(live, sync) ? live : undefined;
  };

  return {
    /** Does nothing unless Argo CD applied the intent. */
    place: () =>
      api.optimistically(async () => {
        const [live, intent] = await Promise.all([readPart(api, sync, 'guard'), readPart(api, sync, 'intent')]);
        const tracking = intent && argoTracking(sync, 'guard', intent);
        if (live || !tracking) return;
        const metadata = {
          ...newObject('ConfigMap', sync, name).metadata,
          labels: { ...tracking.labels, [LABEL.sync]: sync.name },
          annotations: { ...tracking.annotations, ...ANNOTATIONS },
          finalizers: [FINALIZER],
        };
        await store(api, sync, { kind: 'ConfigMap', name, live }, { metadata });
      }),

    async state(): Promise<GuardState> {
      const guard = (await read())?.metadata;
      if (!guard) return 'absent';
      if (guard.deletionTimestamp === undefined) return 'standing';
      const query = { fieldSelector: `metadata.name=${partName(sync.name, 'teardown')}` };
      const hooks = await listMetadata(api, 'Job', sync.namespace, query);
      // An older Job was left by an earlier Application of the same name.
      const isFresh = hooks.some(({ creationTimestamp }) => creationTimestamp >= guard.creationTimestamp);
      return isFresh ? 'holding' : 'abandoned';
    },

    remove: () =>
      api.optimistically(async () => {
        const live = await read();
        if (!live) return;
        const { uid, finalizers = [] } = live.metadata;
        const metadata = { ...live.metadata, finalizers: finalizers.filter((each) => each !== FINALIZER) };
        try {
          await store(api, sync, { kind: 'ConfigMap', name, live }, { metadata });
          const path = pathOf('ConfigMap', sync.namespace, name);
          if (!live.metadata.deletionTimestamp)
            await api.send({ method: 'DELETE', path, body: { preconditions: { uid } } });
        } catch (error) {
          if (!hasStatus(error, 404)) throw error;
        }
      }),
  };
}
