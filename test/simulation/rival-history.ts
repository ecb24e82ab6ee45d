import type { Event } from './history.js';
import type { Random } from './random.js';

const WEIGHTS = { 'side-by-side': 6, build: 3, declare: 3, undeclare: 3, add: 2, change: 2, drop: 3, remove: 1 };

export type RivalEventType = 'open-rival' | 'side-by-side' | 'rebuild-beside';

export interface RivalFields {
  /** It happens in the second installation's Git or cluster. */
  rival?: true;
  /** The second installation's worker follows the first one's builds, or there is none. Unset: it has builds of its own. */
  role?: 'follower' | 'no-worker';
  /** The second cluster is restored from a backup of the first one's ledger. */
  copied?: true;
  /** How many times both installations sweep, one sweep interval apart. Unset: once. */
  rounds?: number;
}

/** In one history of twelve, a second cluster runs a package with the same identity, from a Git of its own. */
export function rivalEvents({ chance, pick, below, weighted }: Random): Event[] {
  if (!chance(1 / 12)) return [];
  const flag = (probability: number) => (chance(probability) ? (true as const) : undefined);
  const policy = () => pick<Event['policy']>(undefined, 'delete', 'delete', 'retain');
  const endpoint = flag(0.5);
  const namespace = chance(0.7) ? 'extra' : undefined;
  const event = (type: keyof typeof WEIGHTS, rival: true | undefined): Event => {
    if (type === 'side-by-side') return { do: type, rounds: pick(1, 2, 2, 5) };
    const fault = chance(0.15) ? { type: pick('crash', 'fail'), at: 1 + below(4), late: flag(0.5) } : undefined;
    if (type === 'declare' || type === 'undeclare') return { do: type, rival, namespace, policy: policy(), fault };
    if (type === 'build' || type === 'remove') return { do: type, rival, fault };
    return { do: type, rival, endpoint, policy: policy(), redirects: flag(0.5), fault };
  };
  const shared = (['declare', 'add'] as const).filter(() => chance(0.6));
  const opening: Event = {
    do: 'open-rival',
    role: pick(undefined, undefined, 'follower', 'no-worker'),
    copied: flag(0.25),
  };
  const [first, second] = chance(0.75) ? [undefined, true as const] : [true as const, undefined];
  const events = [
    { do: 'return' },
    opening,
    ...shared.map((type) => event(type, first)),
    ...shared.map((type) => event(type, second)),
    ...Array.from({ length: 2 + below(4) }, () => event(weighted(WEIGHTS), flag(0.6))),
    ...(chance(0.25) ? [{ do: 'teardown', rival: true }] : chance(0.3) ? [{ do: 'rebuild-beside' }] : []),
  ];
  // The copy has no fields that are undefined, which the shrinker would only try to remove.
  return JSON.parse(JSON.stringify(events));
}
