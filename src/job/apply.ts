import { TRY_AGAIN_CODE } from '../core/job-contract.js';
import { standingTeardown } from '../core/ledger.js';
import { InputError } from '../core/problem.js';
import { hasFailed } from '../engine/plan/phases.js';
import { printProblems, printReport, warnOf } from '../report/print.js';
import { digestOf } from '../stored/intent.js';
import { type ApplyOptions, failJob, mustTryAgain, onlyReportsFailure } from './failure.js';
import { runSession, untilStopped } from './pass.js';
import { clusterSession, loadPackage, localSession, type Session } from './session.js';
import { guardTeardown } from './upkeep.js';

interface Opened {
  readonly session: Session;
  /** The digest of the intent that this pass was made for, where that is known. */
  readonly rendered: string | undefined;
}

export async function runApply(path: string | undefined, options: ApplyOptions): Promise<void> {
  const signal = untilStopped();
  let opened: Opened | undefined;
  try {
    opened = await open(path, options, signal);
    await runPhase(opened, path, options, signal);
  } catch (error) {
    await failJob(error, options, opened?.session);
  }
}

async function runPhase(
  { session, rendered }: Opened,
  path: string | undefined,
  options: ApplyOptions,
  signal: AbortSignal,
): Promise<void> {
  const { wait, timeout, profile, digest } = options;
  // A checkout that is behind the cluster lacks what was added since, and must not take that for removed.
  const removals = rendered === undefined || session.applied === undefined || rendered === digestOf(session.applied);
  const isOtherCheckout = path !== undefined && !removals;
  if (isOtherCheckout) await checkOtherCheckout(session, path, options);
  if (digest !== undefined)
    await session.cluster
      ?.removeStranded()
      .catch(warnOf('The guard and status of a renamed or removed TemporalSync may be left'));
  const callsOffTeardown = removals && (await isDeployAfterTeardown(session, path, options));
  const phase = digest === undefined ? options.phase : await guardTeardown(session, options.phase, callsOffTeardown);
  // `kubectl apply` never removes an earlier commit's Jobs, and a revert would find its own already finished.
  if (digest !== undefined && removals && phase !== 'prepare' && !session.intent.dryRun)
    await session.cluster?.deleteStaleJobs(digest).catch(warnOf('Earlier commits’ Jobs were not deleted'));
  const report = await runSession(session, { phase, wait, timeout, profile, removals, callsOffTeardown, signal });
  printReport(report, options);
  const isFailed = hasFailed({ intent: session.intent, phase }, report);
  if (report.outcome === 'failed' && !isFailed) process.exitCode = 0;
  if (phase === 'teardown' && !isFailed && !isOtherCheckout) await session.cluster?.teardownGuard.remove();
  if (isFailed && (await mustTryAgain(options))) process.exitCode = TRY_AGAIN_CODE;
  if (onlyReportsFailure(options)) process.exitCode = 0;
}

/**
 * Whether a teardown stands, and the package has been deployed since. Under Argo CD only a new sync counts, because it
 * starts none while it deletes an Application. A hook's pod can start late, so it is the age of its Job that tells.
 */
async function isDeployAfterTeardown(session: Session, path: string | undefined, { phase }: ApplyOptions) {
  const { cluster, ledger, intentUid, isFromArgo } = session;
  const teardown = ledger && standingTeardown(await ledger.load(), intentUid);
  if (!teardown || phase === 'teardown') return false;
  if (!isFromArgo && (path !== undefined || phase !== 'sweep')) return true;
  if (!cluster || (await cluster.teardownGuard.state()) === 'holding') return false;
  return (await cluster.lastDeployAt()) > teardown.since;
}

/** A teardown removes everything, and would follow the deletion policies of a checkout that nobody has synced. */
async function checkOtherCheckout(session: Session, file: string, { phase }: ApplyOptions): Promise<void> {
  const { intent, ledger, intentUid } = session;
  const mend = 'Sync it first, or use --intent.';
  const isTeardown = phase === 'teardown' || (ledger && standingTeardown(await ledger.load(), intentUid));
  if (isTeardown && !intent.dryRun) {
    const message =
      'differs from the intent in the cluster, so it cannot be used to tear the package down, or to call that off.';
    throw new InputError({ file, message, mend });
  }
  const message =
    'differs from the intent in the cluster, so nothing that it lacks is removed, and the next sweep may undo the rest.';
  printProblems([{ file, message, mend }], 'warning');
}

async function open(path: string | undefined, options: ApplyOptions, signal: AbortSignal): Promise<Opened> {
  if (path !== undefined && !options.intent && options.digest === undefined) {
    const { intent, stored } = await loadPackage(path, options);
    return { session: await localSession(intent, options, path, signal), rendered: stored.digest };
  }
  if (path !== undefined || !options.intent) {
    throw new InputError({
      message: 'apply takes either a PATH, or --intent NAMESPACE/NAME with an optional --digest.',
    });
  }
  const deploying = options.phase === 'prepare' || options.phase === 'sync';
  const session = await clusterSession(options.intent, deploying ? options.digest : undefined, signal);
  return { session, rendered: options.digest };
}
