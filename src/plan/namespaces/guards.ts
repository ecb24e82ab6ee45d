import type { Fact } from '../../model/facts.js';
import type { Item } from '../../model/item.js';
import { isNamed, type NamespaceWork } from '../../model/namespace.js';
import type { NamespaceEntry } from '../../model/namespace-entry.js';
import { describeWork } from '../../model/words.js';
import type { Context } from '../context.js';
import { entryOf } from './entry.js';
import { errorOf, type Live, see } from './sight.js';

/** Holds a delete while anything in Git may mean the same namespace, even through another address of its server. */
export function stillNeeded(context: Context, entry: NamespaceEntry, live: Live): Item | undefined {
  if (context.teardown) return undefined;
  const { intent } = context;
  const mayBeSame = (other: NamespaceEntry) => {
    const sight = see(context, other);
    return sight.state === 'live' ? sight.live.id === live.id : sight.state !== 'missing';
  };
  const worker = intent.workers.find(({ connection, temporalNamespace }) => {
    if (!isNamed(entry, temporalNamespace)) return false;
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
  if (!worker && !twin) return undefined;
  const why = worker ? `worker ${worker.key} still uses it` : 'Git may still declare it, at another address';
  return { reason: 'namespace-in-use', message: `Namespace ${entry.name} is not deleted while ${why}.` };
}

export function liveWork(entry: NamespaceEntry, work: Fact<NamespaceWork> | undefined): Item | undefined {
  if (entry.deleteRunningWorkflows || !work) return undefined;
  if (work.state !== 'known') {
    const message = `Namespace ${entry.name} is not deleted until its running workflows can be counted: ${errorOf(work)}`;
    return { reason: 'namespace-busy', message };
  }
  if (work.value.runningWorkflows === 0 && work.value.schedules === 0) return undefined;
  return {
    reason: 'namespace-busy',
    message: `Namespace ${entry.name} is not deleted while it has ${describeWork(work.value)}.`,
  };
}
