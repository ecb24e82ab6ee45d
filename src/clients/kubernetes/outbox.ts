import { canonicalJson } from '../../core/canonical.js';
import { type Outbox, outboxSchema } from '../../stored/outbox.js';
import type { Api } from './api.js';
import type { ConfigMap, SyncRef } from './kinds.js';
import { DamagedRecord, packToFit, readPart, revisePart, unpack } from './records.js';

const KEY = 'outbox.json.gz';
const LONGEST_QUEUE = 500;

/** A damaged outbox only begins anew. */
function outboxIn(sync: SyncRef, live: ConfigMap | undefined): Outbox | undefined {
  try {
    return unpack<Outbox>(sync, live, KEY, '', (record) => outboxSchema.safeParse(record).success);
  } catch (error) {
    if (error instanceof DamagedRecord) return undefined;
    throw error;
  }
}

export async function readOutbox(api: Api, sync: SyncRef): Promise<Outbox | undefined> {
  return outboxIn(sync, await readPart(api, sync, 'outbox'));
}

/** Stores the outbox that `revise` gives, less its oldest events if it has too many. Gives the result of its last call. */
export async function reviseOutbox<T extends { readonly outbox: Outbox }>(
  api: Api,
  sync: SyncRef,
  revise: (stored: Outbox | undefined) => T,
): Promise<T> {
  let result: T | undefined;
  await revisePart(api, sync, 'outbox', async (live) => {
    const stored = outboxIn(sync, live);
    result = revise(stored);
    const { outbox } = result;
    if (stored && canonicalJson(outbox) === canonicalJson(stored)) return undefined;
    const packed = await packToFit(LONGEST_QUEUE, (most) => ({ ...outbox, queue: outbox.queue.slice(-most) }));
    return { binaryData: { [KEY]: packed } };
  });
  return result as T;
}
