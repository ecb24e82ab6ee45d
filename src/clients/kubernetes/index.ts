import { setMaxListeners } from 'node:events';
import pLimit from 'p-limit';
import { SECOND } from '../../core/duration.js';
import type { InputRef } from '../../core/intent.js';
import { INTENT_KEY } from '../../core/job-contract.js';
import { partName } from '../../core/names.js';
import type { Env } from '../../core/ports.js';
import { InputError, messageOf } from '../../core/problem.js';
import { IN_CLUSTER } from '../../kinds/registry.js';
import type { HistoryEntry } from '../../stored/history.js';
import type { Outbox } from '../../stored/outbox.js';
import { Api, hasStatus } from './api.js';
import { findAccess } from './config.js';
import { type ClusterEvent, recordEvent } from './events.js';
import { appendHistory, readHistory } from './history.js';
import { deleteStaleJobs, lastDeployAt } from './hook-jobs.js';
import { readInput } from './input.js';
import { keptObjects } from './kept.js';
import { type ConfigMap, pathOf, type SyncRef } from './kinds.js';
import { leaseLock } from './lease.js';
import { configMapLedger } from './ledger.js';
import { readOutbox, reviseOutbox } from './outbox.js';
import { isUnchanged } from './resource-version.js';
import { appliedOf, listPackages, readStatus, reviseStatus, type Status } from './status.js';
import { removeStranded } from './stranded.js';
import { teardownGuard } from './teardown-guard.js';
import { applicationOf, isAppliedByArgo } from './tracking.js';
import { watcherDeployment } from './watcher.js';

/** How long a pass that was stopped may go on finishing its writes and recording what it did. */
const GRACE = 3 * SECOND;
/** A smaller difference between two clocks may be only rounding, or the time that an answer took. */
const SKEW = 2 * SECOND;

/** One package's objects in a cluster. */
export type Cluster = Readonly<Awaited<ReturnType<typeof openCluster>>>;

/** Aborts `delay` after `signal` does, and may have any number of calls listening. */
function following(signal: AbortSignal | undefined, delay: number): AbortSignal {
  const follower = new AbortController();
  setMaxListeners(0, follower.signal);
  const follow = () => (delay > 0 ? setTimeout(() => follower.abort(), delay).unref() : follower.abort());
  if (signal?.aborted) follow();
  else signal?.addEventListener('abort', follow, { once: true });
  return follower.signal;
}

export async function openCluster(
  sync: SyncRef,
  { env, signal }: { readonly env: Env; readonly signal?: AbortSignal | undefined },
) {
  const api = new Api(await findAccess(env), following(signal, 0));
  const records = api.until(following(signal, GRACE));
  let lastIntent: ConfigMap | undefined;

  /** The whole of it is fetched only if it has changed. */
  async function liveIntent(through: Api): Promise<ConfigMap | undefined> {
    const [path, known] = [pathOf('ConfigMap', sync.namespace, partName(sync.name, 'intent')), lastIntent];
    if (known && (await isUnchanged(through, path, known.metadata.resourceVersion))) return known;
    lastIntent = await through.get<ConfigMap>(path);
    return lastIntent;
  }

  return {
    backend: {
      ...(await IN_CLUSTER.backend({ api, records, sync })),
      readInput: (ref: InputRef) => readInput(api, sync.namespace, env, ref),
    },
    lock: leaseLock(api, sync),
    ledger: configMapLedger(records, sync),
    teardownGuard: teardownGuard(records, sync),
    watcher: watcherDeployment(api, sync),
    kept: keptObjects(api, sync),
    async readIntent() {
      const live = await liveIntent(api);
      if (!live) return undefined;
      const text = live.data?.[INTENT_KEY];
      if (text !== undefined)
        return {
          text,
          uid: live.metadata.uid,
          applied: appliedOf(live),
          application: applicationOf(live),
          isFromArgo: isAppliedByArgo(live),
        };
      const file = `ConfigMap ${sync.namespace}/${partName(sync.name, 'intent')}`;
      throw new InputError({
        file,
        field: INTENT_KEY,
        message: 'The key is missing.',
        mend: 'Sync the package again.',
      });
    },
    /** How far the API server's clock was ahead of this machine's at the last read, or 0 if they agree. */
    clockLead: () => (Math.abs(api.clockLead) > SKEW ? api.clockLead : 0),
    reviseStatus: (revise: Parameters<typeof reviseStatus>[2]) => reviseStatus(records, sync, revise),
    appendHistory: (entries: readonly HistoryEntry[], pass: Parameters<typeof appendHistory>[3]) =>
      appendHistory(records, sync, entries, pass, () => liveIntent(records)),
    readHistory: () => readHistory(api, sync),
    readOutbox: () => readOutbox(records, sync),
    reviseOutbox: <T extends { readonly outbox: Outbox }>(revise: (stored: Outbox | undefined) => T) =>
      reviseOutbox(records, sync, revise),
    readStatus: () => readStatus(api, sync),
    async recordEvent(event: ClusterEvent) {
      const intent = lastIntent ?? (await liveIntent(records));
      await recordEvent(records, sync, intent?.metadata.uid, event);
    },
    lastDeployAt: () => lastDeployAt(api, sync),
    deleteStaleJobs: (digest: string) => deleteStaleJobs(api, sync, digest),
    removeStranded: () => removeStranded(api, sync),
  };
}

/** The status of every package in one Kubernetes namespace, or in all. */
export async function listStatuses(env: Env, namespace: string | undefined): Promise<(SyncRef & Status)[]> {
  const api = new Api(await findAccess(env), undefined);
  const packages = await listPackages(api, namespace).catch((error: unknown) => {
    if (namespace !== undefined || !hasStatus(error, 403)) throw error;
    throw new InputError({ message: 'You may not list the ConfigMaps of every namespace.', mend: 'Give --namespace.' });
  });
  const unreadable = (error: unknown): Status => ({ health: { status: 'Degraded', message: messageOf(error) } });
  const statuses = await pLimit(8).map(packages, (sync) => readStatus(api, sync).catch(unreadable));
  return packages.flatMap((sync, index) => (statuses[index] ? { ...sync, ...statuses[index] } : []));
}
