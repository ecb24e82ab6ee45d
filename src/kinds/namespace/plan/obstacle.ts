import { declaredNamespace } from '../../../core/context.js';
import type { Destination, Obstacle } from '../../../core/neighbours.js';
import type { Context } from '../types.js';
import { entryOf, keyOf } from './entry.js';
import { lookUp } from './lookup.js';
import { CACHE_REFRESH } from './rules.js';

/** Work cannot go to a namespace that does not exist. One that cannot be read is left for the write to find out. */
export function missingNamespace(context: Context, { connection, namespace }: Destination): Obstacle | undefined {
  const { intent, ledger } = context;
  const declared = declaredNamespace(intent, namespace);
  const obstacle: Obstacle = {
    type: declared ? 'namespace' : 'unknown-namespace',
    condition: `namespace ${namespace} exists`,
  };
  if (declared?.backend === 'cloud' && intent.cloud) {
    const entry = entryOf(declared, intent, ledger.namespaces[keyOf(entryOf(declared, intent))]);
    const lookup = lookUp(context, entry);
    if (lookup.state === 'live') return lookup.live.state === 'Activating' ? obstacle : undefined;
    return lookup.state === 'missing' ||
      (lookup.state === 'hidden' && !entry.identity && declared.manager === 'temporal-gitops')
      ? obstacle
      : undefined;
  }
  const fact = connection === undefined ? undefined : context.look({ type: 'namespace', connection, namespace });
  if (fact?.state === 'absent') return obstacle;
  const activeAt = declared && ledger.namespaces[keyOf(entryOf(declared, intent))]?.activeAt;
  if (activeAt === undefined || context.now >= activeAt + CACHE_REFRESH) return undefined;
  return { type: 'settling', condition: `the server’s caches have learnt of the new namespace ${namespace}` };
}
