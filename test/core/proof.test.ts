import { expect, test } from 'vitest';
import { known } from '../../src/core/facts.js';
import { checkProof, GONE_AFTER, idleEvidence, showsGone } from '../../src/core/proof.js';

const read = { type: 'pinned' };
const idle = idleEvidence(read, 'the count', (count) => (count > 0 ? { reason: 'pinned-work' } : undefined));
const gone = (age: number) => showsGone(read, 'it', -age);
const deleted = { shows: 'deleted', read };
const [absent, failed, unread] = ['absent', 'failed', 'unread'].map((state) => ({ state }));

test.each([
  ['nothing at all', [], known(0), 'unreadable'],
  ['a count of 0', [idle], known(0), undefined],
  ['a count of 1', [idle], known(1), 'busy'],
  ['a count that is not found', [idle], absent, 'missing'],
  ['a count that failed', [idle], failed, 'unreadable'],
  ['a count that was not read', [idle], unread, 'unreadable'],
  ['one NOT_FOUND', [gone(GONE_AFTER - 1)], absent, 'missing'],
  ['two NOT_FOUNDs', [gone(GONE_AFTER)], absent, undefined],
  ['a NOT_FOUND after our own delete', [gone(0)], { ...absent, deleted: true }, undefined],
  ['a NOT_FOUND and then a failure', [gone(GONE_AFTER)], failed, 'unreadable'],
  ['a NOT_FOUND and then an answer', [gone(GONE_AFTER)], known(0), 'busy'],
  ['a refusal from a namespace that we deleted', [deleted], failed, undefined],
  ['an answer from its namesake', [deleted], known(0), 'busy'],
])('a proof that rests on %s', (_, proof, fact, doubt) => {
  expect(checkProof(proof, () => fact, 0)?.kind).toBe(doubt);
});
