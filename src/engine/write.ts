import type { Action, StartWorkflow } from '../core/action.js';
import type { PassOptions } from './options.js';

/** Sends an action to the back end that it is for. */
export async function write(options: PassOptions, action: Action): Promise<void> {
  const { workers, namespaces, cluster } = options.world;
  switch (action.type) {
    case 'start-workflow':
      return workers.write(await withInput(options, action));
    case 'delete-version':
    case 'delete-deployment':
    case 'set-manager':
    case 'set-current':
    case 'set-ramp':
    case 'clear-ramp':
    case 'unset-current':
    case 'park-current':
    case 'reclaim-queues':
      return workers.write(action);
    case 'scale':
    case 'delete-object':
    case 'pause-controller':
      if (!cluster) throw new Error('There is no cluster to write to.');
      return cluster.write(action);
    default:
      return namespaces.write(action);
  }
}

async function withInput({ readInput }: PassOptions, action: StartWorkflow): Promise<StartWorkflow> {
  const ref = action.inputFrom;
  if (!ref) return action;
  const text = await readInput(ref);
  try {
    return { ...action, input: JSON.parse(text) };
  } catch {
    // The parser's own message would quote the text, which may be a secret.
    throw new Error(`Key ${ref.key} of ${ref.kind} ${ref.name} is not JSON.`);
  }
}
