import pLimit from 'p-limit';
import type { Ledger } from '../../core/ledger.js';
import { partName } from '../../core/names.js';
import type { LedgerStore } from '../../core/ports.js';
import { decodeLedger, EMPTY_LEDGER, encodeLedger } from '../../stored/ledger.js';
import type { Api } from './api.js';
import type { ConfigMap, SyncRef } from './kinds.js';
import { store } from './objects.js';
import { readPart } from './records.js';

const KEY = 'ledger.json';

export function configMapLedger(api: Api, sync: SyncRef): LedgerStore {
  const name = partName(sync.name, 'ledger');
  const inTurn = pLimit(1);

  async function read(): Promise<{ live: ConfigMap | undefined; ledger: Ledger }> {
    const live = await readPart(api, sync, 'ledger');
    const where = `ConfigMap ${sync.namespace}/${name}, key ${KEY}`;
    return { live, ledger: live ? decodeLedger(live.data?.[KEY] ?? '', where) : EMPTY_LEDGER };
  }

  async function update(change: (ledger: Ledger) => Ledger): Promise<Ledger> {
    const { live, ledger } = await read();
    const next = change(ledger);
    const text = encodeLedger(next);
    if (text !== encodeLedger(ledger)) {
      await store(api, sync, { kind: 'ConfigMap', name, live }, { data: { ...live?.data, [KEY]: text } });
    }
    return next;
  }

  return {
    load: async () => (await read()).ledger,
    update: (change) => inTurn(() => api.optimistically(() => update(change))),
  };
}
