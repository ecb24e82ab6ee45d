import type { Event, Setup } from './history.js';
import type { Random } from './random.js';
import { isRoutedByUs, type Policy } from './rollout-history.js';

const FLAWS = {
  none: 7,
  'fails-work': 1,
  'fails-at-full': 3,
  hangs: 2,
  crawls: 2,
  crashes: 3,
  'cannot-replay': 2,
  'bad-metric': 2,
  gate: 0.5,
  'never-ready': 0.5,
};
const WEIGHTS = {
  wait: 12,
  sweep: 8,
  build: 3,
  revert: 4,
  retry: 1,
  kill: 2,
  freeze: 1,
  revive: 2,
  relapses: 1,
  traffic: 1,
  prometheus: 1,
  watcher: 4,
  promote: 2,
  pause: 1,
  resume: 0.5,
  abort: 1.5,
  approve: 1,
  rollback: 1,
  'ramp-by-hand': 0.5,
  'lose-ledger': 1,
  'restore-ledger': 1,
  any: 2,
};

export type TrialEventType = 'join' | 'freeze' | 'revive' | 'prometheus' | 'watcher';

export interface TrialFields {
  /** The worker `b`, which Git gains if it has none. */
  joins?: { kind: 'managed' | 'external'; onlyActivities?: true };
  /** The commit has a new build of the other worker too. */
  both?: true;
  /** It has no data for any build, or cannot be read. Unset: all is well. */
  prometheus?: 'empty' | 'down';
  /** The watcher's pod is killed. The next never starts, or the Jobs may no longer scale it. Unset: the next is fine. */
  watcher?: 'never-starts' | 'forbidden';
  /** The watcher wakes just as this begins. */
  racing?: true;
}

