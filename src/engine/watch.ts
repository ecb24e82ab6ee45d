import pLimit from 'p-limit';
import { MINUTE, SECOND } from '../core/duration.js';
import { standingTeardown } from '../core/ledger.js';
import { withoutProofs } from '../core/plan.js';
import { IN_FLIGHT } from '../core/ports.js';
import type { ActionRecord, Item, SubjectPlan } from '../kinds/index.js';
import { concernOf, REASONS } from '../kinds/reasons.js';
import { hasWatcher, KINDS } from '../kinds/registry.js';
import { Attempts } from './attempts.js';
import { dismissWatcher } from './handover.js';
import { moment } from './observer.js';
import { openLedger } from './open-ledger.js';
import type { PassOptions } from './options.js';
import { planRow } from './plan/by-row.js';
import { toReport } from './plan/outcome.js';
import { idOf, type KindRow, rowsInGit } from './plan/rows.js';
import { isWatched, watchedRows } from './plan/watched.js';
import { reconcile } from './reconcile-loop.js';
import { inputsOf, openTools, type Tools } from './tools.js';
import { Waiting } from './waiting.js';

/** From the start of one look at a row to the start of the next. */
const PERIOD = 10 * SECOND;
/** How often the intent and the ledger are checked. Rows that are due in one tick start together, and so share calls. */
const TICK = 2 * SECOND;
const BETWEEN_REPORTS = 5 * SECOND;
/** For how long a search is repeated while some row cannot be read. */
const SEARCH_FOR = 5 * MINUTE;

/**
 * Watches until the signal aborts. If anything else ends it, such as a new intent, it calls `stop` with the error, which
 * must abort the signal. `onProgress` is given only the rows that were planned since it was last called.
 * It begins with a search for the rows that a lost or restored ledger should have named.
 * It gives the rows that it had not finished with. As the next call's `earlier`, they need not wait for that search.
 */
export function watch(
  options: Omit<PassOptions, 'phase'>,
  stop: (error: unknown) => void,
  earlier?: ReadonlySet<string>,
): Promise<ReadonlySet<string>> {
  // It has no digest to tell it whether the intent's sync has run, so it leaves removals to the Jobs.
  return new Watch({ ...options, phase: 'sweep', wait: true, removals: false, watching: true }, stop).run(earlier);
}

/** Unlike a pass it has no rounds: each row keeps its own time, so a slow one holds up no other. */
class Watch {
  private readonly tools: Tools;
  private readonly waiting: Waiting;
  /** These three go by `idOf`. */
  private readonly wakes = new Map<string, { readonly row: KindRow; readonly at: number }>();
  private readonly underWay = new Map<string, Promise<void>>();
  private readonly unreported = new Map<string, SubjectPlan>();
  private actions: ActionRecord[] = [];
  /** The rows that only depend on watched ones go one by one, so that their calls do not crowd those out. */
  private readonly queues = { watched: pLimit(IN_FLIGHT), others: pLimit(1), search: pLimit(4) };
  private isOpen = false;
  /** The rows that the search has not read yet, and when it next tries them. */
  private readonly unsearched: KindRow[];
  private searchAt = 0;
  private readonly searchUntil: number;
  private commandAt: number | undefined;
  private reporting: Promise<void> | undefined;
  private reportedAt = 0;

  constructor(
    private readonly options: PassOptions,
    private readonly stop: (error: unknown) => void,
  ) {
    this.tools = openTools(options, (action) => this.actions.push(action));
    this.waiting = new Waiting(options);
    this.searchUntil = options.clock.now() + SEARCH_FOR;
    const kinds = KINDS.filter(({ pass }) => pass?.watch && hasWatcher(options.intent));
    this.unsearched = kinds.flatMap((kind) => rowsInGit(options.intent, kind));
  }

  async run(earlier: ReadonlySet<string> | undefined): Promise<ReadonlySet<string>> {
    const { intent, clock, signal } = this.options;
    for (const row of KINDS.flatMap((kind) => rowsInGit(intent, kind))) if (earlier?.has(idOf(row))) this.wake(row, 0);
    while (!signal.aborted) {
      await this.tick().catch(this.stop);
      await clock.sleep(TICK, signal);
    }
    const cutShort = [...this.underWay.keys()];
    await Promise.all([...this.underWay.values(), this.reporting]);
    await this.report();
    return new Set([...cutShort, ...this.wakes.keys()]);
  }

  private async tick(): Promise<void> {
    const { ledgerCache, writeLock } = this.tools;
    await Promise.all([writeLock.checkIntent(), ledgerCache.reload()]);
    const watched = watchedRows(this.options, ledgerCache.ledger);
    if (standingTeardown(ledgerCache.ledger, this.options.intentUid)) this.wakes.clear();
    if (this.searchAt <= this.options.clock.now()) this.search();
    if (watched.length + this.wakes.size > 0 && !this.isOpen) {
      await openLedger(this.tools);
      this.isOpen = true;
    }
    const isAfterCommand = ledgerCache.ledger.commandAt !== this.commandAt;
    this.commandAt = ledgerCache.ledger.commandAt;
    // The command has reported something newer.
    if (isAfterCommand) this.unreported.clear();
    const isNew = (row: KindRow) => !this.wakes.has(idOf(row)) && !this.underWay.has(idOf(row));
    for (const row of watched) if (isAfterCommand || isNew(row)) this.wake(row, 0);

    const now = this.options.clock.now();
    for (const [id, { row, at }] of this.wakes) if (at < now + TICK / 2 && !this.underWay.has(id)) this.start(row);
    if (this.wakes.size === 0 && this.underWay.size === 0 && this.unsearched.length === 0) {
      await this.reporting;
      await this.report();
      await dismissWatcher(this.tools);
    } else if (now - this.reportedAt >= BETWEEN_REPORTS) {
      this.reporting ??= this.report().finally(() => {
        this.reporting = undefined;
      });
    }
  }

