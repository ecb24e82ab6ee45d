import type { Context } from '../../../core/context.js';
import type { Item } from '../../../core/item.js';
import type { Progress } from '../../../core/operation.js';
import { followOperation, nextPoll, operationFor } from '../../../core/operation.js';
import type { NamespaceEntry } from '../entry.js';
import type { CloudRequest } from '../types.js';
import { keyOf } from './entry.js';
import type { Live } from './lookup.js';

/** When to look again at a namespace that is busy with an operation, whoever started it. */
export function nextPollOf(context: Context, live: Live): number {
  if (live.backend !== 'cloud' || live.operationId === undefined) return nextPoll(context);
  const { fullName: namespace, operationId } = live;
  const fact = context.look({ type: 'cloud-namespace-operation', namespace, operationId });
  return nextPoll(context, fact.state === 'known' ? fact.value.checkAfter : undefined);
}

export function follow(context: Context, entry: NamespaceEntry): { entry: NamespaceEntry; progress: Progress } {
  if (!entry.operation) return { entry, progress: { state: 'idle' } };
  const fact = context.look({
    type: 'cloud-namespace-operation',
    namespace: entry.name,
    operationId: entry.operation.id,
  });
  const { operation, progress } = followOperation(context, entry.operation, fact);
  return { entry: { ...entry, operation }, progress };
}

/** Gives the item its action, and the entry that action's operation. */
export function dispatch(
  context: Context,
  entry: NamespaceEntry,
  progress: Progress,
  request: CloudRequest,
  item: Item,
): { entry: NamespaceEntry; items: Item[] } {
  const operation = operationFor(context, keyOf(entry), entry.operation, progress, request);
  if (!operation) {
    const reason = request.type === 'delete-cloud-namespace' ? 'namespace-deleting' : 'namespace-settling';
    const message = `Cloud has taken the request for namespace ${entry.name}, but does not show the result yet.`;
    return { entry, items: [{ reason, message, until: nextPoll(context) }] };
  }
  return { entry: { ...entry, operation }, items: [{ ...item, action: { ...request, operationId: operation.id } }] };
}
