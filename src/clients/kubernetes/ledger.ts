// The ledger is stored before every write to Temporal, so sending all of it each time would cost the square of a
// package's size. A large one therefore gets each changed entry under a key of its own, which overrides `ledger.json`.
// Once those add up to the size of the ledger, it is written whole again.
import pLimit from 'p-limit';
import { shortHash } from '../../core/hash.js';
import { partName } from '../../core/names.js';
import type { Ledger, LedgerEdit, LedgerStore } from '../../kinds/index.js';
import { decodeLedger, EMPTY_LEDGER, editsBetween, encodeLedger } from '../../stored/ledger.js';
import { type Api, ignoreStatus } from './api.js';
import { type ConfigMap, pathOf, type SyncRef } from './kinds.js';
import { store } from './objects.js';
import { ROOM } from './records.js';
import { isUnchanged, versionAfter } from './resource-version.js';

const KEY = 'ledger.json';
const ENTRY = 'entry-';
/** A ledger below this size is always written whole. */
const SMALL = 8 * 1024;

/** The ledger as it was last read or written. */
interface Snapshot {
  readonly live?: ConfigMap;
  readonly ledger: Ledger;
  /** How many bytes of single entries may still be sent. None until this process has written it whole. */
  readonly allowance: number;
}

/** The installation is not stored, but comes from the ConfigMap's UID. So a copy in another cluster is another one. */
function installedIn(live: ConfigMap | undefined, ledger: Ledger): Ledger {
  return { ...ledger, installation: live && shortHash(live.metadata.uid, 12) };
}

const keyOf = ({ table, key }: LedgerEdit) => `${ENTRY}${shortHash(`${table} ${key}`, 24)}.json`;

export function configMapLedger(api: Api, sync: SyncRef): LedgerStore {
  const name = partName(sync.name, 'ledger');
  const path = pathOf('ConfigMap', sync.namespace, name);
  const inTurn = pLimit(1);
  let last: Snapshot | undefined;

  async function read(): Promise<Snapshot> {
    if (last?.live && (await isUnchanged(api, path, last.live.metadata.resourceVersion))) return last;
    const live = await api.get<ConfigMap>(path);
    if (!live) return { ledger: EMPTY_LEDGER, allowance: 0 };
    const { [KEY]: text = '', ...others } = live.data ?? {};
    const at = (key: string) => `ConfigMap ${sync.namespace}/${name}, key ${key}`;
    const edits = Object.entries(others).filter(([key]) => key.startsWith(ENTRY));
    const ledger = decodeLedger(
      text,
      at(KEY),
      edits.map(([key, edit]) => [edit, at(key)]),
    );
    last = { live, ledger: installedIn(live, ledger), allowance: 0 };
    return last;
  }

  async function writeWhole({ live }: Snapshot, next: Ledger): Promise<Snapshot> {
    const text = encodeLedger({ ...next, installation: undefined });
    const others = Object.entries(live?.data ?? {}).filter(([key]) => !key.startsWith(ENTRY));
    const data = { ...Object.fromEntries(others), [KEY]: text };
    const stored = (await store(api, sync, { kind: 'ConfigMap', name, live }, { data })).body as ConfigMap;
    const size = Buffer.byteLength(text);
    return {
      live: stored,
      ledger: installedIn(stored, next),
      allowance: size < SMALL ? 0 : Math.min(size, ROOM - size),
    };
  }

  /** Undefined if the ledger must be written whole. */
  async function writeEntries({ live, allowance }: Snapshot, next: Ledger, edits: readonly LedgerEdit[]) {
    const data = Object.fromEntries(edits.map((edit) => [keyOf(edit), JSON.stringify(edit)]));
    const left = allowance - Buffer.byteLength(JSON.stringify(data));
    if (!live || left < 0) return undefined;
    const body = { metadata: { resourceVersion: live.metadata.resourceVersion }, data };
    // A person, or a Role that an earlier release rendered, may have only the right to update.
    const resourceVersion = await versionAfter(api, { method: 'PATCH', path, body }).catch(ignoreStatus(403));
    if (resourceVersion === undefined) return undefined;
    return { live: { ...live, metadata: { ...live.metadata, resourceVersion } }, ledger: next, allowance: left };
  }

  async function update(change: (ledger: Ledger) => Ledger): Promise<Ledger> {
    const before = await read();
    const next = installedIn(before.live, change(before.ledger));
    const edits = editsBetween(before.ledger, next);
    if (edits?.length === 0) return next;
    last = (edits && (await writeEntries(before, next, edits))) ?? (await writeWhole(before, next));
    return last.ledger;
  }

  return {
    load: () => inTurn(async () => (await read()).ledger),
    update: (change) => inTurn(() => api.optimistically(() => update(change))),
  };
}
