import type { Intent, Ledger } from '../../kinds/index.js';
import { perKind } from '../../kinds/registry.js';

/** What the ledger would hold had an intent been synced. It lets a diff show removals, and is never acted on. */
export function ledgerFromBase(base: Intent): Ledger {
  return perKind((kind) => {
    const entries = (base[kind.name] ?? []).map((spec) => [kind.key(spec, base), kind.entryFromBase(spec, base)]);
    return Object.fromEntries(entries.filter(([, entry]) => entry !== undefined));
  });
}
