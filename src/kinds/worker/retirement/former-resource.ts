import type { Decision, WorkerState } from '../deployment/state.js';
import { resourceRead } from '../deployment/subjects.js';

/**
 * A worker that moved off the controller leaves a never-pruned resource behind. We cannot delete it, because its
 * finalizer would delete the versions that are now ours, so it is remembered and reported until a person has.
 */
export function planFormerResource({ context, worker, entry }: WorkerState): Decision {
  const resource = worker.resource ? undefined : entry?.resource;
  if (!resource) return { items: [] };
  const live = context.cluster ? context.look(resourceRead(resource)) : undefined;
  if (live?.state === 'absent' || (live?.state === 'known' && !live.value.ours)) return { items: [] };
  const message = `${resource.kind} ${resource.name} left Git, but still runs this worker's earlier versions. Once they have drained, remove its finalizer and then delete it.`;
  return { items: live?.state === 'known' ? [{ reason: 'resource-left-behind', message }] : [], memory: { resource } };
}
