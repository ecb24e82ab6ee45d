import { setMaxListeners } from 'node:events';
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { backoff } from '../../core/backoff.js';
import { formatDuration, SECOND } from '../../core/duration.js';
import { IN_FLIGHT } from '../../core/ports.js';
import { messageOf } from '../../core/problem.js';
import type { Credentials } from './endpoint.js';
import { cleanError, isLost, isThrottled, RpcError } from './errors.js';
import type { Pace } from './pace.js';

const LOST_ATTEMPTS = 6;
const THROTTLED_ATTEMPTS = 15;
/** A server that has said nothing for this long, with a call open, is asked whether it is there. */
const SILENCE = SECOND;
const PROBE_TIMEOUT = 2.5 * SECOND;
/** How long an outage is believed, so that reads queued further up fail with it instead of each finding it anew. */
const OUTAGE = SECOND;

/** What the SDK's two kinds of connection share. */
export interface Channel {
  readonly healthService: { check(request: object): Promise<unknown> };
  withDeadline<T>(deadline: number, run: () => Promise<T>): Promise<T>;
  withAbortSignal<T>(signal: AbortSignal, run: () => Promise<T>): Promise<T>;
  close(): unknown;
}

export interface RetryOptions {
  /** The deadline of one attempt. */
  readonly timeout: number;
  /** The longest that a call may take, with its queueing and retries. */
  readonly patience?: number | undefined;
}

/** One dialled server. Every call to it gets a deadline, a turn and bounded retries here, and nowhere else. */
export class Link<C extends Channel> {
  private readonly open = new Set<AbortController>();
  private readonly closing = new AbortController();
  private readonly inFlight = pLimit(IN_FLIGHT);
  private heardAt = Number.NEGATIVE_INFINITY;
  private probing: Promise<void> | undefined;
  private refusal: { readonly error: unknown; readonly until: number } | undefined;

  constructor(
    private readonly channel: C,
    private readonly server: { readonly address: string; readonly secrets: ReadonlySet<string> } & Pick<
      Credentials,
      'refresh'
    >,
    private readonly options: RetryOptions,
  ) {}

  call<T>(pace: Pace, send: (channel: C) => Promise<T>): Promise<T> {
    return this.abortable(async (signal) => {
      const failures = { lost: 0, throttled: 0 };
      for (;;) {
        await pace.turn(signal);
        const sentAt = performance.now();
        try {
          const answer = await this.inFlight(() => this.watched(signal, send));
          pace.passed();
          return answer;
        } catch (error) {
          signal.throwIfAborted();
          if (isLost(error)) {
            await this.probe();
            if (++failures.lost >= LOST_ATTEMPTS) throw error;
          } else if (isThrottled(error)) {
            pace.throttled(sentAt, error as RpcError);
            if (++failures.throttled >= THROTTLED_ATTEMPTS) throw error;
          } else {
            pace.passed();
            throw error;
          }
        }
        await sleep(backoff(failures.lost + failures.throttled), undefined, { signal });
      }
    });
  }

  /** Fails every call, now and later, with `error`. */
  close(error: unknown): void {
    this.refuse(error, Number.POSITIVE_INFINITY);
    this.closing.abort(error);
    this.channel.close();
  }

  private refuse(error: unknown, duration: number): void {
    this.refusal = { error, until: performance.now() + duration };
    for (const call of this.open) call.abort(error);
  }

  /** Rejects the moment that the call is aborted, whatever `run` is waiting for. */
  private async abortable<T>(run: (signal: AbortSignal) => Promise<T>): Promise<T> {
    if (this.refusal && performance.now() < this.refusal.until) throw this.refusal.error;
    const call = new AbortController();
    const { signal } = call;
    // The SDK adds a listener for each attempt, and removes none.
    setMaxListeners(0, signal);
    const aborted = new Promise<never>((_, reject) => signal.addEventListener('abort', () => reject(signal.reason)));
    const { patience } = this.options;
    const giveUp = (after: number) =>
      call.abort(new Error(`Gave up on Temporal at ${this.server.address} after ${formatDuration(after)}.`));
    const timer = patience === undefined ? undefined : setTimeout(giveUp, patience, patience);
    this.open.add(call);
    try {
      return await Promise.race([aborted, run(signal)]);
    } finally {
      clearTimeout(timer);
      this.open.delete(call);
    }
  }

  private async watched<T>(signal: AbortSignal, send: (channel: C) => Promise<T>): Promise<T> {
    await this.server.refresh?.(this.closing.signal);
    const watch = setInterval(() => performance.now() - this.heardAt >= SILENCE && this.probe(), SILENCE);
    try {
      return await this.attempt(signal, this.options.timeout, send);
    } finally {
      clearInterval(watch);
    }
  }

  private async attempt<T>(signal: AbortSignal, timeout: number, send: (channel: C) => Promise<T>): Promise<T> {
    signal.throwIfAborted();
    const { channel } = this;
    try {
      const bounded = () => channel.withDeadline(Date.now() + timeout, () => send(channel));
      const answer = await channel.withAbortSignal(signal, bounded);
      this.heardAt = performance.now();
      return answer;
    } catch (thrown) {
      const error = cleanError(thrown, this.server.secrets);
      if (error instanceof RpcError && !isLost(error)) this.heardAt = performance.now();
      throw error;
    }
  }

  /** Tells one failing call from a server that is gone. Any answer will do, even a refusal. With none, all calls fail. */
  private probe(): Promise<void> {
    this.probing ??= this.abortable((signal) => this.checkHealth(signal))
      .catch(() => {})
      .finally(() => {
        this.probing = undefined;
      });
    return this.probing;
  }

  /** The checks overlap, so that stalled ones get as many attempts as cut ones, in about the same time. */
  private async checkHealth(signal: AbortSignal): Promise<void> {
    const since = performance.now();
    const checks: Promise<true>[] = [];
    let failure: unknown;
    const check = async (): Promise<true> => {
      await this.attempt(signal, PROBE_TIMEOUT, ({ healthService }) => healthService.check({})).catch((error) => {
        failure = error;
        if (isLost(error)) throw error;
      });
      return true;
    };
    for (let sent = 1; sent <= LOST_ATTEMPTS; sent++) {
      checks.push(check());
      const pause = sent < LOST_ATTEMPTS ? sleep(backoff(sent), false, { signal }) : undefined;
      const outcome = Promise.any(checks).catch(() => pause);
      const answered = await (pause ? Promise.race([outcome, pause]) : outcome);
      if (answered || signal.aborted || this.heardAt >= since) return;
    }
    this.refuse(new Error(`Cannot reach Temporal at ${this.server.address}: ${messageOf(failure)}`), OUTAGE);
  }
}