  private isWatched(row: KindRow): boolean {
    return isWatched(this.options, this.tools.ledgerCache.ledger, row);
  }

  private wake(row: KindRow, at: number): void {
    this.wakes.set(idOf(row), { row, at: Math.min(at, this.wakes.get(idOf(row))?.at ?? at) });
  }

  private wakeLinked(writer: KindRow): void {
    const isLinked = ({ kind, spec }: KindRow) => kind === writer.kind && spec && kind.pass?.isLinked?.(spec);
    if (!isLinked(writer)) return;
    for (const row of watchedRows(this.options, this.tools.ledgerCache.ledger).filter(isLinked)) this.wake(row, 0);
  }

  /** It only reads, and wakes the rows that a plan would have the ledger name. */
  private search(): void {
    const { signal, clock } = this.options;
    const find = async (row: KindRow) => {
      signal.throwIfAborted();
      const { subject } = await this.tools.observer.forRow().settle((seen) => planRow(inputsOf(this.tools, seen), row));
      const isDue = subject?.edits.some(({ entry }) => entry && row.kind.pass?.watch?.isDue(entry));
      if (isDue) this.wake(row, 0);
      const isUnread = subject?.items.some(({ reason }) => REASONS[reason].unread);
      if (!isUnread || clock.now() >= this.searchUntil) return;
      if (this.unsearched.push(row) === 1) this.searchAt = clock.now() + PERIOD;
    };
    for (const row of this.unsearched.splice(0).filter((one) => !this.isWatched(one)))
      this.track(
        `search ${idOf(row)}`,
        this.queues.search(() => find(row)),
      );
  }

  private track(id: string, work: Promise<void>): void {
    const ended = work.catch(this.stop).finally(() => this.underWay.delete(id));
    this.underWay.set(id, ended);
  }

  private start(row: KindRow): void {
    const id = idOf(row);
    const queue = row.kind.pass?.watch ? this.queues.watched : this.queues.others;
    this.wakes.delete(id);
    const looked = queue(() => this.look(row)).catch((error: unknown) => {
      // The next turn must have the row, since the loss of the ledger may be what ended this one.
      this.wake(row, 0);
      throw error;
    });
    this.track(id, looked);
  }

  private async look(row: KindRow): Promise<void> {
    const { clock, intent, signal } = this.options;
    signal.throwIfAborted();
    const began = clock.now();
    const record = (action: ActionRecord) => {
      this.tools.record(action);
      if (action.error === undefined) this.wakeLinked(row);
    };
    // A write that failed is tried again at the next look.
    const tools = { ...this.tools, attempts: new Attempts(), record };
    let last: SubjectPlan | undefined;
    await reconcile(tools, {
      kind: row.kind,
      since: moment(),
      plan: (observed, writing) => planRow(inputsOf(tools, observed, writing), row),
      nextStep: (subject) => {
        // Cleanup can take minutes, so it waits until the row needs no more watching.
        const mayRun = (one: Item) => !intent.dryRun && (concernOf(one) !== 'cleanup' || !this.isWatched(row));
        const item = subject.items.find((one) => one.action && mayRun(one));
        return item?.action && { subject, item, action: item.action };
      },
      inTurn: (write) => write(),
      show: (subject) => {
        last = subject;
        if (subject) this.unreported.set(idOf(row), withoutProofs(subject));
      },
    });

    const goesOn = this.isWatched(row);
    const awaited = last?.items.filter(({ reason }) => goesOn || REASONS[reason].awaits === 'settling') ?? [];
    const wake = last && this.waiting.wakeOf({ ...last, items: awaited });
    if (goesOn) this.wake(row, began + PERIOD);
    if (wake !== undefined) this.wake(row, wake);
    if (goesOn || wake !== undefined || !row.kind.pass?.watch) return;
    // What depends on the row may have been waiting for this.
    const dependents = KINDS.filter(({ dependsOn }) => dependsOn.includes(row.kind.name));
    for (const other of dependents.flatMap((kind) => rowsInGit(intent, kind))) this.wake(other, 0);
  }

  private async report(): Promise<void> {
    const { intent, clock, dialled, onProgress } = this.options;
    if (this.unreported.size === 0) return;
    const [subjects, actions] = [[...this.unreported.values()], this.actions];
    this.unreported.clear();
    [this.actions, this.reportedAt] = [[], clock.now()];
    const run = { phase: 'watch', now: clock.now(), connections: dialled(), actions } as const;
    await onProgress?.(toReport(intent, { subjects, notes: [] }, run));
  }
}
