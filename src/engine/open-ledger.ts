import { randomBytes } from 'node:crypto';
import { isTearingDown, type Ledger, tableOf } from '../core/ledger.js';
import { partName } from '../core/names.js';
import { InputError } from '../core/problem.js';
import { KINDS } from '../kinds/registry.js';
import type { PassOptions } from './options.js';
import type { Tools } from './reconcile-loop.js';

/** Loads the ledger, makes sure that it is this package's, and records in it a teardown that begins. */
export async function openLedger({ options, ledgerCache, writeLock }: Tools): Promise<void> {
  const { phase, intent, intentUid, clock, application } = options;
  const opened = (ledger: Ledger): Ledger => {
    checkOwner(ledger, options);
    const begins = phase === 'teardown' && !isTearingDown(ledger, intentUid);
    const teardown = begins ? { since: clock.now(), installation: intentUid } : ledger.teardown;
    const owner = application ?? ledger.application;
    const installation = ledger.installation ?? randomBytes(6).toString('hex');
    const isSame = !begins && owner === ledger.application && installation === ledger.installation;
    return isSame ? ledger : { ...ledger, application: owner, installation, teardown };
  };
  await ledgerCache.reload();
  // A person's command, such as a rollback, adds and removes no entry, so it is safe even if the ledger is another's.
  if (options.emergency || opened(ledgerCache.ledger) === ledgerCache.ledger || intent.dryRun) return;
  try {
    await writeLock.enter();
    await writeLock.confirm();
    await ledgerCache.update(opened);
  } finally {
    await writeLock.leave();
  }
}

/** Two packages that shared a ledger would each delete what the other declares. */
function checkOwner(ledger: Ledger, { application, intent }: PassOptions): void {
  const isEmpty = KINDS.every(({ name, stored }) =>
    Object.values(tableOf(ledger, name)).every(
      (entry) => ledger.teardown && stored.outlastsTeardown?.(entry) === false,
    ),
  );
  if (isEmpty || application === undefined || (ledger.application ?? application) === application) return;
  throw new InputError({
    file: `ConfigMap ${intent.namespace}/${partName(intent.name, 'ledger')}`,
    field: 'application',
    message: `The ledger belongs to ${ledger.application}, but the intent was applied by ${application}.`,
    mend: 'Give the two packages’ TemporalSyncs different names. If the Application was only renamed, remove this field from the ledger.',
  });
}
