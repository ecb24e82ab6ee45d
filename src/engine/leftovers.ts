// Once a day a pass searches for what has the package's identity, and is in neither Git nor the ledger. The passes between
// read only what that found, so they read nothing more once it has been dealt with. Nothing here writes to Temporal.

import { sortedBy } from '../core/canonical.js';
import { DAY, MINUTE, SECOND } from '../core/duration.js';
import { shortHash } from '../core/hash.js';
import { type Held, isAbandoned, type Search } from '../core/leftovers.js';
import type { Marked } from '../core/marked.js';
import type { Ledger } from '../kinds/index.js';
import { KINDS } from '../kinds/registry.js';
import { MarkReader, type Sighting } from './mark-reader.js';
import type { PassOptions } from './options.js';
import { declaredIn, nameKeyOf, recordedIn } from './plan/leftovers.js';

/** A deploy waits for its sync, and nobody waits for a sweep. */
const PATIENCE = { sync: 10 * SECOND, sweep: 2 * MINUTE };
/** Another environment may have thousands of objects, and a ledger's room is limited. */
const MOST_UNDECIDED = 100;

/** What the ledger should now remember. `isRow` says whether this pass has planned the thing. */
export async function searchForLeftovers(
  options: PassOptions,
  ledger: Ledger,
  isRow: (held: Held) => boolean,
): Promise<Search> {
  const { intent, phase, clock } = options;
  const { installation, search: last } = ledger;
  const addresses = intent.connections.map(({ name, hostPort }) => [name, hostPort]);
  const of = shortHash(JSON.stringify([installation, intent.identity, addresses]), 12);
  const before: Search = last?.of === of ? last : { of, former: last?.former ?? [], held: [] };
  const isSearching = isDue(before, clock.now());
  const asked = before.held.filter((one) => isSearching || isAbandoned(one, before, installation));
  if (!isSearching && asked.length === 0) return before;

  // The next sweep cannot start before this one ends.
  const patience = phase === 'sweep' ? Math.min(PATIENCE.sweep, intent.sweepInterval / 2) : PATIENCE.sync;
  const reader = new MarkReader(options, ledger, patience);
  const isDeclared = declaredIn(intent);
  const former = new Set(before.former);
  const seen = await reader.again(asked);
  if (isSearching) {
    const homes = KINDS.flatMap(({ name, marks }) => (intent[name] ?? []).flatMap((spec) => marks?.homeOf(spec) ?? []));
    const near = await reader.sightingsIn(homes);
    for (const one of near) if (one.holder && one.holder !== installation && isDeclared(one)) former.add(one.holder);
    for (const holder of aliveIn(near, ledger)) if (holder) former.delete(holder);
    // A package's first deploy does not wait for the whole server to be read, unless it has found a predecessor.
    const isWide = former.size > 0 || before.at !== undefined;
    const far = isWide ? await reader.sightingsIn(await reader.homesBeside(homes)) : [];
    seen.push(
      // Release 0.1.0 left its identity on what it retained, so that alone is no sign of a lost ledger.
      ...near.filter(({ holder }) => holder !== undefined || former.size > 0),
      ...far.filter(({ holder }) => holder !== undefined),
    );
  }

  const alive = aliveIn(seen, ledger);
  const isRecorded = recordedIn(ledger);
  // A list may still show what this pass has deleted, and the ledger may have it under the server's former address.
  const isForgotten = (one: Sighting) => one.isToGo && !isRow(one) && !isRecorded(one);
  const present = seen
    .filter((one) => (one.holder === installation ? isForgotten(one) : one.isToGo || isDeclared(one)))
    .map(({ tenure: _, isToGo: __, isFollowed: ___, ...held }) => held);
  const wasAsked = new Set(asked);
  const unread = before.held.filter((one) => !wasAsked.has(one) || reader.hasFailedIn(one));
  const found = new Map([...unread, ...present].map((one) => [nameKeyOf(one), one]));
  const held = sortedBy([...found.values()], ({ label }) => label).filter(({ holder }) => !alive.has(holder));
  const after = { ...before, former: [...former].filter((holder) => !alive.has(holder)) };
  const isSure = (one: Held) => isAbandoned(one, after, installation);
  // A list may leave something out once, so whatever goes out of sight is searched for again.
  const isInDoubt = asked.some((one) => !found.has(nameKeyOf(one))) || (isSearching && reader.hasMissedAny());
  return {
    ...after,
    ...(isSearching && { at: clock.now(), doubts: isInDoubt ? (before.doubts ?? 0) + 1 : undefined }),
    ...(!isSearching && isInDoubt && { at: clock.now(), doubts: 1 }),
    held: [...held.filter(isSure), ...held.filter((one) => !isSure(one)).slice(0, MOST_UNDECIDED)],
  };
}

/** The wait after a doubt grows, because a list that fails may be one that the credentials are never allowed. */
function isDue({ at, doubts }: Search, now: number): boolean {
  const wait = doubts ? Math.min(4 ** doubts * MINUTE, DAY) : DAY;
  // A clock that was far ahead must not put the search off until it is right.
  return at === undefined || Math.abs(now - at) >= wait;
}

/** The other installations that have answered a claim of this one's, or are followed. */
function aliveIn(seen: readonly Sighting[], { installation }: Ledger): Set<string | undefined> {
  const isAnswered = ({ tenure: { claim } }: Marked) =>
    claim && claim.installation === installation && (claim.answeredAt !== undefined || claim.stage !== 'first');
  const others = seen.filter(({ holder }) => holder !== installation);
  return new Set(others.filter((one) => isAnswered(one) || one.isFollowed).map(({ holder }) => holder));
}
