import pLimit from 'p-limit';
import { shortHash } from '../../core/hash.js';
import type { Ledger } from '../../core/ledger.js';
import { partName } from '../../core/names.js';
import type { LedgerStore } from '../../core/ports.js';
import { decodeLedger, EMPTY_LEDGER, encodeLedger } from '../../stored/ledger.js';
import type { Api } from './api.js';
import type { ConfigMap, SyncRef } from './kinds.js';
import { store } from './objects.js';
import { readPart } from './records.js';

const KEY = 'ledger.json';

/** The installation is not stored, but comes from the ConfigMap's UID. So a copy in another cluster is another one. */
function installedIn(live: ConfigMap | undefined, ledger: Ledger): Ledger {
  return { ...ledger, installation: live && shortHash(live.metadata.uid, 12) };
}

const textOf = (ledger: Ledger) => encodeLedger({ ...ledger, installation: undefined });

export function configMapLedger(api: Api, sync: SyncRef): LedgerStore {
  const name = partName(sync.name, 'ledger');
  const inTurn = pLimit(1);

  async function read(): Promise<{ live: ConfigMap | undefined; ledger: Ledger }> {
    const live = await readPart(api, sync, 'ledger');
    const where = `ConfigMap ${sync.namespace}/${name}, key ${KEY}`;
    return { live, ledger: live ? installedIn(live, decodeLedger(live.data?.[KEY] ?? '', where)) : EMPTY_LEDGER };
  }

  async function update(change: (ledger: Ledger) => Ledger): Promise<Ledger> {
    const { live, ledger } = await read();
    const next = change(ledger);
    const text = textOf(next);
    if (text === textOf(ledger)) return installedIn(live, next);
    const stored = await store(api, sync, { kind: 'ConfigMap', name, live }, { data: { ...live?.data, [KEY]: text } });
    return installedIn(stored.body as ConfigMap, next);
  }

  return {
    load: async () => (await read()).ledger,
    update: (change) => inTurn(() => api.optimistically(() => update(change))),
  };
}
