import type { Event } from './history.js';
import type { Random } from './random.js';

const COMMITS = { add: 6, change: 6, drop: 5, 'drop-all': 4, prefix: 5, undo: 4 };
const BY_HAND = { 'edit-by-hand': 3, 'pause-by-hand': 3, 'delete-by-hand': 2, 'make-by-hand': 4 };
const WEIGHTS = { ...COMMITS, ...BY_HAND, sweep: 8, build: 3, revert: 1, rollback: 1, teardown: 1, 'lose-ledger': 1 };
export const NAMES = ['x', 'y', 'z'];

export type OwnedEventType = keyof typeof COMMITS | keyof typeof BY_HAND;
export type OwnedType = 'schedule' | 'nexus-endpoint';

export interface OwnedFields {
  /** Unset: a Schedule. */
  endpoint?: true;
  /** Unset: `x` or, for a rename by `prefix`, all of them. */
  name?: string;
  /** The change is to a Schedule's workflow type or an endpoint's task queue. */
  redirects?: true;
  /** Git pauses the Schedule. */
  paused?: true;
  /** The tool that a person edits with drops the marks. */
  dropsMarks?: true;
  /** The same commit has a new build. */
  withBuild?: true;
}

/** In one history of six, Git gets Schedules and Nexus endpoints. */
export function ownedEvents({ chance, pick, below, weighted }: Random): Event[] {
  if (!chance(1 / 6)) return [];
  const flag = (probability: number) => (chance(probability) ? (true as const) : undefined);
  const fault = (): Event['fault'] => {
    if (!chance(0.35)) return undefined;
    const cut = { type: pick('crash', 'crash', 'fail'), at: 1 + below(5), late: flag(0.5) } as const;
    const read = pick(undefined, 'schedule', 'nexus-endpoint', 'deployment', 'queue');
    const wrongAnswer = { type: pick('unreadable', 'not-found'), at: pick(0, 0, 2), read } as const;
    return pick<Event['fault']>(cut, cut, wrongAnswer, { type: pick('pin', 'hold', 'lose-lease'), at: pick(0, 0, 1) });
  };
  const mostlyEndpoints = chance(0.4);
  const event = (type: keyof typeof WEIGHTS): Event => {
    const which = { do: type, endpoint: flag(mostlyEndpoints ? 0.8 : 0.2), name: pick(undefined, ...NAMES) };
    if (type in BY_HAND) return { ...which, redirects: flag(0.5), marked: flag(0.4), dropsMarks: flag(0.3) };
    if (!(type in COMMITS)) return { do: type, minutes: pick(undefined, 1, 4, 15), fault: fault() };
    return {
      ...which,
      policy: pick<Event['policy']>(undefined, undefined, undefined, 'delete', 'retain'),
      redirects: flag(0.6),
      paused: flag(0.2),
      withBuild: flag(0.25),
      stopsAfter: chance(0.1) ? pick<Event['stopsAfter']>('intent', 'prepare', 'resources') : undefined,
      sweep: chance(0.1) ? pick<Event['sweep']>('before', 'beside') : undefined,
      fault: fault(),
    };
  };
  const start = NAMES.map((name) => ({ ...event('add'), name }));
  const rest = Array.from({ length: 4 + below(8) }, () => event(weighted(WEIGHTS)));
  // The copy has no fields that are undefined, which the shrinker would only try to remove.
  return JSON.parse(JSON.stringify([{ do: 'return' }, ...start, ...rest]));
}
