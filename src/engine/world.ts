import type { Fact } from '../core/facts.js';
import type { ReadRules } from '../core/kind.js';
import type { Backend } from '../core/ports.js';
import type { Action, AllTypes, Kind, Read, World } from '../kinds/index.js';
import { IN_CLUSTER, KINDS } from '../kinds/registry.js';

// Sends each read and write to the backend that it is for.

function answerer({ type }: Read): Kind | undefined {
  return KINDS.find(({ reads }) => type in reads);
}

export function rulesOf(read: Read): ReadRules<AllTypes> {
  return answerer(read)?.reads[read.type] ?? IN_CLUSTER.rulesOf(read);
}

export async function readFrom(world: World, read: Read): Promise<Fact<unknown>> {
  const backend: Backend<Read, Action> | undefined = world[answerer(read)?.name ?? 'cluster'];
  return backend?.read(read) ?? { state: 'failed', error: 'There is no cluster to ask.' };
}

export async function writeTo(world: World, kind: Kind, action: Action): Promise<void> {
  if ('object' in action) {
    if (!world.cluster) throw new Error('There is no cluster to write to.');
    return world.cluster.write(action);
  }
  return world[kind.name].write(action);
}
