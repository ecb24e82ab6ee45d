import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import type { Repo } from '../support/package.js';

/** Takes a backup of the ledger, and gives the function that restores it. */
export function backUp({ ledger }: Repo): () => void {
  const text = readFileSync(ledger, 'utf8');
  return () => writeFileSync(ledger, text);
}

export function lose({ ledger }: Repo): void {
  rmSync(ledger);
}
