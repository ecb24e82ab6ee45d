import type { Event, Setup } from './history.js';
import type { Random } from './random.js';

export type RestoreEventType = 'restore' | 'unrestore';

/** One history in five with a managed worker loses its cluster under several live versions, and restores them. */
export function restoreEvents({ chance, below }: Random, setup: Setup, other: () => Event): Event[] {
  if (setup.a.kind !== 'managed' || !chance(0.2)) return [];
  const some = (most: number) => Array.from({ length: below(most + 1) }, other);
  const version: Event[] = [{ do: 'start-pinned' }, { do: 'build', minutes: 1 }, { do: 'sweep', minutes: 6 }];
  const later: Event = { do: 'sweep', minutes: 60 };
  return [
    ...version,
    ...(chance(0.5) ? version : []),
    ...(chance(0.8) ? [{ do: 'rebuild' } as const] : []),
    { do: 'restore' },
    ...some(2),
    ...(chance(0.7) ? [{ do: 'finish' } as const, later, later, later] : []),
    ...(chance(0.3) ? [{ do: 'unrestore' } as const] : []),
    ...some(1),
  ];
}
