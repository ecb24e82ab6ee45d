import pLimit from 'p-limit';
import type { Ledger, LedgerEdit, LedgerStore } from '../kinds/index.js';
import { tableOf } from '../kinds/registry.js';
import { applyEdits, EMPTY_LEDGER, isStoredAlike } from '../stored/ledger.js';

type Fields = Readonly<Record<string, unknown>>;
/** An edit, with the entry that its plan saw. */
type Change = LedgerEdit & { readonly seen: Fields | undefined };

/** The pass's copy of the ledger. Loads and writes take turns, and edits that arrive together share one write. */
export class LedgerCache {
  ledger: Ledger = EMPTY_LEDGER;
  private readonly oneAtATime = pLimit(1);
  private batch: { readonly edits: Change[]; readonly stored: Promise<void> } | undefined;
  private check: (ledger: Ledger) => void = () => {};

  constructor(private readonly store: LedgerStore | undefined) {}

  /** Checks the ledger now, and whenever it is read again. If `check` throws, that load or write fails. */
  watch(check: (ledger: Ledger) => void): void {
    this.check = check;
    check(this.ledger);
  }

  reload(): Promise<void> {
    return this.inTurn(async () => this.checked((await this.store?.load()) ?? this.ledger));
  }

  update(change: (ledger: Ledger) => Ledger): Promise<void> {
    return this.inTurn(() => this.write(change));
  }

  /** The edits that would change something. */
  changes(edits: readonly LedgerEdit[]): Change[] {
    return edits
      .map((edit) => ({ ...edit, seen: tableOf(this.ledger, edit.table)[edit.key] }))
      .filter((edit) => !isStoredAlike(edit.entry, edit.seen));
  }

  record(edits: readonly Change[]): Promise<void> {
    if (!this.batch) {
      const gathered: Change[] = [];
      const stored = this.inTurn(() => {
        this.batch = undefined;
        return this.write((ledger) => withChanges(ledger, gathered));
      });
      this.batch = { edits: gathered, stored };
    }
    this.batch.edits.push(...edits);
    return this.batch.stored;
  }

  private async write(change: (ledger: Ledger) => Ledger): Promise<Ledger> {
    return (await this.store?.update((ledger) => change(this.checked(ledger)))) ?? change(this.ledger);
  }

  private checked(ledger: Ledger): Ledger {
    this.check(ledger);
    return ledger;
  }

  private inTurn(next: () => Promise<Ledger>): Promise<void> {
    return this.oneAtATime(async () => {
      this.ledger = await next();
    });
  }
}

/** A person's command can change an entry after a plan has read it. Its change stands, and the next plan sees it. */
function withChanges(ledger: Ledger, changes: readonly Change[]): Ledger {
  const edits = changes.map(({ seen, ...edit }) => {
    const stored: Fields | undefined = tableOf(ledger, edit.table)[edit.key];
    if (!seen || !edit.entry || !stored) return edit;
    const changed = Object.keys({ ...seen, ...stored }).filter((field) => !isStoredAlike(seen[field], stored[field]));
    return { ...edit, entry: { ...edit.entry, ...Object.fromEntries(changed.map((field) => [field, stored[field]])) } };
  });
  return applyEdits(ledger, edits as LedgerEdit[]);
}
