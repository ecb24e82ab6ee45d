import { Readable } from 'node:stream';
import { buffer } from 'node:stream/consumers';
import { createGzip, gunzipSync } from 'node:zlib';
import { withoutFailureText } from '../../core/failure-text.js';
import type { Strings } from '../../core/labels.js';
import { LABEL } from '../../core/labels.js';
import type { Part } from '../../core/names.js';
import { partName } from '../../core/names.js';
import { InputError } from '../../core/problem.js';
import { refuseNewer } from '../../stored/format.js';
import type { Api } from './api.js';
import type { ConfigMap, SyncRef } from './kinds.js';
import { isOurs, newObject, pathOf } from './kinds.js';
import { store } from './objects.js';

// The status, the history and the outbox are each gzipped JSON under one key of a ConfigMap that the Jobs make.

/** A ConfigMap holds 1 MiB. */
export const ROOM = 900 * 1024;

/** A large package's report is tens of megabytes of JSON, which is never held whole. */
export function pack(record: object): Promise<Buffer> {
  return buffer(Readable.from(jsonInPieces(record)).pipe(createGzip()));
}

/** Packs a record of up to `longest` entries as base64, halving their number until it fits a ConfigMap or has only one. */
export async function packToFit(longest: number, recordOf: (most: number) => object): Promise<string> {
  for (let most = longest; ; most = Math.ceil(most / 2)) {
    const packed = await pack(recordOf(most));
    if (packed.length <= ROOM || most === 1) return packed.toString('base64');
  }
}

/** A record's JSON, with each element of its lists as a piece of its own. */
function* jsonInPieces(record: object): Iterable<string> {
  yield '{';
  const fields = Object.entries(record).filter(([, value]) => value !== undefined);
  for (const [place, [key, value]] of fields.entries()) {
    yield `${place > 0 ? ',' : ''}${JSON.stringify(key)}:${Array.isArray(value) ? '[' : JSON.stringify(value)}`;
    if (!Array.isArray(value)) continue;
    for (const [index, element] of value.entries()) yield `${index > 0 ? ',' : ''}${JSON.stringify(element)}`;
    yield ']';
  }
  yield '}';
}

function withoutQuotedFailure(_: string, value: unknown): unknown {
  return typeof value === 'string' ? withoutFailureText(value) : value;
}

export class DamagedRecord extends InputError {}

/** The record in a ConfigMap, or undefined if it has none. `mend` says what to do about a damaged one. */
export function unpack<T extends { readonly format: 1 }>(
  sync: SyncRef,
  live: ConfigMap | undefined,
  key: string,
  mend: string,
  isWhole: (record: T) => boolean,
): T | undefined {
  const packed = live?.binaryData?.[key];
  if (!live || packed === undefined) return undefined;
  const file = `ConfigMap ${sync.namespace}/${live.metadata.name}`;
  const damaged = () => new DamagedRecord({ file, field: key, message: 'It is damaged.', mend });
  let record: T | null;
  try {
    const text = gunzipSync(Buffer.from(packed, 'base64')).toString();
    // A reviver is slow, and a report can be large.
    record = JSON.parse(text, text.includes('with the message') ? withoutQuotedFailure : undefined);
  } catch {
    throw damaged();
  }
  refuseNewer('It', record, file, 1);
  if (record?.format !== 1 || !isWhole(record)) throw damaged();
  return record;
}

export function readPart(api: Api, sync: SyncRef, part: Part): Promise<ConfigMap | undefined> {
  return api.get<ConfigMap>(pathOf('ConfigMap', sync.namespace, partName(sync.name, part)));
}

type Revision = Partial<Record<'binaryData' | 'labels' | 'annotations', Strings>>;

/** Reads the ConfigMap, and stores what `revise` makes of it, again if someone else wrote between the two. */
export function revisePart(
  api: Api,
  sync: SyncRef,
  part: Part,
  revise: (live: ConfigMap | undefined) => Promise<Revision | undefined>,
): Promise<void> {
  const name = partName(sync.name, part);
  return api.optimistically(async () => {
    const live = await readPart(api, sync, part);
    if (live && !isOurs(live, sync)) {
      throw new Error(`ConfigMap ${name} lacks the label ${LABEL.sync}=${sync.name}, so it is left alone.`);
    }
    const revision = await revise(live);
    if (!revision) return;
    const { metadata } = live ?? newObject('ConfigMap', sync, name);
    const labels = { ...metadata.labels, ...revision.labels };
    const annotations = { ...live?.metadata.annotations, ...revision.annotations };
    const fields = {
      metadata: { ...metadata, labels, annotations },
      binaryData: revision.binaryData ?? live?.binaryData,
      // The API server refuses a key that is under both, as it would be if someone had put text in the record's place.
      data: Object.fromEntries(Object.entries(live?.data ?? {}).filter(([key]) => !revision.binaryData?.[key])),
    };
    await store(api, sync, { kind: 'ConfigMap', name, live }, fields);
  });
}
