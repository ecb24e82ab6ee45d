import { formatTime, SECOND } from '../../core/duration.js';
import { InputError } from '../../core/problem.js';
import { aheadOfPasses } from '../../engine/write-lock.js';
import { type ByHandOptions, previewWorkers, runByHand, timeOf, whoAmI, workersNamed } from '../../job/by-hand.js';
import { untilStopped } from '../../job/pass.js';
import { Publisher } from '../../job/publisher.js';
import { openSession, type Session } from '../../job/session.js';
import type { LedgerStore } from '../../kinds/index.js';
import { kindNamed } from '../../kinds/registry.js';
import { newEntry, steer } from '../../kinds/worker/rollout/steering.js';
import type { Steering, Worker } from '../../kinds/worker/types.js';
import { digestOf } from '../../stored/intent.js';

/** The command's pass stays this long for pods or a check. The sweep does the rest. */
const PATIENCE = 30 * SECOND;

interface SteerOptions extends ByHandOptions {
  readonly full?: boolean;
}

/** Stores a command in the ledger, for each matching worker that it applies to, and runs a pass that moves the traffic and records it in Temporal. */
export async function runSteering(
  type: Steering['type'],
  glob: string,
  path: string | undefined,
  options: SteerOptions,
): Promise<void> {
  const signal = untilStopped();
  const session = await openSession(type, path, options, signal);
  const named = workersNamed(session, glob, path);
  const ledger = ledgerFor(type, session, path, options);
  const command = { type, full: options.full, by: whoAmI() };

  let results: { worker: Worker; target: string | undefined; result: ReturnType<typeof steer> }[] = [];
  // Without the Lease, a sweep could raise the ramp between this plan and the command's own pass.
  await aheadOfPasses(session.cluster?.lock, signal, async () => {
    const plan = await previewWorkers(session, named, options, { type });
    await ledger.update((stored) => {
      const entries = { ...stored.workers };
      results = named.map((worker) => {
        const key = kindNamed('workers').key(worker, session.intent);
        const row = plan.workers.find((one) => one.key === worker.key);
        const result =
          row?.versions === undefined
            ? { refusal: row?.items[0]?.message ?? 'It could not be read.' }
            : steer(command, row, worker.routing?.rollout.attempt ?? 1, entries[key] ?? newEntry(worker, row.server));
        if ('entry' in result) entries[key] = result.entry;
        return { worker, target: row?.target, result };
      });
      return { ...stored, workers: entries };
    });
  });

  const publisher = new Publisher(session);
  const steered = results.flatMap(({ worker, target, result }) => {
    if ('refusal' in result) return [];
    const place = { worker: worker.key, temporalNamespace: worker.temporalNamespace, buildId: target };
    publisher.command({
      time: formatTime(timeOf(session)),
      action: type,
      ...place,
      by: command.by,
      message: result.message,
    });
    return worker;
  });
  // A glob is meant for the workers that are rolling out, so the others are named only if there is no such worker.
  const refusals = results.flatMap(({ worker, result }) =>
    'refusal' in result && (steered.length === 0 || !result.isIdle)
      ? { message: `Cannot ${type} ${worker.key}. ${result.refusal}` }
      : [],
  );
  if (steered.length > 0)
    await runByHand(session, steered, { command: { type }, signal, timeout: PATIENCE }, options, publisher);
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