/** In one history of six, builds of every flaw go on trial, alone or in a group. Most of those have a watcher, and so have some others. */
export function trialEvents(random: Random, { a, b }: Setup, anyEvent: () => Event) {
  const { chance, pick, below, weighted } = random;
  if (!isRoutedByUs(a) || !chance(0.2)) return { events: [], hasWatcher: chance(0.15) };
  const flag = (probability: number) => (chance(probability) ? (true as const) : undefined);
  const watcher = flag(0.7);
  const group = !b || isRoutedByUs(b) ? flag(0.4) : undefined;
  const hasSecond = group ?? (!b && chance(0.2));
  const worker = () => (hasSecond && chance(group ? 0.5 : 0.8) ? 'b' : undefined);
  const rollout: Policy = {
    steps: pick([10, 50], [50], [50], [25, 100], [100]),
    approvalAt: pick(undefined, undefined, undefined, 0),
    analysis: pick<Policy['analysis']>(undefined, 'wait', 'wait', 'wait', 'proceed', 'proceed'),
    bake: flag(0.45),
    metrics: flag(0.4),
    atOnce: flag(0.08),
    group,
  };
  const fault = (probability: number): Event['fault'] =>
    chance(probability)
      ? pick<Event['fault']>(
          { type: 'unreadable', at: 0, read: pick('samples', 'metrics', 'idle-runs', 'version', 'queue', 'crashes') },
          { type: pick('crash', 'crash', 'fail'), at: 1 + below(5), late: flag(0.5) },
          { type: pick('crash', 'crash', 'lose-ledger', 'lose-lease'), at: 1 + below(5) },
        )
      : undefined;
  const build = (): Event => {
    const flaw = rollout.bake && chance(0.25) ? 'fails-at-full' : weighted(FLAWS);
    const both = group && flag(0.75);
    return { do: 'build', worker: worker(), flaw: flaw === 'none' ? undefined : flaw, both, fault: fault(0.1) };
  };
  // Without a watcher, only a sweep looks.
  const later = (minutes: number): Event => ({ do: watcher && chance(0.8) ? 'wait' : 'sweep', minutes });
  const events = (): Event[] => {
    const type = weighted(WEIGHTS);
    const racing = watcher && flag(0.3);
    switch (type) {
      case 'any':
        return [anyEvent()];
      case 'build':
        return [{ ...build(), racing }];
      case 'wait':
        return [later(pick(1, 2, 3, 3, 6))];
      case 'sweep':
        return [{ do: type, minutes: pick(1, 3, 3, 6), fault: fault(group ? 0.5 : 0.2), racing }];
      case 'relapses': {
        const whose = worker();
        const relapse = [{ do: 'kill', worker: whose }, later(3), later(1), { do: 'revive' }, later(1)] as Event[];
        return [...relapse, ...relapse, ...relapse];
      }
      case 'traffic':
        return [{ do: type, traffic: pick<Event['traffic']>(undefined, 'none', 'outage', 'unseen') }];
      case 'prometheus':
        return [{ do: type, prometheus: pick<Event['prometheus']>(undefined, 'empty', 'down') }];
      case 'watcher':
        if (!watcher) return [];
        return [
          {
            do: type,
            watcher: pick<Event['watcher']>(undefined, undefined, undefined, 'never-starts'),
            fault: fault(0.6),
          },
        ];
      case 'restore-ledger':
        return [{ do: type, back: 1 + below(12) }];
      case 'kill':
      case 'freeze':
        return [{ do: type, worker: worker(), back: pick(undefined, undefined, undefined, 1) }, later(3), later(1)];
      default:
        return [{ do: type, worker: worker(), racing, full: type === 'promote' ? flag(0.25) : undefined }];
    }
  };
  /** Whatever promotes the group is killed between the two promotions, and then something else goes wrong. */
  const cutPromotion = (): Event[] => {
    const crash = { type: 'crash', of: 'set-current', ...pick({ at: 1, late: true }, { at: 2 }) } as Event['fault'];
    const cut: Event[] = [
      { do: 'watcher', fault: crash },
      { do: 'wait', minutes: pick(2, 3) },
    ];
    return [
      { do: 'build', both: true },
      ...(watcher ? cut : [{ do: 'sweep', minutes: 3, fault: crash } as const]),
      { do: pick('abort', 'abort', 'lose-ledger', 'revert'), worker: worker() },
    ];
  };
  const joins = { kind: pick('managed', 'external'), onlyActivities: flag(0.5) };
  const all = [
    { do: 'return' },
    ...(hasSecond
      ? [
          { do: 'join', joins },
          { do: 'sweep', minutes: pick(1, 6) },
        ]
      : []),
    { do: 'policy', rollout, worker: hasSecond ? 'b' : undefined, both: hasSecond || undefined },
    ...(watcher && chance(0.15) ? [{ do: 'watcher', watcher: pick('never-starts', 'never-starts', 'forbidden') }] : []),
    ...(rollout.metrics && chance(0.3) ? [{ do: 'prometheus', prometheus: pick('empty', 'down') }] : []),
    ...(group && rollout.steps?.length === 1 && chance(0.4) ? cutPromotion() : [build()]),
    ...Array.from({ length: 3 + below(6) }, events).flat(),
  ];
  if (chance(0.12)) all.splice(1, 0, { do: 'traffic', traffic: 'outage' });
  // The copy has no fields that are undefined, which the shrinker would only try to remove.
  return { events: JSON.parse(JSON.stringify(all)) as Event[], hasWatcher: watcher };
}

/** In one history of forty, `rollback` finds the previous build at zero, and an older one that runs for its pinned work. */
export function lateRollback({ chance, pick }: Random, { a }: Setup): Event[] {
  if (a.kind !== 'managed' || !isRoutedByUs(a) || !chance(0.08)) return [];
  const replace: Event[] = [{ do: 'build' }, { do: 'promote', full: true }, { do: 'sweep', minutes: 1 }];
  const sweeps: Event[] = [6, 15].map((minutes) => ({ do: 'sweep', minutes }));
  return [
    { do: 'start-pinned' },
    ...replace,
    ...replace,
    ...sweeps,
    { do: 'rollback' },
    { do: pick('sweep', 'revert') },
  ];
}
