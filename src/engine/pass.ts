import pLimit from 'p-limit';
import { MINUTE } from '../core/duration.js';
import { concernOf, type Item, REASONS } from '../core/item.js';
import { isTearingDown } from '../core/ledger.js';
import type { SubjectPlan } from '../core/plan.js';
import { InputError, messageOf } from '../core/problem.js';
import type { ActionRecord, Report } from '../core/report.js';
import { clusterSkew } from '../kinds/worker/plan/server-warnings.js';
import { Attempts, nameOf } from './attempts.js';
import { LedgerCache } from './ledger-cache.js';
import { type Moment, moment, Observer } from './observer.js';
import { openLedger } from './open-ledger.js';
import type { PassOptions } from './options.js';
import { NAMESPACES, type PlanOptions, plan, roster } from './plan/index.js';
import { unseen } from './plan/notes.js';
import { toReport } from './plan/outcome.js';
import { type Lane, reconcile, type Tools } from './reconcile-loop.js';
import { SLOWEST_POLL, Waiting } from './waiting.js';
import { Superseded, WriteLock } from './write-lock.js';

const SIDE_BY_SIDE = 32;
/** A sweep that stays for a ramp keeps the next ones from starting, so it does their work this often. */
const FULL_ROUND = 5 * MINUTE;

/** Runs one pass to its end. Only bad input throws: every other failure is in the report. */
export function runPass(options: PassOptions): Promise<Report> {
  return new Pass(options).run();
}

class Pass {
  private readonly stop = new AbortController();
  private readonly options: PassOptions;
  private readonly waiting: Waiting;
  private tools: Tools;
  private readonly actions: ActionRecord[] = [];
  /** By lane, in the report's order. */
  private readonly shown = new Map<string, readonly SubjectPlan[]>();
  private readonly wakes = new Map<string, number>();
  private notes: readonly Item[] = [];

  constructor(given: PassOptions) {
    const options = { ...given, signal: AbortSignal.any([given.signal, this.stop.signal]) };
    const books = new LedgerCache(options.ledger);
    const record = (action: ActionRecord) => {
      this.actions.push(action);
      options.onAction?.(action);
    };
    this.options = options;
    this.waiting = new Waiting(options);
    this.tools = {
      options,
      books,
      record,
      observer: new Observer(options.world),
      turn: new WriteLock(options, books),
      attempts: new Attempts(),
    };
  }

  async run(): Promise<Report> {
    const { intent, phase, emergency, clock, ledger, world } = this.options;
    const ending = await this.rounds().then(() => undefined, endingOf);
    const left = [...this.shown.values()].flat();
    const subjects = ending
      ? left
      : left.map((subject) => this.waiting.conclude(subject, (item) => this.mayRun(item, subject)));
    const notes = [
      ...this.notes,
      ...clusterSkew(clock.lead),
      ...(emergency ? [] : unseen(intent, { ledger: ledger !== undefined, cluster: world.cluster !== undefined })),
      ...(ending ? [ending] : []),
      ...(phase === 'teardown' && !intent.dryRun ? unfinishedTeardown(subjects, ending !== undefined) : []),
    ];
    const run = {
      phase: emergency?.type ?? phase,
      now: clock.now(),
      connections: this.options.dialled(),
      actions: this.actions,
    };
    return toReport(intent, { subjects, notes }, run);
  }

  private async rounds(): Promise<void> {
    const { clock, signal } = this.options;
    let fullAt = clock.now();
    await this.firstRound();
    while (this.wakes.size > 0) {
      // In short sleeps, so that a changed intent ends the pass soon.
      await clock.sleep(Math.max(0, Math.min(SLOWEST_POLL, Math.min(...this.wakes.values()) - clock.now())), signal);
      await this.tools.turn.checkIntent();
      const now = clock.now();
      const full = now - fullAt >= FULL_ROUND;
      const due = new Set([...this.wakes].filter(([, wake]) => wake <= now).map(([lane]) => lane));
      if (!full && due.size === 0) continue;
      if (full) [fullAt, this.tools] = [now, { ...this.tools, attempts: new Attempts() }];
      await this.tools.books.reload();
      await this.round(full ? undefined : due);
    }
  }

  /** An emergency takes the lock before it reads, because another pass's writes would slow its reads down too. */
  private async firstRound(): Promise<void> {
    const { turn } = this.tools;
    const isUrgent = this.options.emergency !== undefined && !this.options.intent.dryRun;
    try {
      if (isUrgent) await turn.enter();
      await openLedger(this.tools);
      await this.round();
    } finally {
      if (isUrgent) await turn.leave();
    }
  }

