import { formatDuration, SECOND } from '../core/duration.js';
import { concernOf, type Item, REASONS } from '../core/item.js';
import type { SubjectPlan } from '../core/plan.js';
import { nameOf } from './attempts.js';
import type { PassOptions } from './options.js';

/** How long a sync hook stays for a gate or check. A quick one ends in the sync; a revert never waits longer. */
const PROBE_GRACE = 10 * SECOND;
const QUICKEST_POLL = 200;
export const SLOWEST_POLL = 5 * SECOND;

/** What a pass stays for, when it looks again, and what running out of time means. */
export class Waiting {
  /** When each wait began, by subject and reason. */
  private readonly began = new Map<string, Map<string, number>>();
  private readonly start: number;

  constructor(private readonly options: PassOptions) {
    this.start = options.clock.now();
  }

  /** Whether it is too late to start a write. A hook's work must end within `hookTimeout`. */
  isOver(): boolean {
    const { timeout = Number.POSITIVE_INFINITY, clock } = this.options;
    return clock.now() - this.start > timeout || this.isHookOver();
  }

  private isHookOver(): boolean {
    const { phase, wait, intent, clock } = this.options;
    return phase !== 'sweep' && !wait && clock.now() - this.start > intent.hookTimeout;
  }

  /** When to plan a subject again, if the pass stays for it. */
  wakeOf(subject: SubjectPlan): number | undefined {
    const { clock, timeout = Number.POSITIVE_INFINITY, onWait } = this.options;
    const now = clock.now();
    const before = this.began.get(subject.id);
    const began = new Map<string, number>();
    this.began.set(subject.id, began);
    const wakes = subject.items.flatMap((item) => {
      const since = before?.get(item.reason) ?? now;
      began.set(item.reason, since);
      const end = Math.min(this.stayUntil(item, since), this.start + timeout);
      if (now >= end) return [];
      if (!before?.has(item.reason)) onWait?.(nameOf(subject), item);
      const poll = Math.min(SLOWEST_POLL, Math.max(QUICKEST_POLL, (now - since) / 4));
      // `until` may be on Temporal's clock, and so may have passed here while the wait goes on.
      const due = item.until !== undefined && item.until > now ? item.until : now + poll;
      return [Math.min(end, Math.max(due, now + QUICKEST_POLL))];
    });
    return wakes.length > 0 ? Math.min(...wakes) : undefined;
  }

  /** The subject as the pass leaves it: what had to end within `hookTimeout`, and did not, has failed. `isOurs` says whether this pass should have made an item's write. */
  conclude(subject: SubjectPlan, isOurs: (item: Item) => boolean): SubjectPlan {
    const { phase, intent, clock } = this.options;
    const limit = formatDuration(intent.hookTimeout);
    const items = subject.items.map((item): Item => {
      const gaveUp = (reason: Item['reason']): Item => ({
        ...item,
        reason,
        concern: concernOf(item),
        message: `Gave up after ${limit}. ${item.message}`,
      });
      if (item.action && isOurs(item) && this.isHookOver()) return gaveUp('out-of-time');
      const end = this.stayUntil(item, this.began.get(subject.id)?.get(item.reason) ?? clock.now());
      const { awaits } = REASONS[item.reason];
      if (end === 0 || clock.now() < end) return item;
      if (awaits === 'target') return gaveUp('target-timeout');
      const needed = awaits === 'settling' && (phase === 'prepare' || phase === 'sync') && concernOf(item) === 'setup';
      return needed ? gaveUp('interrupted') : item;
    });
    return { ...subject, items };
  }

  /** 0 if the pass does not stay for the item at all. */
  private stayUntil(item: Item, since: number): number {
    const { phase, wait, intent } = this.options;
    const { awaits, verdict } = REASONS[item.reason];
    const limit = (wait ? since : this.start) + intent.hookTimeout;
    if (intent.dryRun) return 0;
    if (phase === 'teardown') return verdict === 'wait' ? this.start + intent.hookTimeout : 0;
    if (phase === 'prepare') return awaits === 'settling' && concernOf(item) === 'setup' ? limit : 0;
    switch (awaits) {
      case 'settling':
        return limit;
      case 'target':
        return wait || phase === 'sync' ? limit : 0;
      case 'probe':
        return wait ? Number.POSITIVE_INFINITY : phase === 'sync' ? Math.min(limit, since + PROBE_GRACE) : 0;
      case 'ramp':
        return wait ? Number.POSITIVE_INFINITY : 0;
      case undefined:
        return 0;
    }
  }
}
