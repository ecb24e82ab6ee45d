import { isNamed } from '../../../core/cloud.js';
import type { NamespaceEntry } from '../entry.js';
import type { Context, Item, Leaver, Live, Proof } from '../types.js';
import { errorOf, lookUp } from './lookup.js';

/**
 * The step before a namespace's delete, while a controller's resource that is leaving with it still exists. The
 * controller's finalizer never ends once the namespace has gone, so the resource must go first.
 */
export function clearControllers(
  context: Context,
  entry: NamespaceEntry,
  live: Live,
  proof: Proof,
  loss: string,
): Item | undefined {
  const steps = context.leavers().flatMap((leaver): Item[] => {
    const { resource } = leaver;
    if (!resource) return [];
    const inside = isIn(context, leaver, entry, live);
    if (inside === false) return [];
    const { kind, name } = resource;
    const wait = (until: string): Item[] => [
      { reason: 'namespace-in-use', message: `Namespace ${entry.name} is not deleted until ${until}` },
    ];
    if (!context.cluster) return wait(`a Job, or apply with --cluster, has deleted ${kind} ${name}.`);
    const fact = resource.look();
    if (fact.state === 'absent') return [];
    if (fact.state !== 'known') return wait(`${kind} ${name} can be read: ${errorOf(fact)}`);
    if (!fact.value.ours) return [];
    if (fact.value.terminating) return wait(`the controller has finished deleting ${kind} ${name}.`);
    // Its retirement deletes it, but would wait for ever for workflows that are to die with the namespace.
    if (!entry.deleteRunningWorkflows || inside === undefined) return wait(`${kind} ${name} has been retired.`);
    const message = `Deletes ${kind} ${name} and its pods: namespace ${entry.name} is deleted next, and the controller needs it to clean up. ${loss}`;
    return [{ reason: 'namespace-delete', message, proof, ...fact.value.deletion }];
  });
  return steps.find(({ action }) => action) ?? steps[0];
}

/** Undefined if the worker's address cannot be asked, and so may be another of this same server's. */
function isIn(
  context: Context,
  { temporalNamespace, connection, server }: Leaver,
  entry: NamespaceEntry,
  live: Live,
): boolean | undefined {
  if (!isNamed(entry, temporalNamespace)) return false;
  if (entry.backend === 'cloud' || server === entry.server) return true;
  const lookup = lookUp(context, { ...entry, connection: { name: connection, hostPort: server } });
  if (lookup.state === 'live') return lookup.live.id === live.id;
  return lookup.state === 'missing' ? false : undefined;
}
