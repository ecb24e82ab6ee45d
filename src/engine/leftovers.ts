// A new ledger searches once for what other installations of its package hold. Later passes read only what that found,
// so they read nothing more once it has been taken over or dealt with. Nothing here writes to Temporal.
import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { MINUTE, SECOND } from '../core/duration.js';
import { readKey } from '../core/facts.js';
import { shortHash } from '../core/hash.js';
import type { Held, Search } from '../core/leftovers.js';
import type { Marked } from '../core/marked.js';
import type { Home } from '../core/neighbours.js';
import type { Context, Ledger } from '../kinds/index.js';
import { KINDS } from '../kinds/registry.js';
import { Observer } from './observer.js';
import type { PassOptions } from './options.js';
import { openContext } from './plan/by-row.js';
import { declaredIn, nameKeyOf } from './plan/leftovers.js';

/** A list that fails may be one that the credentials are never allowed, so the search is not repeated for ever. */
const TRIES = 3;
/** A deploy waits for its sync, and nobody waits for a sweep. */
const PATIENCE = { sync: 10 * SECOND, sweep: 2 * MINUTE };
const HOMES_AT_ONCE = 8;

type Sighting = Held & Marked;

/** What the ledger should now remember. */
export async function searchForLeftovers(options: PassOptions, ledger: Ledger): Promise<Search | undefined> {
  const { intent, phase } = options;
  const { installation, search: last } = ledger;
  const addresses = intent.connections.map(({ name, hostPort }) => [name, hostPort]);
  const of = shortHash(JSON.stringify([installation, intent.identity, addresses]), 12);
  const before = last?.of === of ? last : { of, triesLeft: TRIES, former: last?.former ?? [], held: [] };
  if (!before.triesLeft && before.held.length === 0) return last;

  const reader = new Reader(options, ledger, phase === 'sweep' ? PATIENCE.sweep : PATIENCE.sync);
  const isDeclared = declaredIn(intent);
  const former = new Set(before.former);
  const seen = await reader.again(before.held);
  if (before.triesLeft) {
    const homes = KINDS.flatMap(({ name, marks }) => (intent[name] ?? []).flatMap((spec) => marks?.homeOf(spec) ?? []));
    const near = await reader.sightingsIn(homes);
    for (const one of near) if (one.holder && isDeclared(one) && !showsLife(one, ledger)) former.add(one.holder);
    // Elsewhere on the server, an installation that shares nothing with this one is most likely another environment.
    const far = former.size > 0 ? await reader.sightingsIn(await reader.homesBeside(homes)) : [];
    seen.push(
      // Release 0.1.0 left its identity on what it retained, so that alone is no sign of a lost ledger.
      ...near.filter(({ holder }) => holder !== undefined || former.size > 0),
      ...far.filter(({ holder }) => holder !== undefined && former.has(holder)),
    );
  }

  const alive = new Set(seen.filter((one) => showsLife(one, ledger)).map(({ holder }) => holder));
  const present = seen
    .filter((one) => one.isToGo || isDeclared(one))
    .map(({ tenure: _, isToGo: __, isFollowed: ___, ...held }) => held);
  const unread = before.held.filter((one) => reader.hasFailedIn(one));
  const held = [...new Map([...unread, ...present].map((one) => [nameKeyOf(one), one])).values()];
  return {
    of,
    triesLeft: triesAfter(reader, before.triesLeft) || undefined,
    former: [...former].filter((holder) => !alive.has(holder)),
    held: held.filter(({ holder }) => !alive.has(holder)).sort((a, b) => (a.label < b.label ? -1 : 1)),
  };
}

/** A NOT_FOUND may pass, so what went out of sight with one is searched for once more. */
function triesAfter(reader: Reader, triesLeft = 0): number {
  if (triesLeft === 0) return reader.hasMetNotFound ? 1 : 0;
  return reader.hasFailed() || reader.hasMetNotFound ? triesLeft - 1 : 0;
}

