import type { ContextOf } from './context.js';
import type { Fact } from './facts.js';
import type { Finding } from './finding.js';
import type { KindTypes } from './kind-types.js';
import { checkProof, type Doubt, type ProofOf } from './proof.js';

/** A decision lacks a fact. With no `error` the fact is only unread, and the plan is provisional anyway. */
class MissingFact {
  constructor(
    readonly what: string,
    readonly error?: string,
  ) {}
}

/**
 * A fact's value, or undefined where its absence is confirmed. Anything else abandons the decision that the nearest
 * `catchMissingFact` holds, so no rule can go on past something unknown.
 */
export function requireFact<T>(fact: Fact<T>, what: string): T | undefined {
  switch (fact.state) {
    case 'known':
      return fact.value;
    case 'absent':
      return undefined;
    case 'failed':
      throw new MissingFact(what, fact.error);
    case 'unread':
      throw new MissingFact(what);
  }
}

/** The value of a fact about something that must exist. NOT_FOUND is then no answer, and abandons the decision too. */
export function requirePresent<T>(fact: Fact<T>, what: string): T {
  const value = requireFact(fact, what);
  if (value === undefined) throw new MissingFact(what, 'Temporal answered NOT_FOUND');
  return value;
}

/** What stands against a proof, if anything does. A fact that could not be read abandons the decision. */
export function doubtAbout<T extends KindTypes>(
  { look, now }: ContextOf<T>,
  proof: ProofOf<T>,
): Exclude<Doubt<T['reason']>, { kind: 'unreadable' }> | undefined {
  const doubt = checkProof(proof, look, now);
  if (doubt?.kind === 'unreadable') throw new MissingFact(doubt.what, doubt.error);
  return doubt;
}

/** Runs a decision. If it lacks a fact, gives what `otherwise` makes of a sentence that says which. */
export function catchMissingFact<T>(decide: () => T, otherwise: (message: string, unread: boolean) => T): T {
  try {
    return decide();
  } catch (thrown) {
    if (!(thrown instanceof MissingFact)) throw thrown;
    return otherwise(`Could not read ${thrown.what}: ${thrown.error ?? 'not read yet'}`, thrown.error === undefined);
  }
}

export function unreadable(message: string): Finding<never> {
  return { reason: 'unreadable', message };
}
