import type { Event } from './history.js';
import type { Random } from './random.js';

const WEIGHTS = {
  'lose-ledger': 3,
  'restore-ledger': 6,
  'in-mid-pass': 4,
  'share-ledger': 0.5,
  'copy-ledger': 0.5,
  rebuild: 3,
  'slip-field': 4,
  retain: 1,
  teardown: 3,
};
const PASSES =
  /^(sweep|build|revert|remove|return|rename|declare|undeclare|move|unmove|add|change|drop|prefix|teardown)/;

export type MishapEventType = Exclude<keyof typeof WEIGHTS, 'in-mid-pass'>;

export interface MishapFields {
  /** What one commit gets wrong: it drops `buildId`, or sets `follower`, or the strategy `Manual`. */
  field?: 'buildId' | 'follower' | 'strategy';
  /** A person runs the teardown, and Argo CD is not deleting the Application. */
  byHand?: true;
}

/** In one history of three, one or two mishaps come between the other events, more often late than early. */
export function withMishaps({ chance, pick, below, weighted }: Random, given: readonly Event[]): Event[] {
  const events = [...given];
  for (let left = chance(1 / 3) ? pick(1, 1, 2) : 0; left > 0; left--) {
    const at = Math.max(below(events.length), below(events.length));
    const type = weighted(WEIGHTS);
    const back = 1 + below(pick(3, 10, 40));
    const insert = (...more: Event[]) => events.splice(at + 1, 0, ...more);
    if (type === 'in-mid-pass') {
      const fault = { at: 1 + below(4), ...(chance(0.5) ? { type: 'lose-ledger' } : { type: 'restore-ledger', back }) };
      if (PASSES.test(events[at].do)) events[at] = { ...events[at], fault } as Event;
      else insert({ do: 'sweep', minutes: 4, fault } as Event);
    } else if (type === 'slip-field') {
      insert({ do: type, field: pick('buildId', 'follower', 'strategy'), minutes: pick(1, 4, 15, 60) });
    } else if (type === 'teardown') {
      // The workflow makes it fail.
      insert({ do: 'start-pinned' }, { do: type, byHand: true }, { do: pick('resync', 'build', 'sweep') });
      if (chance(0.3)) events.splice(at + 4, 0, { do: 'restore-ledger', back: 1 + below(6) }, { do: 'sweep' });
    } else if (type === 'restore-ledger') insert({ do: type, back });
    else insert({ do: type });
  }
  return events;
}

/** In one history of twelve, the cluster is lost while an old version has work. */
export function lostCluster({ chance, pick }: Random): Event[] {
  if (!chance(1 / 12)) return [];
  const pause = (): Event => ({ do: 'sweep', minutes: pick(2, 6, 15) });
  const more: Event[] = chance(0.5) ? [{ do: 'override', back: 1 }, pause()] : [];
  return [{ do: 'start-pinned' }, { do: 'build' }, pause(), { do: 'rebuild' }, pause(), ...more, pause()];
}
