import { isNamed } from '../../../core/cloud.js';
import { formatTime } from '../../../core/duration.js';
import type { Blocker } from '../../../core/neighbours.js';
import type { NamespaceEntry } from '../entry.js';
import type { Context, Item, Live } from '../types.js';
import { entryOf } from './entry.js';
import { lookUp } from './lookup.js';

/** Delays a delete while anything in Git may mean the same namespace, even through another address of its server. */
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
  const namesake = intent.namespaces.find(
    (other) =>
      other.manager === 'temporal-gitops' &&
      other.absentId === undefined &&
      other.backend === entry.backend &&
      other.name === entry.name &&
      mayBeSame(entryOf(other, intent)),
  );
  if (!resident && !namesake) return undefined;
  const why = resident ? `${resident.label} still uses it` : 'Git may still declare it, at another address';
  return { reason: 'namespace-in-use', message: `Namespace ${entry.name} is not deleted while ${why}.` };
}

/** Delays a delete while a worker that has just left Git still serves in the namespace, so that a mistake can be reverted. */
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
 * Delays a delete for the blockers that this package will delete or move, and for those that the server would delete too. A delete
 * that only someone else's endpoint blocks is sent: the server refuses it, which fails the sync, so the leak is seen.
 * `controllerStep`, which must come before the delete, waits for every blocker, and is returned if there is none.
 */
export function stillBlocked(
  { name }: NamespaceEntry,
  blockers: readonly Blocker[],
  controllerStep: Item | undefined,
): Item | undefined {
  if (!blockers.some(({ fate, isWaivable }) => controllerStep || isWaivable || fate === 'goes' || fate === 'moves'))
    return controllerStep;
  return { reason: 'namespace-delay', message: `Namespace ${name} is deleted once nothing blocks that.` };
}
