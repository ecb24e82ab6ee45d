import { shortHash } from '../../../core/hash.js';
import type { Intent } from '../../../core/intent.js';
import { ledgerKey } from '../../../core/ledger.js';
import type { NamespaceEntry } from '../entry.js';
import { type NamespaceIntent, type NamespaceKind, serverOf } from '../types.js';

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

/** A stored format. A Cloud tag is 63 of `a-z 0-9 . _ - @`, so there the identity is made to fit. */
export function ownerMark(backend: NamespaceKind, identity: string): string {
  if (backend === 'self-hosted') return identity;
  const legible = identity.toLowerCase().replace(/[^a-z0-9_-]+/g, '.');
  return `${legible.slice(0, 54)}-${shortHash(identity, 8)}`;
}
