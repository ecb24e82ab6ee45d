// Only a pass in the phase `teardown` tears anything down. The ledger's flag just keeps the sweeps from creating it all
// again, so a flag that comes back with a restored ledger destroys nothing.
import { formatTime } from '../core/duration.js';
import type { Teardown } from '../core/ledger.js';
import type { Item, Ledger } from '../kinds/index.js';
import { perKind, tableOf } from '../kinds/registry.js';

/** A teardown stands, so this pass may write nothing. */
export class HeldByTeardown extends Error {
  constructor(readonly teardown: Teardown) {
    super('A teardown stands.');
  }
}

/** The ledger with no teardown. What that had been waiting for is waited for in full if it leaves Git later. */
export function calledOff(ledger: Ledger, now: number): Ledger {
  if (!ledger.teardown) return ledger;
  const restarted = (entry: object) =>
    Object.entries(entry)
      .filter(([field]) => field !== 'leftAt')
      .map(([field, value]) => [field, field.endsWith('Since') && typeof value === 'number' ? now : value]);
  const tables = perKind(({ name }) =>
    Object.fromEntries(
      Object.entries(tableOf(ledger, name)).map(([key, entry]) => [key, Object.fromEntries(restarted(entry))]),
    ),
  );
  return { ...ledger, ...tables, teardown: undefined } as Ledger;
}

export function finished(ledger: Ledger): Ledger {
  return { ...ledger, teardown: ledger.teardown && { ...ledger.teardown, isFinished: true } };
}

export const TEARING_DOWN: Item = {
  reason: 'teardown-stands',
  health: 'Progressing',
  message: 'The package is being torn down.',
};

export const TORN_DOWN: Item = {
  reason: 'torn-down',
  message: 'The package has been torn down, and sweeps change nothing. A deploy creates it again.',
};

/** What a report says of a teardown that is not its own. A pass that `isHeld` by an unfinished one fails. */
export function teardownNote({ since, isFinished }: Teardown, isHeld: boolean): Item {
  if (isFinished) return TORN_DOWN;
  return {
    reason: isHeld ? 'teardown-unfinished' : 'teardown-stands',
    message: `A teardown that last ran at ${formatTime(since)} has not finished, and sweeps change nothing meanwhile. To finish it, run apply --phase teardown. To call it off, sync the Argo CD Application or, with no Argo CD, deploy a commit or run apply --phase sync.`,
  };
}
