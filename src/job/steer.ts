import { SECOND } from '../core/duration.js';
import { InputError } from '../core/problem.js';
import { aheadOfPasses } from '../engine/write-lock.js';
import type { LedgerStore } from '../kinds/index.js';
import { steerWorkers } from '../kinds/worker/rollout/steering.js';
import type { Steering } from '../kinds/worker/types.js';
import { digestOf } from '../stored/intent.js';
import { type ByHandOptions, openByHand } from './by-hand.js';
import type { Session } from './session.js';

/** The command's pass stays this long for pods or a check. The sweep does the rest. */
const PATIENCE = 30 * SECOND;

interface SteerOptions extends ByHandOptions {
  readonly full?: boolean;
  readonly build?: string;
  readonly from?: string;
}

/** Stores a command in the ledger, for each matching worker that it applies to, and runs a pass that moves the traffic and records it in Temporal. */
export async function runSteering(
  type: Steering['type'],
  glob: string,
  path: string | undefined,
  options: SteerOptions,
): Promise<void> {
  const { session, signal, named, by, record, look, run } = await openByHand(type, glob, path, options);
  const ledger = ledgerFor(type, session, path, options);
  let result: ReturnType<typeof steerWorkers> | undefined;
  // Without the Lease, a sweep could raise the ramp between this plan and the command's own pass.
  await aheadOfPasses(session.cluster?.lock, signal, async () => {
    const standing = { intent: session.intent, workers: named, rows: (await look(named, { type })).workers };
    await ledger.update((stored) => {
      result = steerWorkers({ ...options, type, by }, standing, stored.workers);
      return { ...stored, workers: result.entries };
    });
  });
  const { steered = [], refusals = [] } = result ?? {};
  for (const { worker, ...entry } of steered) record(worker, entry);
  const workers = steered.map(({ worker }) => worker);
  if (workers.length > 0) await run(workers, { type }, { timeout: PATIENCE });
  if (refusals.length > 0) throw new InputError(...refusals);
}

function ledgerFor(type: string, session: Session, path: string | undefined, options: SteerOptions): LedgerStore {
  const { ledger, intent, applied, digest } = session;
  const refuse = (message: string, mend: string) => new InputError({ file: path, message, mend });
  if (!ledger)
    throw refuse(
      `${type} must be recorded in the package’s ledger, where the Jobs read it, and no ledger was given.`,
      'Give --cluster or --ledger FILE, or use --intent.',
    );
  if (applied !== undefined && options.ledger !== undefined)
    throw refuse(
      `The cluster’s Jobs do not read the file in --ledger, so they would ignore this ${type}.`,
      'Leave out --ledger.',
    );
  if (intent.dryRun) throw refuse(`dryRun is on, so there is no rollout to ${type}.`, 'Turn it off first.');
  if (applied !== undefined && digestOf(applied) !== digest) {
    throw refuse(
      'differs from the intent in the cluster, which may be rolling out another build.',
      'Use --intent, or sync it first.',
    );
  }
  return ledger;
}
