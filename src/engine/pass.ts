import pLimit from 'p-limit';
import { MINUTE } from '../core/duration.js';
import { standingTeardown } from '../core/ledger.js';
import { withoutProofs } from '../core/plan.js';
import { IN_FLIGHT } from '../core/ports.js';
import { InputError, messageOf } from '../core/problem.js';
import type { ActionRecord, Item, Ledger, Report, SubjectPlan } from '../kinds/index.js';
import { REASONS } from '../kinds/reasons.js';
import { isStoredAlike } from '../stored/ledger.js';
import { Attempts } from './attempts.js';
import { dismissWatcher, Handover } from './handover.js';
import { searchForLeftovers } from './leftovers.js';
import { type Moment, moment } from './observer.js';
import { openLedger } from './open-ledger.js';
import type { PassOptions } from './options.js';
import { listRows, planRow } from './plan/by-row.js';
import { leftoverNotes } from './plan/leftovers.js';
import { clusterSkew, missingInputNotes } from './plan/notes.js';
import { toReport } from './plan/outcome.js';
import { isSettled, nextStep, unfinishedTeardown } from './plan/phases.js';
import { idOf, type KindRow } from './plan/rows.js';
import type { Stage } from './plan/stages.js';
import { reconcile } from './reconcile-loop.js';
import { finished, HeldByTeardown, TEARING_DOWN, TORN_DOWN, teardownNote } from './teardown.js';
import { inputsOf, openTools, type Tools } from './tools.js';
import { SLOWEST_POLL, Waiting } from './waiting.js';
import { Superseded } from './write-lock.js';

/** A sweep that stays to wait for something keeps the next ones from starting, so it does their work at least this often. */
const FULL_ROUND = 5 * MINUTE;

/** Runs one pass to its end. Only bad input throws: every other failure is in the report. */
export function runPass(options: PassOptions): Promise<Report> {
  return new Pass(options).run();
}

class Pass {
  private readonly stop = new AbortController();
  private readonly options: PassOptions;
  private readonly waiting: Waiting;
  private readonly handover: Handover;
  private tools: Tools;
  private readonly actions: ActionRecord[] = [];
  /** The latest plan of each row, in the report's order, and when to plan a row again. Both go by `idOf`. */
  private readonly shown = new Map<string, SubjectPlan | undefined>();
  private readonly wakes = new Map<string, number>();
  private notes: readonly Item[] = [];

  constructor(given: PassOptions) {
    const options = { ...given, signal: AbortSignal.any([given.signal, this.stop.signal]) };
    this.options = options;
    this.waiting = new Waiting(options);
    this.tools = openTools(options, (action) => this.actions.push(action));
    this.handover = new Handover(this.tools);
  }

  async run(): Promise<Report> {
    const ending = await this.toTheEnd().then(() => undefined, endingOf);
    const subjects = ending ? this.subjects() : this.concluded();
    return this.report(subjects, [...(ending ? [ending] : []), ...this.teardownNotes(subjects, ending !== undefined)]);
  }

  private async toTheEnd(): Promise<void> {
    await this.rounds();
    await this.lookForLeftovers();
    await this.settleWithWatcher();
    if (this.isTeardown() && unfinishedTeardown(this.concluded(), false).length === 0)
      await this.tools.writeLock.updateLedger(finished);
  }

  /** It comes last, so that it delays no write. A server that could not be read is not asked for more. */
  private async lookForLeftovers(): Promise<void> {
    const { phase, intent, command, ledger, signal } = this.options;
    if ((phase !== 'sync' && phase !== 'sweep') || intent.dryRun || command || !ledger) return;
    if (this.hasUnread()) return;
    const before = this.tools.ledgerCache.ledger;
    const search = await searchForLeftovers(this.options, before, ({ kind, key }) => this.shown.has(`${kind} ${key}`));
    if (signal.aborted || isStoredAlike(search, before.search)) return;
    await this.tools.writeLock.updateLedger((stored) => ({ ...stored, search }));
  }

