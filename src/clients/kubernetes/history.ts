import { isDeepStrictEqual } from 'node:util';
import { groupBy } from '../../core/groups.js';
import { GROUP } from '../../core/labels.js';
import type { ReasonCode } from '../../kinds/index.js';
import { REASONS } from '../../kinds/reasons.js';
import type { History, HistoryEntry } from '../../stored/history.js';
import type { Api } from './api.js';
import type { ConfigMap, SyncRef } from './kinds.js';
import { packToFit, readPart, revisePart, unpack } from './records.js';
import { argoTracking, TRACKED } from './tracking.js';

const KEY = 'history.json.gz';
/** Cleanup has a quota of its own, so that a large prune does not push the rollouts out. */
const MOST_OF_EACH = 1000;
/** A pipeline may set this on the intent's ConfigMap, where the engine does not tell the commit. */
const COMMIT_ANNOTATION = `${GROUP}/commit`;

interface StoredHistory extends History {
  /** The last commit that a hook Job named, and the digest of its intent. */
  readonly synced?: { readonly commit: string; readonly digest: string } | undefined;
}

function historyIn(sync: SyncRef, live: ConfigMap | undefined): StoredHistory | undefined {
  const isWhole = ({ entries }: StoredHistory) =>
    Array.isArray(entries) &&
    entries.every((entry) => typeof entry?.time === 'string' && typeof entry.message === 'string');
  return unpack(sync, live, KEY, 'Delete the ConfigMap, and a new history begins.', isWhole);
}

function latest(entries: readonly HistoryEntry[], most: number): HistoryEntry[] {
  const isCleanup = ({ reason }: HistoryEntry) => REASONS[reason as ReasonCode]?.concern === 'cleanup';
  const kept = new Set([...groupBy(entries, isCleanup).values()].flatMap((group) => group.slice(-most)));
  return entries.filter((entry) => kept.has(entry));
}

/** Every pass reports a rejection for as long as it stands, and may meet the same failure. Each is recorded once. */
function isRepeat(entries: readonly HistoryEntry[], entry: HistoryEntry): boolean {
  if (entry.type === 'command' || (entry.type === 'write' && entry.error === undefined)) return false;
  const fields = ['type', 'worker', 'temporalNamespace', 'buildId', 'message', 'error'] as const;
  return entries.some((other) => fields.every((field) => other[field] === entry[field]));
}

/** Adds entries for a pass of the intent with this digest. `commit` is known to hook Jobs, and is kept for the sweeps. */
export function appendHistory(
  api: Api,
  sync: SyncRef,
  added: readonly HistoryEntry[],
  pass: { readonly digest: string; readonly commit?: string | undefined },
  liveIntent: () => Promise<ConfigMap | undefined>,
): Promise<void> {
  return revisePart(api, sync, 'history', async (live) => {
    const stored = historyIn(sync, live) ?? { format: 1, entries: [] };
    const synced = pass.commit === undefined ? stored.synced : { commit: pass.commit, digest: pass.digest };
    const isKnown = synced?.digest === pass.digest && pass.commit === undefined && live?.metadata.labels?.[TRACKED];
    const intent = isKnown ? undefined : await liveIntent();
    // Argo CD shows its users only what is a part of the Application.
    const tracking = intent && argoTracking(sync, 'history', intent);
    const commit = synced?.digest === pass.digest ? synced.commit : intent?.metadata.annotations?.[COMMIT_ANNOTATION];
    const entries = [...stored.entries];
    for (const entry of added) if (!isRepeat(entries, entry)) entries.push({ ...entry, commit });
    if (entries.length === stored.entries.length && isDeepStrictEqual(synced, stored.synced)) return undefined;
    const packed = await packToFit(MOST_OF_EACH, (most) => ({ ...stored, synced, entries: latest(entries, most) }));
    return { ...tracking, binaryData: { [KEY]: packed } };
  });
}

export async function readHistory(api: Api, sync: SyncRef): Promise<readonly HistoryEntry[] | undefined> {
  return historyIn(sync, await readPart(api, sync, 'history'))?.entries;
}
