import { formatDuration, SECOND } from '../core/duration.js';
import type { Lock } from '../core/ports.js';
import type { Ledger } from '../kinds/index.js';
import type { LedgerCache } from './ledger-cache.js';
import { type Moment, moment } from './observer.js';
import type { PassOptions } from './options.js';

/** A large cleanup holds the lock for minutes, and what the watcher has found cannot wait for that. */
const WATCHER_PATIENCE = 3 * SECOND;

/** The live intent is no longer the one that this pass began with. */
export class Superseded extends Error {}

/** Takes the lock from any pass that holds it. That pass reads everything again before its next write. */
export async function aheadOfPasses(lock: Lock | undefined, signal: AbortSignal, work: () => Promise<void>) {
  await lock?.acquire(signal, { urgent: true });
  await work().finally(() => lock?.release());
}

/** The right to write, which a pass's loops share. The lock is held while any of them is writing, and no longer. */
export class WriteLock {
  private writers = 0;
  private taken: Promise<Moment> | undefined;
  private released: Promise<void> | undefined;

  constructor(
    private readonly options: PassOptions,
    private readonly ledgerCache: LedgerCache,
  ) {}

  /** Holds the lock for some work, which is given the moment since which no other pass has written. */
  async holding<T>(work: (since: Moment) => Promise<T>): Promise<T> {
    this.writers++;
    this.taken ??= this.take();
    try {
      return await work(await this.taken);
    } finally {
      if (--this.writers === 0) {
        this.taken = undefined;
        this.released = this.options.lock?.release();
        await this.released;
      }
    }
  }

  /** Changes more of the ledger than a row's entries. */
  updateLedger(change: (ledger: Ledger) => Ledger): Promise<void> {
    return this.holding(() => this.confirm().then(() => this.ledgerCache.update(change)));
  }

  /**
   * Called before each write. Gives the moment since which no other pass has written: a write that rests on older reads
   * must be planned again. If the lock was lost, as it is to a command, this waits to get it back.
   */
  async confirm(): Promise<Moment> {
    const { taken } = this;
    await taken;
    const [isHeld = true] = await Promise.all([this.options.lock?.isHeld(), this.checkIntent()]);
    if (!isHeld && this.taken === taken) this.taken = this.take();
    const since = await this.taken;
    this.options.signal.throwIfAborted();
    return since ?? 0;
  }

  async checkIntent(): Promise<void> {
    if ((await this.options.isLive?.()) === false) throw new Superseded();
    this.options.signal.throwIfAborted();
  }

  private async take(): Promise<Moment> {
    const { lock, signal, intent, command, watching, onWait } = this.options;
    if (!lock) return 0;
    await this.released;
    const patience = AbortSignal.timeout(Math.min(intent.hookTimeout, 2 ** 31 - 1));
    const waiting = {
      urgent: command !== undefined,
      takesAfter: watching ? WATCHER_PATIENCE : undefined,
      onWait: (holder: string) => onWait?.(intent.name, { reason: 'lease', message: `${holder} holds the Lease.` }),
    };
    await lock.acquire(AbortSignal.any([signal, patience]), waiting).catch((error: unknown) => {
      throw patience.aborted
        ? new Error(`Another Job or command held the Lease for ${formatDuration(intent.hookTimeout)}.`)
        : error;
    });
    await this.ledgerCache.reload();
    return moment();
  }
}