  private async settleWithWatcher(): Promise<void> {
    if (!this.options.watcher) return;
    await this.tools.ledgerCache.reload();
    const due = new Set(this.handover.finished());
    if (due.size > 0) await this.round(due);
    // A lost ledger names no row, so only a pass that has read them all knows that none needs watching.
    if (!this.options.command && !this.hasUnread()) await dismissWatcher(this.tools);
  }

  private hasUnread(): boolean {
    return this.subjects().some(({ items }) => items.some(({ reason }) => REASONS[reason].unread));
  }

  private isTeardown(): boolean {
    return this.options.phase === 'teardown' && !this.options.intent.dryRun;
  }

  /** No report is Healthy while a teardown stands. Any other pass is held by it, and says so as its ending. */
  private teardownNotes(subjects: readonly SubjectPlan[], cutShort: boolean): Item[] {
    const { command, intentUid } = this.options;
    const teardown = standingTeardown(this.tools.ledgerCache.ledger, intentUid);
    if (command) return teardown ? [teardownNote(teardown, false)] : [];
    return this.isTeardown() ? [unfinishedTeardown(subjects, cutShort)[0] ?? TORN_DOWN] : [];
  }

  private async progress(): Promise<void> {
    await this.options.onProgress?.(this.report(this.concluded(), this.isTeardown() ? [TEARING_DOWN] : []));
  }

  private subjects(): SubjectPlan[] {
    return [...this.shown.values()].filter((subject) => subject !== undefined);
  }

  private concluded(): SubjectPlan[] {
    return this.subjects().map((subject) => this.waiting.conclude(subject));
  }

  private report(subjects: readonly SubjectPlan[], endings: readonly Item[]): Report {
    const { intent, phase, command, clock, ledger, world } = this.options;
    const notes = [
      ...this.notes,
      ...leftoverNotes(intent, this.tools.ledgerCache.ledger),
      ...this.handover.notes(),
      ...clusterSkew(clock.lead),
      ...(command
        ? []
        : missingInputNotes(intent, { ledger: ledger !== undefined, cluster: world.cluster !== undefined })),
      ...endings,
    ];
    const run = {
      phase: command?.type ?? phase,
      now: clock.now(),
      connections: this.options.dialled(),
      actions: this.actions,
    };
    return toReport(intent, { subjects, notes }, run);
  }

  private async rounds(): Promise<void> {
    const { clock, intent, command, isReapplied } = this.options;
    // Another installation takes this one for dead if it misses its sweeps.
    const period = Math.min(FULL_ROUND, intent.sweepInterval);
    const { ledgerCache, writeLock } = this.tools;
    let fullAt = clock.now();
    // A command takes the lock before it reads, because another pass's writes would slow its reads down too.
    const first = () => this.firstRound();
    let { commandAt } = await (command && !intent.dryRun ? writeLock.holding(first) : first());
    while (this.wakes.size > 0) {
      await this.progress();
      let [full, due] = [false, new Set<string>()];
      while (!full && due.size === 0) {
        const now = await this.nap();
        full = isReapplied?.() || now - fullAt >= period || ledgerCache.ledger.commandAt !== commandAt;
        const woken = [...this.wakes].filter(([, wake]) => wake <= now).map(([id]) => id);
        due = new Set([...woken, ...this.handover.finished()]);
        if (full) [fullAt, this.tools] = [now, { ...this.tools, attempts: new Attempts() }];
      }
      commandAt = ledgerCache.ledger.commandAt;
      await this.round(full ? undefined : due);
    }
  }

  /** Sleeps only briefly, so that a changed intent or a person's command is noticed soon. Gives the time. */
  private async nap(): Promise<number> {
    const { clock, signal } = this.options;
    await clock.sleep(Math.max(0, Math.min(SLOWEST_POLL, Math.min(...this.wakes.values()) - clock.now())), signal);
    await this.tools.writeLock.checkIntent();
    await this.tools.ledgerCache.reload();
    return clock.now();
  }

  /** Gives the ledger that it began with. */
  private async firstRound(): Promise<Ledger> {
    await openLedger(this.tools);
    const { ledger } = this.tools.ledgerCache;
    if (this.isTeardown()) await this.progress();
    await this.round();
    return ledger;
  }