/** Whether its holder has answered a claim of this installation's, or is followed. */
function showsLife({ tenure: { claim }, isFollowed }: Marked, { installation }: Ledger): boolean {
  const isAnswered =
    claim && claim.installation === installation && (claim.answeredAt !== undefined || claim.stage !== 'first');
  return isAnswered || isFollowed === true;
}

const idOf = ({ connection, namespace }: Home) => JSON.stringify([connection, namespace]);

function distinct(homes: readonly Home[], idOfOne = idOf): Home[] {
  return [
    ...new Map(
      homes.map(({ connection, namespace }) => ({ connection, namespace })).map((home) => [idOfOne(home), home]),
    ).values(),
  ];
}

/** Asks the kinds until its time is up, and remembers where an answer was missing. */
class Reader {
  hasMetNotFound = false;
  private readonly failed = new Set<string>();
  private readonly timeUp: Promise<undefined>;
  private isTimeUp = false;

  constructor(
    private readonly options: PassOptions,
    private readonly ledger: Ledger,
    patience: number,
  ) {
    this.timeUp = sleep(patience, undefined, { ref: false }).then(() => {
      this.isTimeUp = true;
      return undefined;
    });
  }

  hasFailed(): boolean {
    return this.failed.size > 0;
  }

  hasFailedIn(held: Held): boolean {
    return this.failed.has(held.kind + idOf(held));
  }

  /** Those that are still with the same holder. */
  async again(held: readonly Held[]): Promise<Sighting[]> {
    const holders = new Map(held.map((one) => [nameKeyOf(one), one.holder]));
    const asked = new Set(held.map((one) => one.kind + idOf(one)));
    const seen = await this.sightingsIn(
      held,
      (kind, home) => asked.has(kind + idOf(home)),
      (one) => holders.has(nameKeyOf(one)),
    );
    return seen.filter((one) => holders.has(nameKeyOf(one)) && holders.get(nameKeyOf(one)) === one.holder);
  }

  async sightingsIn(
    homes: readonly Home[],
    isAsked: (kind: string, home: Home) => boolean = () => true,
    isWanted: (one: Pick<Held, 'kind' | 'key'>) => boolean = () => true,
  ): Promise<Sighting[]> {
    const found = await pLimit(HOMES_AT_ONCE).map(distinct(homes), (home) =>
      Promise.all(
        KINDS.filter(({ name }) => isAsked(name, home)).map(async ({ name: kind, marks }) => {
          const markedIn = (context: Context) => marks?.markedIn(context, home, (key) => isWanted({ kind, key })) ?? [];
          const marked = await this.ask(kind + idOf(home), markedIn);
          return marked.map((one) => ({ kind, ...home, ...one, holder: one.tenure.holder?.installation }));
        }),
      ),
    );
    return found.flat(2).filter(({ holder }) => holder !== this.ledger.installation);
  }

  /** The other Temporal namespaces on the same servers. */
  async homesBeside(homes: readonly Home[]): Promise<Home[]> {
    const servers = distinct(homes, ({ connection }) => connection ?? '');
    const all = await this.ask('', (context) =>
      servers.flatMap((home) => KINDS.flatMap(({ marks }) => marks?.homesBeside?.(context, home) ?? [])),
    );
    const known = new Set(homes.map(idOf));
    return all.filter((home) => !known.has(idOf(home)));
  }

  private async ask<T>(id: string, question: (context: Context) => T[]): Promise<T[]> {
    const { intent, world, clock } = this.options;
    const { ledger } = this;
    const settle = () =>
      new Observer(world).forRow().settle((observed) => {
        const options = { installation: ledger.installation };
        const { context, reads } = openContext({ intent, observed, ledger, now: clock.now(), options });
        const answer = question(context);
        return { answer, reads: reads(), states: reads().map((read) => observed.get(readKey(read))?.state) };
      });
    const result = this.isTimeUp ? undefined : await Promise.race([settle(), this.timeUp]);
    if (!result || result.states.includes('failed')) this.failed.add(id);
    if (result?.states.includes('absent')) this.hasMetNotFound = true;
    return result?.answer ?? [];
  }
}
