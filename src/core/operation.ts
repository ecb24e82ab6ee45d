import * as z from 'zod';
import type { CommonContext } from './context.js';
import { MINUTE, SECOND } from './duration.js';
import type { Fact } from './facts.js';
import { whyUnread } from './facts.js';
import { shortHash } from './hash.js';

/** How long a server's reads, and the permissions for something new, may trail a finished write. */
export const LAG = 2 * MINUTE;
const RETRY_FAILED_AFTER = MINUTE;
const DEFAULT_POLL = 2 * SECOND;

export interface OperationResult {
  /** `untraced`: Cloud accepted it from this process, but does not report on it. */
  readonly state: 'running' | 'fulfilled' | 'failed' | 'untraced';
  /** In Cloud's words. */
  readonly failure?: string | undefined;
  /** The gap that Cloud asks for between polls. */
  readonly checkAfter?: number | undefined;
  readonly startedAt?: number | undefined;
  readonly finishedAt?: number | undefined;
}

/** The latest slow write, stored before it is sent. `endedAt` is when it was first seen not to be running. */
export const storedOperationSchema = z.object({
  id: z.string(),
  type: z.string(),
  digest: z.string(),
  storedAt: z.number(),
  endedAt: z.number().optional(),
});

export type StoredOperation = z.infer<typeof storedOperationSchema>;

/** Where a stored operation stands. `idle`: there is none, or it was never sent. */
export type Progress =
  | { readonly state: 'idle' }
  | { readonly state: 'unreadable'; readonly error: string }
  | { readonly state: 'running'; readonly until: number }
  | { readonly state: 'ended'; readonly type: string; readonly at: number; readonly result: OperationResult };

export function nextPoll({ now }: CommonContext, gap = DEFAULT_POLL): number {
  return now + gap;
}

/** The server's words, for as long as a failed operation is not to be tried again. */
export function recentFailure({ now }: CommonContext, progress: Progress): string | undefined {
  if (progress.state !== 'ended' || progress.result.state !== 'failed') return undefined;
  return now < progress.at + RETRY_FAILED_AFTER ? (progress.result.failure ?? 'no reason was given') : undefined;
}

/** Whether a write has lately gone through, so that reads may not show it yet. */
export function isLagging({ now }: CommonContext, progress: Progress): boolean {
  return progress.state === 'ended' && progress.result.state !== 'failed' && now < progress.at + LAG;
}

/** Where an operation stands by the server's answer, and the operation as the ledger should now have it. */
export function followOperation(
  context: CommonContext,
  operation: StoredOperation,
  fact: Fact<OperationResult>,
): { operation: StoredOperation; progress: Progress } {
  if (fact.state === 'absent' && operation.endedAt === undefined) return { operation, progress: { state: 'idle' } };
  if (fact.state === 'failed' || fact.state === 'unread') {
    return {
      operation,
      progress: { state: 'unreadable', error: whyUnread(fact) },
    };
  }
  const result: OperationResult = fact.state === 'known' ? fact.value : { state: 'untraced' };
  if (result.state === 'running') {
    return { operation, progress: { state: 'running', until: nextPoll(context, result.checkAfter) } };
  }
  const at = operation.endedAt ?? context.now;
  return { operation: { ...operation, endedAt: at }, progress: { state: 'ended', type: operation.type, at, result } };
}

/**
 * The operation to send a request under, or undefined if it has lately gone through. A request that may not have arrived
 * keeps its ID, so the server runs it once however often it is sent. An ID is never reused with another body, or after it ended.
 */
export function operationFor(
  context: CommonContext,
  key: string,
  latest: StoredOperation | undefined,
  progress: Progress,
  request: { readonly type: string },
): StoredOperation | undefined {
  const digest = shortHash(JSON.stringify(request), 12);
  const stored = latest?.digest === digest ? latest : undefined;
  if (stored && isLagging(context, progress)) return undefined;
  // In time even an unsent ID is replaced, in case the server remembers a refusal under it.
  if (stored && progress.state === 'idle' && context.now < stored.storedAt + LAG) return stored;
  return { id: newToken(context, key, digest), type: request.type, digest, storedAt: context.now };
}

/** Unique to this package, ledger key, purpose and moment. Shaped as a UUID, which is what Cloud's own clients send. */
export function newToken({ intent, now }: CommonContext, key: string, purpose: string): string {
  const hash = shortHash(JSON.stringify([intent.identity, key, purpose, now]), 30);
  return hash.replace(/^(.{8})(.{4})(.{3})(.{3})/, '$1-$2-4$3-8$4-');
}
