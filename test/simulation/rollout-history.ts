import type { Event, Setup, WorkerSetup } from './history.js';
import type { Random } from './random.js';

/** What Git says of a Progressive rollout. */
export interface Policy {
  /** Percentages. Unset or empty: 10 and 50. */
  steps?: number[];
  /** The index of the step that needs an approval. */
  approvalAt?: number;
  /** Turns the analysis on, and says what an inconclusive one does. */
  analysis?: 'wait' | 'proceed';
  /** These two need `analysis`. */
  bake?: true;
  metrics?: true;
  /** The strategy is `AllAtOnce` after all. */
  atOnce?: true;
  /** It takes effect while both workers have it. */
  group?: true;
}

const COMMANDS = ['promote', 'pause', 'resume', 'abort'] as const;
export type Command = (typeof COMMANDS)[number];

const OWN_WEIGHTS = { policy: 4, approve: 2, unapprove: 1, promote: 6, pause: 4, resume: 2, abort: 2, traffic: 2 };
const WEIGHTS = {
  ...OWN_WEIGHTS,
  sweep: 14,
  build: 2,
  retry: 2,
  revert: 1,
  slip: 1,
  'ramp-by-hand': 3,
  'lose-ledger': 1,
  any: 4,
};

export type RolloutEventType = keyof typeof OWN_WEIGHTS;

export interface RolloutFields {
  rollout?: Policy;
  /** `promote --full`. */
  full?: true;
  /** For a ramp that is set by hand. Unset: 50. */
  percentage?: number;
  /** No work comes; or a dependency fails every build alike; or the server hides a signal. Unset: all is well. */
  traffic?: 'none' | 'outage' | 'unseen';
  /** A sweep stays in the ramp, and the command comes this many turns after its first sleep ends. */
  whileWaiting?: number;
}

export function isCommand(type: string | undefined): type is Command {
  return COMMANDS.includes(type as Command);
}

export function isRoutedByUs({ kind, strategy }: WorkerSetup): boolean {
  return strategy === undefined ? kind !== 'controller' : strategy !== 'Manual';
}

/** In one history of thirty, a build is stopped before it has polled, and then the ledger goes. A new name has no version at all. */
export function earlyStop({ chance, pick }: Random, { a }: Setup): Event[] {
  if (!isRoutedByUs(a) || !chance(0.04)) return [];
  return [
    { do: pick('build', 'rename'), stopsAfter: 'prepare' },
    { do: pick('pause', 'abort') },
    { do: pick('lose-ledger', 'restore-ledger') },
    { do: 'resync' },
    { do: 'sweep', minutes: 15 },
    { do: 'retry' },
  ];
}

/** In one history of five, a rollout that is analysed, approved and steered. `anyEvent` draws one of the other events. */
export function rolloutEvents(random: Random, { a }: Setup, anyEvent: () => Event): Event[] {
  const { chance, pick, below, weighted } = random;
  if (!isRoutedByUs(a) || !chance(0.2)) return [];
  const policy = (): Event => ({
    do: 'policy',
    rollout: {
      steps: pick([10, 50], [10, 50], [10, 30], [20, 50, 80], [25]),
      approvalAt: pick(undefined, 0, 0, 1),
      analysis: pick<Policy['analysis']>(undefined, 'wait', 'wait', 'proceed'),
    },
  });
  const build = (): Event => ({ do: 'build', flaw: pick<Event['flaw']>(undefined, undefined, 'fails-work') });
  const fault = (): Event['fault'] =>
    chance(0.2)
      ? pick<Event['fault']>(
          { type: pick('unreadable', 'not-found'), at: 0, read: 'samples' },
          { type: pick('crash', 'fail'), at: 1 + below(3), late: pick(undefined, true) },
        )
      : undefined;
  const traffic = (): Event => ({
    do: 'traffic',
    traffic: pick<Event['traffic']>(undefined, undefined, undefined, 'none', 'outage', 'unseen'),
  });
  const event = (): Event => {
    const type = weighted(WEIGHTS);
    if (isCommand(type)) {
      const full = type === 'promote' && chance(0.25) ? true : undefined;
      return { do: type, full, whileWaiting: pick(undefined, undefined, 0, 20 + below(50)), fault: fault() };
    }
    switch (type) {
      case 'any':
        return anyEvent();
      case 'policy':
        return policy();
      case 'build':
        return build();
      case 'sweep':
        return { do: type, minutes: pick(1, 3, 3, 6), fault: fault() };
      case 'traffic':
        return traffic();
      case 'ramp-by-hand':
        return { do: type, percentage: pick(5, 30, 50, 90) };
      default:
        return { do: type };
    }
  };
  // Git's approval of the build before must not count for the new one.
  const start = [{ do: 'return' }, ...(chance(0.2) ? [{ do: 'approve' }] : []), policy(), traffic(), build()];
  const events = [...start, ...Array.from({ length: 3 + below(7) }, event)];
  // The copy has no fields that are undefined, which the shrinker would only try to remove.
  return JSON.parse(JSON.stringify(events));
}
