// The URL is a secret, and a library's error or a receiver's answer may quote it. So every error here is in our own words.
import { readFile } from 'node:fs/promises';
import { join } from 'node:path';
import { formatDuration, SECOND } from '../../core/duration.js';
import type { KeyRef } from '../../core/intent.js';
import { isPlainUrl } from '../../manifests/sync/fields.js';

const DEADLINE = 5 * SECOND;
const ABOUT_THE_BODY = [400, 413, 422];

/** The receiver works, and may well take another event. */
export class BodyRefused extends Error {}

export async function readUrl(mounts: string, { name, key }: KeyRef): Promise<string> {
  const text = await readFile(join(mounts, name, key), 'utf8').catch(({ code }: NodeJS.ErrnoException) => {
    throw new Error(code === 'ENOENT' ? 'The Secret or its key is missing.' : `The key cannot be read (${code}).`);
  });
  const url = text.trim();
  if (!isPlainUrl(url)) throw new Error('The key does not hold an HTTP URL without a user name and password.');
  return url;
}

export async function post(url: string, body: object): Promise<void> {
  const response = await fetch(url, {
    method: 'POST',
    headers: { 'content-type': 'application/json' },
    body: JSON.stringify(body),
    redirect: 'manual',
    signal: AbortSignal.timeout(DEADLINE),
  }).catch(({ name, cause }: Error & { cause?: { code?: unknown } }) => {
    if (name === 'TimeoutError') throw new Error(`It did not answer within ${formatDuration(DEADLINE)}.`);
    throw new Error(`It could not be reached${typeof cause?.code === 'string' ? ` (${cause.code})` : ''}.`);
  });
  await response.body?.cancel().catch(() => {});
  const { ok, status } = response;
  if (status >= 300 && status < 400) throw new Error('It answered with a redirect, which is not followed.');
  if (!ok) throw new (ABOUT_THE_BODY.includes(status) ? BodyRefused : Error)(`It answered HTTP ${status}.`);
}
