import { standingTeardown } from '../../core/ledger.js';
import type { Intent, Ledger } from '../../kinds/index.js';
import { hasWatcher, KINDS, tableOf } from '../../kinds/registry.js';
import { type KindRow, rowsInGit } from './rows.js';

interface Package {
  readonly intent: Intent;
  readonly intentUid?: string | undefined;
}

export function isWatched({ intent, intentUid }: Package, ledger: Ledger, { kind, key, spec }: KindRow): boolean {
  const entry = spec && tableOf(ledger, kind.name)[key];
  if (!entry || !kind.pass?.watch?.isDue(entry)) return false;
  return hasWatcher(intent) && !standingTeardown(ledger, intentUid);
}

/** The rows that need watching. It takes no read to tell, however many others the package has. */
export function watchedRows(pkg: Package, ledger: Ledger): KindRow[] {
  const kinds = KINDS.filter(({ pass }) => pass?.watch);
  return kinds.flatMap((kind) => rowsInGit(pkg.intent, kind)).filter((row) => isWatched(pkg, ledger, row));
}
