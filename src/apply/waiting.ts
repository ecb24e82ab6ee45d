import { formatDuration, SECOND } from '../model/duration.js';
import { concernOf, type Item, REASONS } from '../model/item.js';
import type { SubjectPlan } from '../model/plan.js';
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
    const { phase, wait, timeout = Number.POSITIVE_INFINITY, intent, clock } = this.options;
    const elapsed = clock.now() - this.start;
    return elapsed > timeout || (phase !== 'sweep' && !wait && elapsed > intent.hookTimeout);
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
      return [Math.min(end, Math.max(item.until ?? now + poll, now + QUICKEST_POLL))];
    });
    return wakes.length > 0 ? Math.min(...wakes) : undefined;
  }

  /** The subject as the pass leaves it: what had to end within `hookTimeout`, and did not, has failed. */
  conclude(subject: SubjectPlan): SubjectPlan {
    const { phase, intent, clock } = this.options;
    const limit = formatDuration(intent.hookTimeout);
    const items = subject.items.map((item): Item => {
      const end = this.stayUntil(item, this.began.get(subject.id)?.get(item.reason) ?? clock.now());
      const { awaits } = REASONS[item.reason];
      if (end === 0 || clock.now() < end) return item;
      if (awaits === 'target')
        return { ...item, reason: 'target-timeout', message: `Gave up after ${limit}. ${item.message}` };
      const needed = awaits === 'settling' && phase === 'prepare' && concernOf(item) === 'setup';
      return needed ? { ...item, reason: 'interrupted', message: `Gave up after ${limit}. ${item.message}` } : item;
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
