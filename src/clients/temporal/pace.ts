import { SECOND } from '../../core/duration.js';

/** Calls a second, and how many may go at once after a rest. */
export interface Limit {
  readonly rate: number;
  readonly burst: number;
}

const SLOWEST = 1;
/** How long a server may throttle every call before all that wait are given up. */
const LONGEST_THROTTLE = 30 * SECOND;

/** A token bucket, first come first served, that slows down while the server throttles and then recovers. */
export class Pace {
  private rate: number;
  private tokens: number;
  private filledAt = performance.now();
  private slowedAt = 0;
  private throttledSince: number | undefined;
  private timer: NodeJS.Timeout | undefined;
  private readonly waiters = new Set<{ go(): void; fail(error: unknown): void }>();

  constructor(private readonly limit: Limit) {
    this.rate = limit.rate;
    this.tokens = limit.burst;
  }

  turn(signal: AbortSignal): Promise<void> {
    return new Promise((go, fail) => {
      signal.throwIfAborted();
      const waiter = { go, fail };
      signal.addEventListener('abort', () => {
        fail(signal.reason);
        if (this.waiters.delete(waiter)) this.serve();
      });
      this.waiters.add(waiter);
      this.serve();
    });
  }

  passed(): void {
    this.throttledSince = undefined;
    this.rate = Math.min(this.limit.rate, this.rate * 1.1);
  }

  throttled(sentAt: number, error: Error): void {
    const now = performance.now();
    this.throttledSince ??= now;
    if (now - this.throttledSince > LONGEST_THROTTLE) {
      for (const waiter of this.waiters) waiter.fail(error);
      this.waiters.clear();
    }
    // Calls that were sent together are refused together, and count once.
    if (sentAt >= this.slowedAt) {
      this.slowedAt = this.filledAt = now;
      this.rate = Math.max(SLOWEST, this.rate / 2);
      this.tokens = 0;
    }
    this.serve();
  }

  private serve(): void {
    const now = performance.now();
    this.tokens = Math.min(this.limit.burst, this.tokens + ((now - this.filledAt) / SECOND) * this.rate);
    this.filledAt = now;
    for (const waiter of this.waiters) {
      if (this.tokens < 1) break;
      this.tokens--;
      this.waiters.delete(waiter);
      waiter.go();
    }
    clearTimeout(this.timer);
    if (this.waiters.size > 0) this.timer = setTimeout(() => this.serve(), ((1 - this.tokens) / this.rate) * SECOND);
  }
}
