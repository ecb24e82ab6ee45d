import type { Action } from './action.js';
import { formatTime, MINUTE } from './duration.js';
import type { Fact, Read, Reads } from './facts.js';
import type { Item } from './item.js';

/** A server can answer NOT_FOUND for something that exists, so it takes two readings this far apart to be sure. */
export const GONE_AFTER = 2 * MINUTE;

/** One read that a destructive step rests on, and what it must show. `what` names the thing read, for messages. */
export type Evidence = { readonly read: Read; readonly what: string } & (
  | /** It exists, and `objection` finds nothing in it that forbids the step. */
  { readonly shows: 'idle'; readonly ifMissing?: Item | undefined; objection(value: unknown): Item | undefined }
  /** It does not exist, and did not at the earlier reading either. */
  | { readonly shows: 'gone'; readonly missingSince: number }
  /** It was inside something that we deleted, so any answer will do except that it exists. */
  | { readonly shows: 'deleted' }
);

export type Proof = readonly Evidence[];

/** Why a proof does not hold. `busy` means that something was found; `missing`, that something was not. */
export type Doubt =
  | { readonly kind: 'busy' | 'missing'; readonly item: Item }
  | { readonly kind: 'unreadable'; readonly what: string; readonly error?: string | undefined };

export function showsIdle<T extends keyof Reads>(
  read: { readonly type: T } & Read<T>,
  what: string,
  objection: (value: Reads[T]['gives']) => Item | undefined = () => undefined,
  ifMissing?: Item,
): Evidence {
  return { shows: 'idle', read: read as Read, what, objection, ifMissing };
}

export function showsGone(read: Read, what: string, missingSince: number): Evidence {
  return { shows: 'gone', read, what, missingSince };
}

/** The steps that need a proof. Removing a ledger entry because its subject is gone needs one too. */
export function isDestructive(action: Action): boolean {
  if (action.type === 'scale') return action.replicas === 0;
  return action.type.startsWith('delete-') || action.type === 'unset-current' || action.type === 'park-current';
}

/**
 * The one check behind every destructive step. The planner calls it to decide, and the pass calls it again on fresh
 * reads just before the write. It gives the first doubt, or undefined if the proof holds.
 */
export function checkProof(proof: Proof, look: (read: Read) => Fact<unknown>, now: number): Doubt | undefined {
  if (proof.length === 0) return { kind: 'unreadable', what: 'anything that shows it to be safe', error: 'no reads' };
  // Every fact is looked at first, so that those which are unread are fetched together.
  const readings = proof.map((evidence) => ({ evidence, fact: look(evidence.read) }));
  for (const { evidence, fact } of readings) {
    const doubt = checkEvidence(evidence, fact, now);
    if (doubt) return doubt;
  }
  return undefined;
}

function checkEvidence(evidence: Evidence, fact: Fact<unknown>, now: number): Doubt | undefined {
  const { what } = evidence;
  switch (fact.state) {
    case 'unread':
      return { kind: 'unreadable', what };
    case 'failed':
      return evidence.shows === 'deleted' ? undefined : { kind: 'unreadable', what, error: fact.error };
    case 'known': {
      const message = `Temporal has ${what} in one answer and lacks it in another, so it is kept.`;
      const item = evidence.shows === 'idle' ? evidence.objection(fact.value) : { reason: 'unknown-state', message };
      return item && { kind: 'busy', item: item as Item };
    }
    case 'absent': {
      if (fact.deleted || evidence.shows === 'deleted') return undefined;
      if (evidence.shows === 'idle') {
        const message = `Temporal answered NOT_FOUND for ${what}. That proves nothing, so it is asked again later.`;
        return { kind: 'missing', item: evidence.ifMissing ?? { reason: 'missing', message } };
      }
      const until = evidence.missingSince + GONE_AFTER;
      if (now >= until) return undefined;
      const message = `Temporal does not show ${what}. It counts as gone if that still holds at ${formatTime(until)}.`;
      return { kind: 'missing', item: { reason: 'missing', message, until } };
    }
  }
}
