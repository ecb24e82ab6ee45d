import type { Intent } from '../../../core/intent.js';
import type { Item } from '../../../core/item.js';
import { isNamed } from '../../../core/names.js';

/** Whether the package declares a namespace, so that its absence is no mistake. */
export function isDeclaredNamespace(intent: Intent, namespace: string): boolean {
  return intent.namespaces.some(
    (declared) => isNamed(declared, namespace) && !('absentId' in declared && declared.absentId),
  );
}

export function unknownNamespace(namespace: string, server: string): Item {
  const message = `Temporal namespace "${namespace}" does not exist on ${server}. Correct temporalNamespace in the package, or declare the namespace there.`;
  return { reason: 'unknown-namespace', message };
}
