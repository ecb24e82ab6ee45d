import type { Context } from '../../../core/context.js';
import { formatTime } from '../../../core/duration.js';
import type { Item } from '../../../core/item.js';
import { isNamed } from '../../../core/names.js';
import type { NamespaceEntry } from '../entry.js';
import { blockersIn } from './blockers.js';
import { entryOf } from './entry.js';
import { type Live, lookUp } from './lookup.js';

/** Holds a delete while anything in Git may mean the same namespace, even through another address of its server. */
export function stillNeeded(context: Context, entry: NamespaceEntry, live: Live): Item | undefined {
  if (context.teardown) return undefined;
  const { intent } = context;
  const mayBeSame = (other: NamespaceEntry) => {
    const lookup = lookUp(context, other);
    return lookup.state === 'live' ? lookup.live.id === live.id : lookup.state !== 'missing';
  };
  const resident = context.residents().find(({ connection, namespace }) => {
    if (!isNamed(entry, namespace)) return false;
    const through = intent.connections.find(({ name }) => name === connection);
    return entry.backend === 'cloud' || mayBeSame({ ...entry, connection: through });
  });
  const twin = intent.namespaces.find(
    (other) =>
      other.manager === 'temporal-gitops' &&
      other.absentId === undefined &&
      other.backend === entry.backend &&
      other.name === entry.name &&
      mayBeSame(entryOf(other, intent)),
  );
  if (!resident && !twin) return undefined;
  const why = resident ? `${resident.label} still uses it` : 'Git may still declare it, at another address';
  return { reason: 'namespace-in-use', message: `Namespace ${entry.name} is not deleted while ${why}.` };
}

/** Holds a delete while a worker that has just left Git still serves in the namespace, so that a slip can be reverted. */
export function stillServing(context: Context, entry: NamespaceEntry, live: Live): Item | undefined {
  if (entry.deleteRunningWorkflows) return undefined;
  for (const leaver of context.leavers()) {
    const until = leaver.temporalNamespace === live.fullName ? leaver.inUseUntil() : undefined;
    if (until === undefined) continue;
    const message = `Namespace ${entry.name} is not deleted before ${formatTime(until)}, because ${leaver.label} has only just left Git and still serves in it.`;
    return { reason: 'namespace-in-use', message, until };
  }
  return undefined;
}

/**
 * Holds a delete until this package has deleted its own blockers, and holds `firstStep` for any blocker. A delete that
 * only someone else's endpoint blocks is sent: the server refuses it, and that fails the sync, so nothing leaks unseen.
 */
export function stillBlocked(
  context: Context,
  entry: NamespaceEntry,
  live: Live,
  loss: string,
  firstStep: Item | undefined,
): Item | undefined {
  const blockers = blockersIn(context, entry, { state: 'live', live });
  if (!blockers.some(({ fate, isWaivable }) => firstStep || isWaivable || fate === 'goes')) return firstStep;
  return { reason: 'namespace-delay', message: `Namespace ${entry.name} is deleted once nothing blocks that. ${loss}` };
}