  /** Runs every row or, with `due`, those rows and the ones that a write may have affected. */
  private async round(due?: ReadonlySet<string>): Promise<void> {
    let since = moment();
    const { rows, stages, notes } = await this.tools.observer.settle(
      (observed) => listRows(inputsOf(this.tools, observed)),
      () => () => (due ? 0 : since),
    );
    this.notes = notes;
    const ids = new Set(rows.map(idOf));
    for (const id of this.shown.keys()) if (!ids.has(id)) this.show(id, undefined);
    for (const id of this.wakes.keys()) if (!ids.has(id)) this.wakes.delete(id);
    for (const id of ids) if (!this.shown.has(id)) this.shown.set(id, undefined);
    let [anyWrote, lastWrote] = [false, false];
    for (const stage of stages) {
      if (stage.removes && this.options.phase === 'prepare') return;
      const isDue = (row: KindRow) => (stage.afterWrites ? lastWrote : anyWrote || (due?.has(idOf(row)) ?? true));
      lastWrote = await this.runStage({ ...stage, rows: stage.rows.filter(isDue) }, since);
      const linked = stage.rows.filter(({ kind, spec }) => spec && kind.pass?.isLinked?.(spec));
      for (let wrote = lastWrote; wrote; wrote = await this.runStage({ ...stage, rows: linked }, since))
        [anyWrote, since] = [true, moment()];
    }
  }

  /** Runs loops side by side, and says whether any wrote. What stops one stops all, after the writes under way. */
  private async runStage(stage: Stage, since: Moment): Promise<boolean> {
    const { signal } = this.options;
    const before = this.actions.length;
    const oneAtATime = pLimit(1);
    const atOnce = stage.rows.reduce((most, { kind }) => Math.min(most, kind.pass?.rowsAtOnce ?? most), IN_FLIGHT);
    await pLimit(atOnce).map(stage.rows, async (row) => {
      if (signal.aborted) return;
      const id = idOf(row);
      await reconcile(this.tools, {
        kind: row.kind,
        since,
        plan: (observed, writing) => {
          const { subject, reads } = planRow(inputsOf(this.tools, observed, writing), row);
          return { subject: subject && this.handover.review(subject), reads };
        },
        nextStep: (subject) => (this.waiting.isOver() ? undefined : nextStep(this.options, stage, subject)),
        inTurn: (write) => (row.kind.pass?.writesInTurn ? oneAtATime(write) : write()),
        show: (subject) => this.show(id, subject),
      }).catch((error: unknown) => this.stop.abort(error));
      const subject = this.shown.get(id);
      // A copy of many items is smaller, because its messages no longer hold the pieces that they were joined from.
      if (subject && subject.items.length > 1) this.shown.set(id, structuredClone(subject));
      const wake = subject && !signal.aborted ? await this.wakeOf(row, subject) : undefined;
      if (wake === undefined) this.wakes.delete(id);
      else this.wakes.set(id, wake);
    });
    signal.throwIfAborted();
    return this.actions.length > before;
  }

  private async wakeOf(row: KindRow, subject: SubjectPlan): Promise<number | undefined> {
    const { ours, wake } = await this.handover.after(row, subject);
    const own = this.waiting.wakeOf(ours);
    return wake === undefined || this.waiting.isOver() ? own : Math.min(wake, own ?? wake);
  }

  /** Keeps the final result of a row that is no longer planned, unless it was still waiting. */
  private show(id: string, subject: SubjectPlan | undefined): void {
    // A proof holds on to everything that its plan read.
    if (subject) this.shown.set(id, withoutProofs(subject));
    else if (!this.shown.get(id)?.items.every(isSettled)) this.shown.set(id, undefined);
  }
}

function endingOf(error: unknown): Item {
  if (error instanceof InputError) throw error;
  if (error instanceof HeldByTeardown) return teardownNote(error.teardown, true);
  if (error instanceof Superseded)
    return {
      reason: 'superseded',
      message: 'The intent changed, so this run stopped. The next one follows the new intent.',
    };
  return { reason: 'interrupted', message: `The run stopped early, and the next one carries on. ${messageOf(error)}` };
}
