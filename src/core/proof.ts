import { formatTime, MINUTE } from './duration.js';
import type { AnswerOf, Fact, ReadOf, ReadType } from './facts.js';
import type { Finding } from './finding.js';
import type { KindTypes } from './kind-types.js';

/** A server can answer NOT_FOUND for something that exists, so it takes two readings this far apart to be sure. */
export const GONE_AFTER = 2 * MINUTE;

/** One read that a destructive step rests on, and what it must show. `what` names the thing read, for messages. */
export type Evidence<Code extends string, Read> = { readonly read: Read; readonly what: string } & (
  | /** It exists, and `objection` finds nothing in it that forbids the step. */
  {
      readonly shows: 'idle';
      readonly ifMissing?: Finding<Code> | undefined;
      objection(value: unknown): Finding<Code> | undefined;
    }
  /** It does not exist, and did not at the earlier reading either. */
  | { readonly shows: 'gone'; readonly missingSince: number }
  /** It was inside something that we deleted, so any answer will do except that it exists. */
  | { readonly shows: 'deleted' }
);

export type EvidenceOf<T extends KindTypes> = Evidence<T['reason'], ReadOf<T>>;
export type ProofOf<T extends KindTypes> = readonly EvidenceOf<T>[];

/** Why a proof does not hold. `busy` means that something was found; `missing`, that something was not. */
export type Doubt<Code extends string = string> =
  | { readonly kind: 'busy' | 'missing'; readonly item: Finding<Code> }
  | { readonly kind: 'unreadable'; readonly what: string; readonly error?: string | undefined };

/** `idleEvidence` as a kind names it, with the value typed by the read. */
export type ShowsIdle<T extends KindTypes> = <K extends ReadType<T>>(
  read: { readonly type: K } & ReadOf<T, K>,
  what: string,
  objection?: (value: AnswerOf<T, K>) => Finding<T['reason']> | undefined,
  ifMissing?: Finding<T['reason']>,
) => Evidence<T['reason'], ReadOf<T, K>>;

export function idleEvidence<Code extends string, Read, Value>(
  read: Read,
  what: string,
  objection: (value: Value) => Finding<Code> | undefined = () => undefined,
  ifMissing?: Finding<Code>,
): Evidence<Code, Read> {
  return { shows: 'idle', read, what, objection, ifMissing };
}

export function showsGone<const Read>(read: Read, what: string, missingSince: number): Evidence<never, Read> {
  return { shows: 'gone', read, what, missingSince };
}

/**
 * The one check behind every destructive step. The planner calls it to decide, and the pass calls it again on fresh
 * reads just before the write. It gives the first doubt, or undefined if the proof holds.
 */
export function checkProof<Code extends string, Read>(
  proof: readonly Evidence<Code, Read>[],
  look: (read: NoInfer<Read>) => Fact<unknown>,
  now: number,
): Doubt<Code> | undefined {
  if (proof.length === 0) return { kind: 'unreadable', what: 'anything that shows it to be safe', error: 'no reads' };
  // Every fact is looked at first, so that those which are unread are fetched together.
  const readings = proof.map((evidence) => ({ evidence, fact: look(evidence.read) }));
  for (const { evidence, fact } of readings) {
    const doubt = checkEvidence(evidence, fact, now);
    if (doubt) return doubt;
  }
  return undefined;
}

function checkEvidence<Code extends string>(
  evidence: Evidence<Code, unknown>,
  fact: Fact<unknown>,
  now: number,
): Doubt<Code> | undefined {
  const { what } = evidence;
  switch (fact.state) {
    case 'unread':
      return { kind: 'unreadable', what };
    case 'failed':
      return evidence.shows === 'deleted' ? undefined : { kind: 'unreadable', what, error: fact.error };
    case 'known': {
      const message = `Temporal has ${what} in one answer and lacks it in another, so it is kept.`;
      const item =
        evidence.shows === 'idle' ? evidence.objection(fact.value) : ({ reason: 'unknown-state', message } as const);
      return item && { kind: 'busy', item };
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