  /** Namespaces come before the workers that need them, and a queue's new owner is promoted before its old one is retired. */
  private async round(due?: ReadonlySet<string>): Promise<void> {
    const isDue = (lane: string) => due?.has(lane) ?? true;
    const { phase, emergency, intent, clock } = this.options;
    const since = moment();
    const listed = await this.tools.observer.settle(
      // An emergency is about one worker in Git, and does not wait for the list of orphans.
      (observed) =>
        roster(
          emergency ? { ...intent, orphans: [] } : intent,
          observed,
          this.tools.books.ledger,
          clock.now(),
          this.planOptions(),
        ),
      () => () => (due ? 0 : since),
    );
    const inGit = listed.workers.filter(
      ({ origin, worker }) => origin === 'git' && (emergency?.worker ?? worker.key) === worker.key,
    );
    const leaving = listed.workers.filter(({ origin }) => origin !== 'git').map(({ id }) => id);
    const ids = new Set(listed.workers.map(({ id }) => id));
    for (const lane of this.wakes.keys()) if (lane !== NAMESPACES && !ids.has(lane)) this.wakes.delete(lane);
    for (const { id } of inGit) if (!this.shown.has(id)) this.shown.set(id, []);
    // Those that route go first, so that a revert never waits for other workers' cleanup.
    const workers = inGit.toSorted((a, b) => Number(!a.worker.routing) - Number(!b.worker.routing)).map(({ id }) => id);
    if (emergency) return void (await this.stage(workers));

    this.notes = listed.notes;
    const created = isDue(NAMESPACES) && (await this.stage([NAMESPACES], (item) => concernOf(item) === 'setup'));
    const routed = await this.stage(workers.filter((id) => created || isDue(id)));
    if (phase === 'prepare') return;
    const retired = await this.stage(leaving.filter((id) => routed || isDue(id)));
    const removed = (isDue(NAMESPACES) || retired) && (await this.stage([NAMESPACES]));
    // A worker whose namespace has gone has nothing left to wait for.
    if (removed) await this.stage(leaving);
  }

  /** Runs lanes side by side, and says whether any wrote. What stops one stops all, after the writes under way. */
  private async stage(lanes: readonly string[], filter: (item: Item) => boolean = () => true): Promise<boolean> {
    const { signal } = this.options;
    const before = this.actions.length;
    const since = moment();
    await pLimit(SIDE_BY_SIDE).map(lanes, async (id) => {
      if (signal.aborted) return;
      await reconcile(this.tools, this.laneOf(id, since, filter)).catch((error: unknown) => this.stop.abort(error));
      const wakes = (this.shown.get(id) ?? []).flatMap((subject) => this.waiting.wakeOf(subject) ?? []);
      if (wakes.length > 0) this.wakes.set(id, Math.min(...wakes));
      else this.wakes.delete(id);
    });
    signal.throwIfAborted();
    return this.actions.length > before;
  }

  private laneOf(only: string, since: Moment, filter: (item: Item) => boolean): Lane {
    const { intent, clock, emergency } = this.options;
    return {
      since,
      plan: (observed) =>
        plan(intent, observed, this.tools.books.ledger, clock.now(), { ...this.planOptions(), only, emergency }),
      allows: (item, subject) => !this.waiting.isOver() && filter(item) && this.mayRun(item, subject),
      show: (subjects) => {
        // A subject whose ledger entry has just gone is planned no more. Its last words stand, unless they were a wait.
        const earlier = (this.shown.get(only) ?? []).filter(
          ({ id, items }) => !subjects.some((one) => one.id === id) && items.every(isSettled),
        );
        this.shown.set(only, [...subjects, ...earlier]);
      },
    };
  }

  private mayRun(item: Item, subject: SubjectPlan): boolean {
    const { intent, phase } = this.options;
    return !intent.dryRun && (phase !== 'prepare' || prepares(item, subject));
  }

  private planOptions(): PlanOptions {
    const { phase, world, removals = true, installation, emergency } = this.options;
    const teardown = phase === 'teardown' || isTearingDown(this.tools.books.ledger, installation);
    // `prepare` runs before the commit's resources are applied, so the sync may yet fail half-way.
    return {
      cluster: world.cluster !== undefined,
      removals: removals && phase !== 'prepare',
      teardown: teardown && !emergency,
      hasFailed: (action) => this.tools.attempts.hasFailed(action),
    };
  }
}

/** `prepare` creates namespaces and makes room under the cap. It moves no traffic. */
function prepares(item: Item, subject: SubjectPlan): boolean {
  if (concernOf(item) === 'setup') return true;
  return (
    subject.type === 'worker' &&
    subject.nearCap === true &&
    (concernOf(item) === 'cleanup' || item.reason === 'claim-manager')
  );
}

function isSettled({ reason, action }: Item): boolean {
  return action === undefined && !['wait', 'fail'].includes(REASONS[reason].verdict);
}

function unfinishedTeardown(subjects: readonly SubjectPlan[], cutShort: boolean): Item[] {
  // A worker that is only kept, such as one in an unknown state, has not been torn down either.
  const isKept = ({ reason }: Item) => REASONS[reason].level === 'warning';
  const left = subjects
    .filter(({ type, items }) => !items.every(isSettled) || (type === 'worker' && items.some(isKept)))
    .map(nameOf);
  if (left.length === 0 && !cutShort) return [];
  return [
    {
      reason: 'teardown-unfinished',
      message: `The teardown has not finished${left.length > 0 ? ` with ${left.join(', ')}` : ''}.`,
    },
  ];
}

function endingOf(error: unknown): Item {
  if (error instanceof InputError) throw error;
  if (error instanceof Superseded)
    return {
      reason: 'superseded',
      message: 'The intent changed, so this pass stopped. The next one follows the new intent.',
    };
  return { reason: 'interrupted', message: `The pass stopped early, and the next one carries on. ${messageOf(error)}` };
}
