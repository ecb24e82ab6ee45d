import type { Event, Setup } from './history.js';
import type { Random } from './random.js';

const OWN_WEIGHTS = { move: 2, unmove: 3, suspend: 2, unsuspend: 0.5, 'long-runs': 1, wake: 5, activity: 2 };
const WEIGHTS = {
  ...OWN_WEIGHTS,
  sweep: 14,
  build: 4,
  revert: 2,
  remove: 2,
  return: 1,
  rollback: 1,
  teardown: 0.5,
  'lose-ledger': 1.5,
  any: 2,
};

export type MoveEventType = keyof typeof OWN_WEIGHTS;

/** A long-lived run. Every build can run one that has no `breaks`. */
export interface RunSetup {
  /** Any build but its first fails its replay; or passes that, and fails its tasks or the run itself. */
  breaks?: 'replay' | 'task' | 'run';
  /** It always has a task to run. */
  busy?: true;
  /** A person has pinned it with an override. */
  overridden?: true;
}

export interface MoveFields {
  runs?: RunSetup[];
  /** Unset fields: from the build before Git's, to Current, 100 in each pass, with `proof: task`. */
  rule?: { fromAll?: true; toNamed?: true; perPass?: number; replay?: true };
  /** What the first woken run that has our pin does in its task. */
  starts?: 'child' | 'continue-as-new';
}

/** In one history of six, long-lived runs are left on an old build and moved. `anyEvent` draws one of the other events. */
export function moveEvents(random: Random, _: Setup, anyEvent: () => Event): Event[] {
  const { chance, pick, below, weighted } = random;
  if (!chance(1 / 6)) return [];
  const flag = (probability: number) => (chance(probability) ? (true as const) : undefined);
  const fault = (probability: number): Event['fault'] => {
    if (!chance(probability)) return undefined;
    const cut = { type: pick('crash', 'crash', 'fail'), at: 1 + below(8), late: flag(0.5) } as const;
    const read = pick('moved', 'movable', 'pinned', 'deployment', 'busy-slots');
    const wrongAnswer = { type: pick('unreadable', 'not-found'), at: pick(0, 0, 3), read } as const;
    return pick<Event['fault']>(cut, cut, cut, wrongAnswer, { type: 'omit', at: 0, late: flag(0.5) });
  };
  const run = (): RunSetup => ({
    breaks: pick<RunSetup['breaks']>(undefined, undefined, undefined, 'replay', 'task'),
    busy: flag(0.25),
    overridden: flag(0.25),
  });
  const event = (type: keyof typeof WEIGHTS): Event => {
    switch (type) {
      case 'any':
        return anyEvent();
      case 'long-runs':
        return { do: type, runs: Array.from({ length: 1 + below(6) }, run) };
      case 'move': {
        const rule = { fromAll: flag(0.5), toNamed: flag(0.25), perPass: pick(undefined, 2), replay: flag(0.3) };
        return { do: type, rule, fault: fault(0.4) };
      }
      case 'wake':
        return { do: type, starts: pick<Event['starts']>(undefined, 'child', 'continue-as-new') };
      case 'sweep':
        return { do: type, minutes: pick(undefined, 1, 4, 15, 60), fault: fault(0.3) };
      case 'unmove':
      case 'remove':
        return { do: type, fault: fault(0.3) };
      default:
        return { do: type };
    }
  };
  const start = (['return', 'long-runs', 'build', 'move'] as const).map(event);
  const events = [...start, ...Array.from({ length: 2 + below(6) }, () => event(weighted(WEIGHTS)))];
  if (chance(1 / 4)) {
    const doomed = Array.from({ length: 3 + below(4) }, (): RunSetup => ({ breaks: 'run', busy: flag(0.6) }));
    for (const one of events) one.runs?.push(...doomed);
  }
  if (chance(1 / 4)) {
    const read = pick('pin-leads', 'moved-off', 'move-failures');
    events.push({ do: 'sweep', minutes: pick(4, 60, 3000), fault: { type: 'unreadable', at: 0, read } });
  }
  // The copy has no fields that are undefined, which the shrinker would only try to remove.
  return JSON.parse(JSON.stringify(events));
}
