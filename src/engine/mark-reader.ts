import { setTimeout as sleep } from 'node:timers/promises';
import pLimit from 'p-limit';
import { readKey } from '../core/facts.js';
import type { Held } from '../core/leftovers.js';
import type { Marked } from '../core/marked.js';
import type { Home } from '../core/neighbours.js';
import type { Context, Ledger } from '../kinds/index.js';
import { KINDS } from '../kinds/registry.js';
import { Observer } from './observer.js';
import type { PassOptions } from './options.js';
import { openContext } from './plan/by-row.js';
import { nameKeyOf } from './plan/leftovers.js';

const HOMES_AT_ONCE = 8;

export type Sighting = Held & Marked;

const idOf = ({ connection, namespace }: Home) => JSON.stringify([connection, namespace]);

function distinct(homes: readonly Home[], idOfOne = idOf): Home[] {
  return [
    ...new Map(
      homes.map(({ connection, namespace }) => ({ connection, namespace })).map((home) => [idOfOne(home), home]),
    ).values(),
  ];
}

/** Asks the kinds for what has the package's identity until its time is up, and remembers where an answer was missing. */
export class MarkReader {
  private hasMetNotFound = false;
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

  /** A NOT_FOUND counts, because it may pass. */
  hasMissedAny(): boolean {
    return this.failed.size > 0 || this.hasMetNotFound;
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
    return found.flat(2);
  }

  /** The other Temporal namespaces on the package's servers, including a server on which Git has nothing left. */
  async homesBeside(homes: readonly Home[]): Promise<Home[]> {
    const { connections, cloud } = this.options.intent;
    const names = [...connections.map(({ name }) => name), ...(cloud ? [undefined] : [])];
    const bare = names.map((connection) => ({ connection, namespace: '' }));
    const servers = distinct([...bare, ...homes], ({ connection }) => connection ?? '');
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
