import { standingTeardown } from '../core/ledger.js';
import type { Ledger } from '../kinds/index.js';
import { isStoredAlike } from '../stored/ledger.js';
import { checkOwner, isSameLedger, signed } from './ledger-owner.js';
import type { PassOptions } from './options.js';
import { calledOff, HeldByTeardown } from './teardown.js';
import type { Tools } from './tools.js';

/**
 * Loads the ledger, makes sure that it is this package's, and records in it a teardown that begins or is called off.
 * From then on the pass stops if the ledger is lost or replaced, or if a teardown begins or is called off elsewhere.
 */
export async function openLedger({ options, ledgerCache, writeLock }: Tools): Promise<void> {
  await ledgerCache.reload();
  const wanted = opened(ledgerCache.ledger, options);
  if (options.intent.dryRun) return checkTeardown(wanted, options);
  if (!isStoredAlike(wanted, ledgerCache.ledger)) await writeLock.updateLedger((ledger) => opened(ledger, options));
  const first = ledgerCache.ledger;
  ledgerCache.watch((ledger) => {
    if (!isSameLedger(first, ledger)) throw new Error('The ledger was lost or replaced while it ran.');
    checkTeardown(ledger, options);
  });
}

function opened(stored: Ledger, options: PassOptions): Ledger {
  const { intent, phase, intentUid, clock, command, removals = true } = options;
  const { callsOffTeardown = phase === 'prepare' || phase === 'sync' } = options;
  // A person's command removes no entry, so it need not wait for two Applications to be told apart.
  const application = command ? undefined : options.application;
  const user = { intent, intentUid, application, file: options.ledger?.file, source: options.ledger?.source };
  checkOwner(stored, user);
  const ledger = signed(stored, user, removals && !command);
  if (command) return ledger;
  const [now, stands] = [clock.now(), standingTeardown(ledger, intentUid)];
  if (phase === 'teardown') {
    const teardown = { since: now, installation: intentUid ?? stands?.installation };
    return { ...(stands ? ledger : calledOff(ledger, now)), teardown };
  }
  return !stands || (callsOffTeardown && removals) ? calledOff(ledger, now) : ledger;
}

function checkTeardown(ledger: Ledger, { phase, intentUid, command }: PassOptions): void {
  if (command) return;
  const teardown = standingTeardown(ledger, intentUid);
  if (phase !== 'teardown' && teardown) throw new HeldByTeardown(teardown);
  if (phase === 'teardown' && !teardown) throw new Error('The teardown was called off.');
}
