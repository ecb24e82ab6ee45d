import type { Context } from '../../../core/context.js';
import { MINUTE, SECOND } from '../../../core/duration.js';
import type { Item } from '../../../core/item.js';
import { shortHash } from '../../../core/names.js';
import type { NamespaceEntry } from '../entry.js';
import type { CloudOperation, CloudRequest } from '../types.js';
import { keyOf } from './entry.js';
import { errorOf, type Live } from './lookup.js';

/** How long Cloud's reads, and a new namespace's permissions, may trail a finished write. */
export const LAG = 2 * MINUTE;
const RETRY_FAILED_AFTER = MINUTE;
const DEFAULT_POLL = 2 * SECOND;

/** Where the entry's stored Cloud write stands. `idle`: there is none, or it was never sent. */
export type Progress =
  | { readonly state: 'idle' }
  | { readonly state: 'unreadable'; readonly error: string }
  | { readonly state: 'running'; readonly until: number }
  | { readonly state: 'ended'; readonly type: string; readonly at: number; readonly result: CloudOperation };

export function nextPoll({ now }: Context, gap = DEFAULT_POLL): number {
  return now + gap;
}

/** When to look again at a namespace that is busy with an operation, whoever started it. */
export function nextPollOf(context: Context, live: Live): number {
  if (live.backend !== 'cloud' || live.operationId === undefined) return nextPoll(context);
  const { fullName: namespace, operationId } = live;
  const fact = context.look({ type: 'cloud-namespace-operation', namespace, operationId });
  return nextPoll(context, fact.state === 'known' ? fact.value.checkAfter : undefined);
}

export function follow(context: Context, entry: NamespaceEntry): { entry: NamespaceEntry; progress: Progress } {
  const { operation } = entry;
  if (!operation) return { entry, progress: { state: 'idle' } };
  const fact = context.look({ type: 'cloud-namespace-operation', namespace: entry.name, operationId: operation.id });
  if (fact.state === 'absent' && operation.endedAt === undefined) return { entry, progress: { state: 'idle' } };
  if (fact.state === 'failed' || fact.state === 'unread') {
    return { entry, progress: { state: 'unreadable', error: errorOf(fact) } };
  }
  const result: CloudOperation = fact.state === 'known' ? fact.value : { state: 'untraced' };
  if (result.state === 'running') {
    return { entry, progress: { state: 'running', until: nextPoll(context, result.checkAfter) } };
  }
  const at = operation.endedAt ?? context.now;
  return {
    entry: { ...entry, operation: { ...operation, endedAt: at } },
    progress: { state: 'ended', type: operation.type, at, result },
  };
}

/** Cloud's words, for as long as a failed operation is not to be tried again. */
export function recentFailure({ now }: Context, progress: Progress): string | undefined {
  if (progress.state !== 'ended' || progress.result.state !== 'failed') return undefined;
  return now < progress.at + RETRY_FAILED_AFTER ? (progress.result.failure ?? 'no reason was given') : undefined;
}

/** Whether a write has lately gone through, so that reads may not show it yet. */
export function isLagging({ now }: Context, progress: Progress): boolean {
  return progress.state === 'ended' && progress.result.state !== 'failed' && now < progress.at + LAG;
}

/**
 * Gives the item its action, and the entry that action's operation ID. A request that may not have arrived keeps its
 * ID, so Cloud runs it once however often it is sent. An ID is never reused with another body, or after it ended.
 */
export function dispatch(
  context: Context,
  entry: NamespaceEntry,
  progress: Progress,
  request: CloudRequest,
  item: Item,
): { entry: NamespaceEntry; items: Item[] } {
  const digest = shortHash(JSON.stringify(request), 12);
  const stored = entry.operation?.digest === digest ? entry.operation : undefined;
  if (stored && isLagging(context, progress)) {
    const reason = request.type === 'delete-cloud-namespace' ? 'namespace-deleting' : 'namespace-settling';
    const message = `Cloud has taken the request for namespace ${entry.name}, but does not show the result yet.`;
    return { entry, items: [{ reason, message, until: nextPoll(context) }] };
  }
  // In time even an unsent ID is replaced, in case Cloud remembers a refusal under it.
  const operation =
    stored && progress.state === 'idle' && context.now < stored.storedAt + LAG
      ? stored
      : { id: newToken(context, entry, digest), type: request.type, digest, storedAt: context.now };
  return { entry: { ...entry, operation }, items: [{ ...item, action: { ...request, operationId: operation.id } }] };
}

/** Unique to this package, namespace, purpose and moment. Shaped as a UUID, which is what Cloud's own clients send. */
export function newToken({ intent, now }: Context, entry: NamespaceEntry, purpose: string): string {
  const hash = shortHash(JSON.stringify([intent.identity, keyOf(entry), purpose, now]), 30);
  return hash.replace(/^(.{8})(.{4})(.{3})(.{3})/, '$1-$2-4$3-8$4-');
}
