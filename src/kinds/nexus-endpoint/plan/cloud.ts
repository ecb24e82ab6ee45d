import type { Context } from '../../../core/context.js';
import type { Item } from '../../../core/item.js';
import type { Progress, StoredOperation } from '../../../core/operation.js';
import { followOperation, isLagging, nextPoll, operationFor, recentFailure } from '../../../core/operation.js';
import { planOwned } from '../../../core/owned/index.js';
import type { OwnedDecision } from '../../../core/owned/types.js';
import { ownedItem } from '../../../core/owned/types.js';
import type { EndpointAction, EndpointEntry, LiveEndpoint, NexusEndpoint } from '../types.js';
import { owned, settling } from './rules.js';

type Decision = OwnedDecision<LiveEndpoint, EndpointEntry>;

/** How an endpoint that this package keeps in line with Git stands in Cloud. */
interface Standing {
  readonly trouble?: LiveEndpoint['trouble'];
  readonly isInSync: boolean;
}

/** Cloud carries a write out later, so each is stored as an operation, and followed to its end before the next. */
export function planInCloud(context: Context, spec: NexusEndpoint | undefined, stored: EndpointEntry): Decision {
  const label = `Nexus endpoint ${stored.name}`;
  const { operation, progress } = follow(context, stored);
  const entry = { ...stored, operation };
  if (progress.state === 'running') return { entry, items: [settling(`Cloud is changing ${label}.`, progress.until)] };
  if (progress.state === 'unreadable') {
    return {
      entry,
      items: [ownedItem(owned, 'unreadable', `Could not read the last write to ${label}: ${progress.error}`)],
    };
  }
  const isDeleted =
    progress.state === 'ended' && progress.type === 'delete-nexus-endpoint' && progress.result.state === 'fulfilled';
  const decision = planOwned(owned, context, spec, entry, isDeleted);
  const write = decision.items.find(({ action }) => action);
  if (!write) return withoutWrite(context, decision, progress, standingOf(decision));

  const replace = (item: Item) => decision.items.map((one) => (one === write ? item : one));
  const request = write.action as EndpointAction;
  const failure = operation?.type === request.type ? recentFailure(context, progress) : undefined;
  if (failure !== undefined) {
    return {
      ...decision,
      items: replace({ reason: 'nexus-endpoint-failed', message: `Cloud could not change ${label}: ${failure}` }),
    };
  }
  const next = operationFor(context, owned.keyOf(entry), operation, progress, request);
  if (!next) {
    return {
      ...decision,
      items: replace(
        settling(`Cloud has taken the request for ${label}, but does not show the result yet.`, nextPoll(context)),
      ),
    };
  }
  return {
    ...decision,
    entry: { ...decision.entry, operation: next },
    items: replace({ ...write, action: { ...request, operationId: next.id } }),
  };
}

/** One that is missing, is being removed or is left to another package is neither in trouble nor in sync. */
function standingOf({ fact, drift, isLeftAlone }: Decision): Standing {
  if (!drift || isLeftAlone || fact?.state !== 'known') return { isInSync: false };
  const { trouble } = fact.value;
  return { trouble, isInSync: !trouble && drift.differences.length === 0 };
}

/** An operation is remembered while reads may trail it, and while it is the only record of why the endpoint is broken. */
function withoutWrite(
  context: Context,
  decision: Decision,
  progress: Progress,
  { trouble, isInSync }: Standing,
): Decision {
  const failure = progress.state === 'ended' ? progress.result.failure : undefined;
  if (failure !== undefined && trouble === 'broken') {
    const explain = (item: Item) => ({ ...item, message: `${item.message} Its last write failed: ${failure}` });
    return { ...decision, items: decision.items.map(explain) };
  }
  // A read that trails a failed create may not show the endpoint as broken yet.
  const isCreate = progress.state === 'ended' && progress.type === 'create-nexus-endpoint';
  if (isCreate && isInSync && recentFailure(context, progress) !== undefined) {
    const message = `Cloud could not create Nexus endpoint ${decision.entry.name}: ${failure}`;
    return { ...decision, items: [{ reason: 'nexus-endpoint-failed', message }] };
  }
  return isLagging(context, progress) ? decision : { ...decision, entry: { ...decision.entry, operation: undefined } };
}

function follow(
  context: Context,
  { operation, temporalNamespace: namespace }: EndpointEntry,
): { operation?: StoredOperation; progress: Progress } {
  if (!operation) return { progress: { state: 'idle' } };
  return followOperation(
    context,
    operation,
    context.look({ type: 'nexus-endpoint-operation', namespace, operationId: operation.id }),
  );
}
