import { formatDuration } from '../core/duration.js';
import type { Lock } from '../core/ports.js';
import type { LedgerCache } from './ledger-cache.js';
import { type Moment, moment } from './observer.js';
import type { PassOptions } from './options.js';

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
  private released: Promise<void> = Promise.resolve();

  constructor(
    private readonly options: PassOptions,
    private readonly ledgerCache: LedgerCache,
  ) {}

  /** Gives the moment since which no other pass has written. Pair every call, even one that fails, with `leave`. */
  enter(): Promise<Moment> {
    this.writers++;
    this.taken ??= this.take();
    return this.taken;
  }

  async leave(): Promise<void> {
    if (--this.writers > 0) return;
    this.taken = undefined;
    this.released = this.options.lock?.release() ?? Promise.resolve();
    await this.released;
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
    const { lock, signal, intent, command, onWait } = this.options;
    if (!lock) return 0;
    await this.released;
    const patience = AbortSignal.timeout(Math.min(intent.hookTimeout, 2 ** 31 - 1));
    const waiting = {
      urgent: command !== undefined,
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
