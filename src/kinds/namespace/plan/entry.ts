import { ledgerKey } from '../../../core/ledger.js';
import type { NamespaceEntry } from '../entry.js';
import type { NamespaceIntent } from '../spec.js';
import { type Intent, serverOf } from '../types.js';

export function keyOf({ server, name }: NamespaceEntry): string {
  return ledgerKey(server, name);
}

/** What Git says now, over what the ledger remembers. */
export function entryOf(namespace: NamespaceIntent, intent: Intent, stored?: NamespaceEntry): NamespaceEntry {
  const connection = intent.connections.find(({ name }) => name === namespace.connection);
  return {
    ...stored,
    name: namespace.name,
    server: serverOf(namespace, intent),
    backend: namespace.backend,
    connection: connection && { name: connection.name, hostPort: connection.hostPort },
    policy: namespace.policy,
    deleteRunningWorkflows: (namespace.manager === 'temporal-gitops' && namespace.deleteRunningWorkflows) || undefined,
  };
}

export function isNamesake(a: NamespaceIntent | NamespaceEntry, b: NamespaceIntent | NamespaceEntry): boolean {
  return a.name === b.name && a.backend === b.backend;
}
