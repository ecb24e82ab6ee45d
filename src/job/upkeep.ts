// What a Job looks after in the cluster before its pass. An `apply` that a person runs does none of it.
import { standingTeardown } from '../core/ledger.js';
import type { Phase } from '../core/plan.js';
import { InputError } from '../core/problem.js';
import type { Session } from './session.js';

/**
 * Keeps the guard that makes Argo CD wait for a teardown, and gives the phase to run.
 * Argo CD does not try a hook again once it has taken it for finished, so a sweep then takes the teardown over.
 */
export async function guardTeardown(
  { cluster, intent, intentUid, isFromArgo }: Session,
  phase: Phase,
  callsOff: boolean,
): Promise<Phase> {
  // To any other applier the hook is an ordinary Job, which starts as soon as the package is deployed.
  if (phase === 'teardown' && !isFromArgo) {
    throw new InputError({
      field: 'spec.engine',
      message:
        'The teardown hook removed nothing, because the package was rendered for Argo CD and applied by something else.',
      mend: 'Set engine: plain in the TemporalSync, and delete this Job.',
    });
  }
  if (!cluster || phase === 'teardown') return phase;
  const guard = cluster.teardownGuard;
  const isWanted = intent.teardown && !intent.dryRun;
  const state = await guard.state();
  if (isWanted && state === 'holding') return phase === 'sweep' ? 'teardown' : phase;
  if (state === 'abandoned' || (state !== 'absent' && !isWanted)) await guard.remove();
  // A sweep also runs while the Application is being deleted, and so can a hook whose pod started late.
  if (!isWanted || state === 'standing' || phase === 'sweep') return phase;
  if (callsOff || !standingTeardown(await cluster.ledger.load(), intentUid)) await guard.place();
  return phase;
}
