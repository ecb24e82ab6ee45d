// What a Job must know and keep about a teardown, before its pass.
import { standingTeardown } from '../core/ledger.js';
import type { Phase } from '../core/plan.js';
import { InputError } from '../core/problem.js';
import type { Session } from './session.js';

export async function teardownOf({ ledger, intentUid }: Session) {
  return ledger && standingTeardown(await ledger.load(), intentUid);
}

/**
 * Keeps the guard that makes Argo CD wait for a teardown, and gives the phase to run.
 * Argo CD does not try a hook again once it has taken it for finished, so a sweep then takes the teardown over.
 */
export async function guardTeardown(session: Session, phase: Phase, callsOff: boolean): Promise<Phase> {
  const { cluster, intent, isFromArgo } = session;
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
  if (callsOff || !(await teardownOf(session))) await guard.place();
  return phase;
}

/**
 * Whether a teardown stands, and the package has been deployed since. Under Argo CD only a new sync counts, because it
 * starts none while it deletes an Application. A hook's pod can start late, so it is the age of its Job that tells.
 */
export async function isDeployAfterTeardown(session: Session, path: string | undefined, phase: Phase) {
  const { cluster, isFromArgo } = session;
  const teardown = await teardownOf(session);
  if (!teardown || phase === 'teardown') return false;
  if (!isFromArgo && (path !== undefined || phase !== 'sweep')) return true;
  if (!cluster || (await cluster.teardownGuard.state()) === 'holding') return false;
  return (await cluster.lastDeployAt()) > teardown.since;
}
