import { type Fact, known, type Scope } from '../../core/facts.js';

/** The server's own worker polls this queue in every namespace, and starts a new poll at least once a minute. */
export const SYSTEM_QUEUE = { queue: 'temporal-sys-per-ns-tq', queueType: 'workflow' } as const;

/**
 * Temporal has no call that tells its time, but every time in an answer has already passed there. The newest gives the
 * least that its clock can read now. That is the safe side for a delay, and for the age of a poller.
 */
export class ServerClock {
  /** By connection: the greatest of the server's times less our monotonic clock at the answer. */
  private readonly offsets = new Map<string, number>();
  /** The connections on which a live poller was seen, so that the offset is at most about a minute short. */
  private readonly polled = new Set<string>();

  constructor(private readonly now: () => number) {}

  saw({ connection }: Scope, times: readonly (number | undefined)[]): void {
    const offset = Math.max(...times.map((time) => time ?? 0)) - performance.now();
    this.offsets.set(connection, Math.max(offset, this.offsets.get(connection) ?? offset));
  }

  sawSystemPollers(scope: Scope, times: readonly number[]): void {
    if (times.length > 0) this.polled.add(scope.connection);
    this.saw(scope, times);
  }

  /** How far, at least, the server's clock is ahead of ours. */
  lead({ connection }: Scope): Fact<number> {
    const offset = this.offsets.get(connection);
    if (offset === undefined || !this.polled.has(connection)) return { state: 'absent' };
    return known(Math.floor(offset + performance.now() - this.now()));
  }
}
