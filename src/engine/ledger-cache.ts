import type { Ledger, LedgerEdit, LedgerStore } from '../kinds/index.js';
import { tableOf } from '../kinds/registry.js';
import { applyEdits, EMPTY_LEDGER, isStoredAlike } from '../stored/ledger.js';

/** An edit, with the entry that its plan saw. */
type Change = LedgerEdit & { readonly seen: object | undefined };

/** The pass's copy of the ledger. Loads and writes take turns, and edits that arrive together share one write. */
export class LedgerCache {
  ledger: Ledger = EMPTY_LEDGER;
  private queue: Promise<unknown> = Promise.resolve();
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
        return this.write((ledger) =>
          applyEdits(
            ledger,
            gathered.map((edit) => rebased(edit, ledger)),
          ),
        );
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
    const done = this.queue.then(async () => {
      this.ledger = await next();
    });
    this.queue = done.catch(() => {});
    return done;
  }
}

/** A person's command can change an entry after a plan has read it. Its change stands, and the next plan sees it. */
function rebased({ seen, ...edit }: Change, ledger: Ledger): LedgerEdit {
  const [before, planned, stored] = [seen, edit.entry, tableOf(ledger, edit.table)[edit.key]] as (
    | Record<string, unknown>
    | undefined
  )[];
  if (!before || !planned || !stored) return edit;
  const changed = Object.keys({ ...before, ...stored }).filter((field) => !isStoredAlike(before[field], stored[field]));
  return {
    ...edit,
    entry: { ...planned, ...Object.fromEntries(changed.map((field) => [field, stored[field]])) },
  } as LedgerEdit;
}
