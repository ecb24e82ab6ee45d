import { ConflictError } from '../core/ports.js';
import { messageOf } from '../core/problem.js';
import type { Action, Item, SubjectPlan } from '../kinds/index.js';
import { concernOf } from '../kinds/reasons.js';
import { partOf } from '../kinds/report.js';
import { nameOf } from './plan/phases.js';

const MOST_CONFLICTS = 8;
const MOST_REPEATS = 3;

/** What became of the writes tried so far. A failure counts only while a fresh plan still asks for that same write. */
export class Attempts {
  private readonly tries = new Map<string, number>();
  private readonly errors = new Map<string, string>();

  /** `error` is unset if the write went through. */
  note(action: Action, error?: unknown): void {
    const key = keyOf(action);
    const tries = (this.tries.get(key) ?? 0) + 1;
    this.tries.set(key, tries);
    if (error === undefined) {
      if (tries >= MOST_REPEATS) this.errors.set(key, 'The server accepted the write, but nothing changed.');
    } else if (!(error instanceof ConflictError) || tries >= MOST_CONFLICTS) this.errors.set(key, messageOf(error));
  }

  hasFailed(action: Action): boolean {
    return this.errors.size > 0 && this.errors.has(keyOf(action));
  }

  /** The plan, with each action that was given up turned into its failure. */
  review(subject: SubjectPlan): SubjectPlan {
    if (this.errors.size === 0) return subject;
    const items = subject.items.map((item): Item => {
      const error = item.action && this.errors.get(keyOf(item.action));
      if (!item.action || error === undefined) return item;
      const message = `${item.action.type} failed for ${partOf(item) ?? nameOf(subject)}: ${error}`;
      return { ...item, reason: 'write-failed', message, concern: concernOf(item), action: undefined };
    });
    return { ...subject, items };
  }
}

/** What changes from one plan to the next, although the write is the same. A claim holds the time, for example. */
const VOLATILE = new Set(['conflictToken', 'resourceVersion', 'operationId', 'marks']);

function keyOf(action: Action): string {
  if ('attemptKey' in action) return String(action.attemptKey);
  return JSON.stringify(Object.entries(action).filter(([field, value]) => !VOLATILE.has(field) && value !== undefined));
}
