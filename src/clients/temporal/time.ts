import type { google } from '@temporalio/proto';

/** Milliseconds since the epoch. Undefined for a time that was never set, which Go may send as year 1 or 1970. */
export function millis(time: google.protobuf.ITimestamp | null | undefined): number | undefined {
  const seconds = time?.seconds ?? 0;
  const value =
    (typeof seconds === 'number' ? seconds : seconds.toNumber()) * 1000 + Math.floor((time?.nanos ?? 0) / 1e6);
  return value > 0 ? value : undefined;
}
