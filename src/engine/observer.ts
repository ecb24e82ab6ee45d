import { type Fact, type Observed, readKey } from '../core/facts.js';
import type { Read, World } from '../kinds/index.js';
import { readFrom, rulesOf } from './world.js';

/** A point in this process's life, in milliseconds. No two are equal, so they order reads against writes. */
export type Moment = number;

let last = 0;

export function moment(): Moment {
  last = Math.max(performance.now(), last + 1e-4);
  return last;
}

/** For each of a plan's reads, the moment before which it must not have been asked. */
type Freshness<P> = (plan: P) => (read: Read) => Moment;

interface Answer {
  readonly fact: Fact<unknown>;
  readonly askedAt: Moment;
}

/** A call that waits for its turn holds several kilobytes, and one large row can want hundreds of them. */
const READS_AT_ONCE = 50;

/** What all the observers of a pass have in common. */
interface Shared {
  readonly answers: Map<string, Answer>;
  readonly underWay: Map<string, Promise<Answer>>;
  readonly deleted: Set<string>;
}

/** Fetches what the planner asks for. It keeps its own answers, and shares those that many rows ask for. */
export class Observer {
  private readonly answers = new Map<string, Answer>();
  private readonly observed: Observed = { get: (key) => this.answerTo(key)?.fact };

  constructor(
    private readonly world: World,
    private readonly shared: Shared = { answers: new Map(), underWay: new Map(), deleted: new Set() },
    private readonly readsAtOnce = Number.POSITIVE_INFINITY,
  ) {}

  /** An observer for one row. Its own answers go with it, so memory does not grow with the number of rows. */
  forRow(): Observer {
    return new Observer(this.world, this.shared, READS_AT_ONCE);
  }

  /** Plans and reads in turn, until the plan rests on nothing that is unread or too old. */
  async settle<P extends { readonly reads: readonly Read[] }>(
    plan: (observed: Observed) => P,
    freshness: Freshness<P> = () => () => 0,
  ): Promise<P> {
    for (;;) {
      const result = plan(this.observed);
      const floorOf = freshness(result);
      const wanted = result.reads.filter((read) => !this.has(readKey(read), floorOf(read)));
      if (wanted.length === 0) return result;
      const leading = wanted.filter((read) => rulesOf(read).leading);
      const next = (leading.length > 0 ? leading : wanted).slice(0, this.readsAtOnce);
      await Promise.all(next.map((read) => this.fetch(read, floorOf(read))));
    }
  }

  /** The latest answer to a read, if it was asked at or after `floor`. */
  factSince(read: Read, floor: Moment): Fact<unknown> {
    const key = readKey(read);
    return (this.has(key, floor) && this.observed.get(key)) || { state: 'unread' };
  }

  /** Records that we deleted what the read asks about, so that its absence needs no second reading. */
  noteDeleted(read: Read): void {
    this.shared.deleted.add(readKey(read));
  }

  private answerTo(key: string): Answer | undefined {
    return this.answers.get(key) ?? this.shared.answers.get(key);
  }

  private has(key: string, floor: Moment): boolean {
    return (this.answerTo(key)?.askedAt ?? -1) >= floor;
  }

  private async fetch(read: Read, floor: Moment): Promise<void> {
    const key = readKey(read);
    const answers = rulesOf(read).shared ? this.shared.answers : this.answers;
    while (!this.has(key, floor)) answers.set(key, await (this.shared.underWay.get(key) ?? this.ask(key, read)));
  }

  private ask(key: string, read: Read): Promise<Answer> {
    const { underWay, deleted } = this.shared;
    const askedAt = moment();
    const answer = readFrom(this.world, read)
      .then((fact): Answer => {
        const isOurDoing = fact.state === 'absent' && deleted.has(key);
        return { fact: isOurDoing ? { ...fact, deleted: true } : fact, askedAt };
      })
      .finally(() => underWay.delete(key));
    underWay.set(key, answer);
    return answer;
  }
}
