import type { Context } from '../../../core/context.js';
import { formatTime } from '../../../core/duration.js';
import type { Item } from '../../../core/item.js';
import { PARKED } from '../../worker/plan/state.js';
import { refOf, subjectsOf } from '../../worker/plan/subjects.js';
import type { NamespaceEntry } from '../entry.js';
import { isNamed } from '../types.js';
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

/** Holds a delete while a worker that has just left Git still serves in the namespace, so that a slip can be reverted. */
export function stillServing(context: Context, entry: NamespaceEntry, live: Live): Item | undefined {
  if (entry.deleteRunningWorkflows) return undefined;
  for (const { origin, worker, entry: known } of subjectsOf(context)) {
    const isInside = worker.temporalNamespace === live.fullName && worker.connection !== '';
    if (origin !== 'removed' || !isInside || known?.createdAt === undefined || worker.deletionPolicy === 'retain')
      continue;
    const until = (known.leftAt ?? context.now) + worker.sunset.scaledownDelay;
    if (context.now >= until) continue;
    const fact = context.look({ type: 'deployment', ...refOf(worker) });
    if (fact.state === 'known' && (fact.value.current ?? PARKED) === PARKED) continue;
    const message = `Namespace ${entry.name} is not deleted before ${formatTime(until)}, because worker ${worker.key} has only just left Git and still serves in it.`;
    return { reason: 'namespace-in-use', message, until };
  }
  return undefined;
}
