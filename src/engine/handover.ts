import { formatDuration, SECOND } from '../core/duration.js';
import type { Watcher } from '../core/ports.js';
import { messageOf } from '../core/problem.js';
import type { Item, SubjectPlan } from '../kinds/index.js';
import { REASONS } from '../kinds/reasons.js';
import { idOf, type KindRow } from './plan/rows.js';
import { isWatched, watchedRows } from './plan/watched.js';
import type { Tools } from './tools.js';

/** How long the watcher may take to start. */
const PATIENCE = 30 * SECOND;
const POLL = SECOND;
const HOLDS = {
  'awaiting-watcher': 'This waits for the watcher to start',
  'awaiting-sweep': 'The watcher cannot start, so this waits for the next sweep, which stays to watch',
};

/**
 * Switches the watcher off if no row needs it. A pass records a row under the lock before it switches the watcher on,
 * so this either sees the row or comes before that.
 */
export async function dismissWatcher({ options, ledgerCache, writeLock }: Tools): Promise<void> {
  const isIdle = () => watchedRows(options, ledgerCache.ledger).length === 0;
  // One that cannot be reached is reported by the first pass that needs it.
  const state = isIdle() ? await options.watcher?.state().catch(() => undefined) : undefined;
  if (state === undefined || state === 'off') return;
  await writeLock.holding(async () => {
    await writeLock.confirm();
    if (isIdle()) await options.watcher?.switchTo('off').catch(() => {});
  });
}

/** A pass's dealings with the watcher: it starts that for the rows that need it, and leaves their long waits to it. */
export class Handover {
  /** `failed`: it was on for too long without coming up. `unreachable`: it is missing, or we may not switch it. */
  private state: 'unasked' | 'starting' | 'up' | 'failed' | 'unreachable' = 'unasked';
  private startedAt = 0;
  private trouble = '';
  private calling: Promise<void> | undefined;
  /** The rows that needed watching when the pass last planned them. */
  private readonly rows = new Map<string, KindRow>();

  constructor(private readonly tools: Pick<Tools, 'options' | 'ledgerCache'>) {}

  /** The plan, with each write that must wait for the watcher turned into that wait. */
  review(subject: SubjectPlan): SubjectPlan {
    const hold = subject.items.some(({ needsWatcher }) => needsWatcher) ? this.hold() : undefined;
    if (!hold) return subject;
    const held = (item: Item): Item =>
      item.needsWatcher
        ? { ...item, reason: hold, message: `${HOLDS[hold]}: ${item.message}`, action: undefined }
        : item;
    return { ...subject, items: subject.items.map(held) };
  }

  /** Called once a row is reconciled. Gives the part of its plan that the pass may stay for, and when it must look again. */
  async after(row: KindRow, subject: SubjectPlan): Promise<{ ours: SubjectPlan; wake?: number }> {
    const { watcher, clock, command, wait, leavesToWatcher } = this.tools.options;
    this.rows.delete(idOf(row));
    if (!watcher || !this.isWatched(row)) return { ours: subject };
    this.rows.set(idOf(row), row);
    this.calling ??= this.call(watcher).finally(() => {
      this.calling = undefined;
    });
    await this.calling;
    const isHeld = subject.items.some(({ reason }) => reason === 'awaiting-watcher');
    if (this.state === 'starting' && (isHeld || !command)) return { ours: subject, wake: clock.now() + POLL };
    if (isHeld) return { ours: subject, wake: clock.now() };
    if (this.state !== 'up' || !wait || !leavesToWatcher) return { ours: subject };
    const isLong = ({ reason }: Item) => REASONS[reason].awaits === 'pause' || REASONS[reason].awaits === 'result';
    return { ours: { ...subject, items: subject.items.filter((item) => !isLong(item)) } };
  }

  /** The rows that the watcher has finished with since the pass planned them. Its report would hide their outcome. */
  finished(): string[] {
    return [...this.rows].flatMap(([id, row]) => (this.isWatched(row) ? [] : id));
  }

  notes(): Item[] {
    if (this.rows.size === 0 || (this.state !== 'failed' && this.state !== 'unreachable')) return [];
    const message = `The watcher, ${this.tools.options.watcher?.name}, ${this.trouble}. The sweeps do its work, so nothing is watched until one runs.`;
    return [{ reason: 'no-watcher', message }];
  }

  private isWatched(row: KindRow): boolean {
    return isWatched(this.tools.options, this.tools.ledgerCache.ledger, row);
  }

  private hold(): keyof typeof HOLDS | undefined {
    const { options, ledgerCache } = this.tools;
    const { watcher, phase, wait, command } = options;
    if (!watcher) return undefined;
    // With no row to watch, it may have switched itself off since it was last asked.
    if (this.state === 'up' && watchedRows(options, ledgerCache.ledger).length === 0) this.state = 'unasked';
    if (this.state === 'unasked' || this.state === 'starting') return 'awaiting-watcher';
    // A hook cannot stay to watch, and a sweep can. A person who asks for the write gets it.
    return this.state === 'failed' && phase === 'sync' && !wait && !command ? 'awaiting-sweep' : undefined;
  }

  private async call(watcher: Watcher): Promise<void> {
    const now = this.tools.options.clock.now();
    try {
      const state = await watcher.state();
      if (state === 'up') this.state = 'up';
      if (state === 'up' || this.state === 'failed') return;
      if (state === 'off') await watcher.switchTo('on');
      if (this.state !== 'starting') [this.state, this.startedAt] = ['starting', now];
      if (now - this.startedAt < PATIENCE) return;
      const cause = await watcher.trouble();
      // Whatever applied it would otherwise wait for it to come up, and take no revert meanwhile.
      await watcher.switchTo('off');
      this.trouble = `did not start within ${formatDuration(PATIENCE)}${cause ? `, because ${cause}` : ''}`;
      this.state = 'failed';
    } catch (error) {
      [this.state, this.trouble] = ['unreachable', `could not be started: ${messageOf(error).replace(/\.$/, '')}`];
    }
  }
}
