// What stands under a namespace's name. Cloud's reads trail its writes, and it may deny a namespace whether or not that exists.

import { MINUTE } from '../../../core/duration.js';
import { isLagging, LAG, nextPoll, type Progress, recentFailure } from '../../../core/operation.js';
import { isDeleting } from '../../owned/operation.js';
import type { Sighting } from '../../owned/types.js';
import type { NamespaceEntry } from '../entry.js';
import type { NamespaceState } from '../summary.js';
import type { Context, Item, Live, NamespaceTypes } from '../types.js';
import { lookUp } from './lookup.js';

const IN_TRANSIT: readonly NamespaceState[] = ['Activating', 'Updating', 'Deleting'];

export function isNew({ now }: Context, { activeAt }: NamespaceEntry): boolean {
  return activeAt !== undefined && now < activeAt + LAG;
}

export function settling(name: string, why: string, until: number, isLeaving = false): Item {
  return {
    reason: isLeaving ? 'namespace-deleting' : 'namespace-settling',
    message: `Namespace ${name} ${why}.`,
    until,
  };
}

/** The wait for a namespace that is busy with an operation, whoever started it. */
export function inTransit(context: Context, name: string, live: Live, isLeaving: boolean): Item | undefined {
  if (live.backend !== 'cloud' || !IN_TRANSIT.includes(live.state)) return undefined;
  const { fullName: namespace, operationId } = live;
  const fact =
    operationId === undefined ? undefined : context.look({ type: 'cloud-namespace-operation', namespace, operationId });
  const until = nextPoll(context, fact?.state === 'known' ? fact.value.checkAfter : undefined);
  return settling(name, `is ${live.state}`, until, isLeaving);
}

export function findNamespace(
  context: Context,
  entry: NamespaceEntry,
  progress: Progress,
  isLeaving: boolean,
): Sighting<NamespaceTypes> {
  const lookup = lookUp(context, entry);
  const unsettled = (item: Item) => ({ state: 'unsettled', item }) as const;
  if (lookup.state === 'unconnected') return { state: 'unconnected' };
  if (lookup.state === 'failed') return { state: 'failed', error: lookup.error };
  const failure = isLeaving || isDeleting(entry) ? undefined : recentFailure(context, progress);
  if (failure !== undefined)
    return unsettled({
      reason: 'namespace-change-failed',
      message: `Cloud could not change namespace ${entry.name}: ${failure}`,
    });
  if (lookup.state === 'live') {
    const { live } = lookup;
    const { id } = live;
    if (id !== undefined) {
      const seen = { state: 'live', live: { ...live, id } } as const;
      return live.backend === 'cloud'
        ? { ...seen, isOurCreation: isOurCreation(entry, live.operationId, id, progress) }
        : seen;
    }
    const item = inTransit(context, entry.name, live, isLeaving);
    return item ? unsettled(item) : { state: 'failed', error: 'the server gives it no identity' };
  }
  if (entry.backend === 'self-hosted') return { state: 'missing' };

  const ended = progress.state === 'ended' ? progress : undefined;
  const wasCreated = ended?.type === 'create-cloud-namespace' && ended.result.state !== 'failed';
  if (!isDeleting(entry) && (isNew(context, entry) || (wasCreated && isLagging(context, progress))))
    return unsettled(
      settling(entry.name, 'is new, and Cloud does not always show it yet', nextPoll(context), isLeaving),
    );
  if (ended && isDeleting(entry) && (!isLeaving || ended.result.state === 'fulfilled'))
    return { state: 'missing', because: 'deleted' };
  const hasFailedCreate = ended?.type === 'create-cloud-namespace' && !wasCreated && !isLeaving;
  const mayExist = !hasFailedCreate && (wasCreated || (entry.identity ?? entry.absent ?? entry.assumed) !== undefined);
  if (!mayExist) return { state: 'missing', because: 'never-made' };
  return lookup.state === 'hidden' ? { state: 'failed', error: lookup.error } : { state: 'missing' };
}

/** Whether the create that the entry stored ahead of time made this very namespace. Without proof, it did not. */
function isOurCreation(
  { operation }: NamespaceEntry,
  operationId: string | undefined,
  id: string,
  progress: Progress,
): boolean {
  if (operation?.type !== 'create-cloud-namespace') return false;
  if (operationId === operation.id) return true;
  if (progress.state !== 'ended' || progress.result.state !== 'fulfilled') return false;
  // A namesake made after ours was deleted is younger than the operation's end.
  const { startedAt, finishedAt } = progress.result;
  if (startedAt === undefined || finishedAt === undefined) return false;
  return Date.parse(id) >= startedAt - MINUTE && Date.parse(id) <= finishedAt;
}
