import { isDeepStrictEqual } from 'node:util';
import type { Ledger, LedgerEdit } from '../core/ledger.js';
import type { LedgerStore } from '../core/ports.js';
import { applyEdits, EMPTY_LEDGER, entryAfter } from '../stored/ledger.js';

/** The pass's copy of the ledger. Loads and writes take turns, and edits that arrive together share one write. */
export class LedgerCache {
  ledger: Ledger = EMPTY_LEDGER;
  private queue: Promise<unknown> = Promise.resolve();
  private batch: { readonly edits: LedgerEdit[]; readonly stored: Promise<void> } | undefined;

  constructor(private readonly store: LedgerStore | undefined) {}

  reload(): Promise<void> {
    return this.inTurn(async () => (await this.store?.load()) ?? this.ledger);
  }

  update(change: (ledger: Ledger) => Ledger): Promise<void> {
    return this.inTurn(() => this.write(change));
  }

  /** The edits that would change something. */
  changes(edits: readonly LedgerEdit[]): LedgerEdit[] {
    return edits.filter(
      (edit) =>
        !isDeepStrictEqual(asStored(entryAfter(this.ledger, edit)), asStored(this.ledger[edit.table][edit.key])),
    );
  }

  record(edits: readonly LedgerEdit[]): Promise<void> {
    if (!this.batch) {
      const gathered: LedgerEdit[] = [];
      const stored = this.inTurn(() => {
        this.batch = undefined;
        return this.write((ledger) => applyEdits(ledger, gathered));
      });
      this.batch = { edits: gathered, stored };
    }
    this.batch.edits.push(...edits);
    return this.batch.stored;
  }

  private async write(change: (ledger: Ledger) => Ledger): Promise<Ledger> {
    return (await this.store?.update(change)) ?? change(this.ledger);
  }

  private inTurn(next: () => Promise<Ledger>): Promise<void> {
    const done = this.queue.then(async () => {
      this.ledger = await next();
    });
    this.queue = done.catch(() => {});
    return done;
  }
}

function asStored(entry: unknown): unknown {
  return JSON.parse(JSON.stringify(entry ?? null));
}
