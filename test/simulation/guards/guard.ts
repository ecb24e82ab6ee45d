import type { Event, History, Setup } from '../history.js';
import type { Deceit } from './deceits.js';

/** What the product is protected by, how it is taken out, the rule that must then break, and histories of which one shows that. */
export type Guard = [guard: string, deceit: Deceit, broken: RegExp, ...shownBy: (History | number)[]];

export const LATER: Event = { do: 'sweep', minutes: 60 };
export const LOSS: Event[] = [{ do: 'lose-ledger' }, { do: 'sweep' }, LATER, LATER];

export function history(events: Event[], setup: Partial<Setup> = {}): History {
  return { setup: { a: { kind: 'managed' }, ...setup }, events };
}
