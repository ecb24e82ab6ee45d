import type { temporal } from '@temporalio/proto';

type Payload = temporal.api.common.v1.IPayload;

/** Stands for a payload that is not plain JSON, such as one that a codec has encrypted. */
export const OPAQUE = Symbol('opaque payload');

export function toPayload(value: unknown): Payload {
  return { metadata: { encoding: Buffer.from('json/plain') }, data: Buffer.from(JSON.stringify(value)) };
}

export function fromPayload({ metadata, data }: Payload): unknown {
  const encoding = Buffer.from(metadata?.encoding ?? []).toString();
  if (encoding !== 'json/plain') return encoding === 'binary/null' ? null : OPAQUE;
  try {
    return JSON.parse(Buffer.from(data ?? []).toString());
  } catch {
    return OPAQUE;
  }
}

/** Undefined unless the payload holds text that is not empty. */
export function textIn(payload: Payload | null | undefined): string | undefined {
  const value = payload && fromPayload(payload);
  return typeof value === 'string' && value !== '' ? value : undefined;
}
