import type { ContextOf } from '../../core/context.js';
import type { ItemOf } from '../../core/item.js';
import { followOperation, nextPoll, operationFor, type Progress, recentFailure } from '../../core/operation.js';
import { find, identify } from './identity.js';
import { type OwnedDecision, type OwnedKind, type Shape, type Sighting, wordsFor } from './types.js';

/** An object as the server has it, once any write of ours has ended. */
export interface Look<T extends Shape> {
  readonly entry: T['entry'];
  readonly progress: Progress;
  readonly sighting: Sighting<T>;
}

export function lookAt<T extends Shape>(
  kind: OwnedKind<T>,
  context: ContextOf<T>,
  stored: T['entry'],
  isLeaving: boolean,
): Look<T> {
  const fact = stored.operation && kind.operationsOf?.(context, stored)?.resultOf(stored.operation.id);
  const { operation, progress } =
    stored.operation && fact
      ? followOperation(context, stored.operation, fact)
      : { operation: undefined, progress: { state: 'idle' } as const };
  const entry = { ...stored, operation };
  const sighting = find(kind, context, entry, progress, isLeaving);
  if (progress.state === 'unreadable' && sighting.state !== 'unconnected')
    return { entry, progress, sighting: { state: 'failed', error: progress.error } };
  if (progress.state !== 'running') return { entry, progress, sighting };
  const { named, say } = wordsFor(kind, entry);
  const message = `Cloud is ${isDeleting(entry) ? 'deleting' : 'changing'} ${named}.`;
  const item = { ...say(isLeaving ? 'deleting' : 'settling', message), until: progress.until };
  // Recorded now, while the object names our operation: Cloud may not remember that once it has ended.
  const isOurs = sighting.state === 'live' && sighting.isOurCreation;
  return { entry: isOurs ? identify(kind, entry, sighting) : entry, progress, sighting: { state: 'unsettled', item } };
}

export function isDeleting({ operation }: Shape['entry']): boolean {
  return operation?.type.startsWith('delete-') === true;
}

/** Gives the decision's first write to Cloud its operation. The later ones wait their turn. */
export function dispatch<T extends Shape>(
  kind: OwnedKind<T>,
  context: ContextOf<T>,
  decision: OwnedDecision<T>,
  progress: Progress,
): OwnedDecision<T> {
  const { entry, items } = decision;
  const write = items.find(({ action }) => action && !('object' in action));
  const request = write?.action;
  const operations = kind.operationsOf?.(context, entry);
  if (!write || !request || !operations) return decision;
  const only = (item: ItemOf<T>) => items.map((one) => (one === write ? item : { ...one, action: undefined }));
  const [{ named, say }, isDelete] = [wordsFor(kind, entry), request.destructive];
  const failure = entry.operation?.type === request.type ? recentFailure(context, progress) : undefined;
  if (failure !== undefined) {
    const verb = isDelete ? 'delete' : 'change';
    const message = `Cloud could not ${verb} ${named}: ${failure}`;
    return { ...decision, items: only({ reason: operations.failed[verb], message }) };
  }
  const operation = operationFor(context, kind.keyOf(entry), entry.operation, progress, request);
  if (!operation) {
    const message = `Cloud has taken the request for ${named}, but does not show the result yet.`;
    const item = { ...say(isDelete ? 'deleting' : 'settling', message), until: nextPoll(context) };
    return { ...decision, items: only(item) };
  }
  const action = { ...request, operationId: operation.id };
  return { ...decision, entry: { ...entry, operation }, items: only({ ...write, action } as typeof write) };
}
