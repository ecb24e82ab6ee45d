import { SECOND } from '../core/duration.js';
import type { SubjectPlan } from '../kinds/index.js';
import type { PassOptions } from './options.js';
import { finalItem, isHookOver, nameOf, stayUntil } from './plan/phases.js';

const QUICKEST_POLL = 200;
export const SLOWEST_POLL = 5 * SECOND;

/** Keeps the time of a pass's waits, and says when to look again. */
export class Waiting {
  /** When each wait began, by subject and reason. */
  private readonly began = new Map<string, Map<string, number>>();
  private readonly start: number;

  constructor(private readonly options: PassOptions) {
    this.start = options.clock.now();
  }

  /** Whether it is too late to start a write. */
  isOver(): boolean {
    const { timeout = Number.POSITIVE_INFINITY, clock } = this.options;
    const elapsed = clock.now() - this.start;
    return elapsed > timeout || isHookOver(this.options, elapsed);
  }

  /** When to plan a subject again, if the pass stays for it. */
  wakeOf(subject: SubjectPlan): number | undefined {
    const { clock, timeout = Number.POSITIVE_INFINITY, onWait } = this.options;
    const now = clock.now();
    const before = this.began.get(idOf(subject));
    const began = new Map<string, number>();
    this.began.set(idOf(subject), began);
    const wakes = subject.items.flatMap((item) => {
      const since = before?.get(item.reason) ?? now;
      began.set(item.reason, since);
      const end = Math.min(stayUntil(this.options, item, { start: this.start, since, now }), this.start + timeout);
      if (now >= end) return [];
      if (!before?.has(item.reason)) onWait?.(nameOf(subject), item);
      const poll = Math.min(SLOWEST_POLL, Math.max(QUICKEST_POLL, (now - since) / 4));
      // `until` may be on Temporal's clock, and so may have passed here while the wait goes on.
      const { until, recheckAfter } = item;
      const due = until === undefined ? now + (recheckAfter ?? poll) : until > now ? until : now + poll;
      return [Math.min(end, now + (recheckAfter ?? Number.POSITIVE_INFINITY), Math.max(due, now + QUICKEST_POLL))];
    });
    return wakes.length > 0 ? Math.min(...wakes) : undefined;
  }

  /** The subject as the pass leaves it. */
  conclude(subject: SubjectPlan): SubjectPlan {
    const now = this.options.clock.now();
    const items = subject.items.map((item) => {
      const since = this.began.get(idOf(subject))?.get(item.reason) ?? now;
      return finalItem(this.options, item, subject, { start: this.start, since, now });
    });
    return { ...subject, items };
  }
}

function idOf({ type, id }: SubjectPlan): string {
  return `${type} ${id}`;
}
