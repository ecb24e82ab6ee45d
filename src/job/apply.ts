import { TRY_AGAIN_CODE } from '../core/job-contract.js';
import { InputError } from '../core/problem.js';
import { hasFailed } from '../engine/plan/phases.js';
import { printProblems, printReport, warnOf } from '../report/print.js';
import { digestOf } from '../stored/intent.js';
import { type ApplyOptions, failJob, mustTryAgain, onlyReportsFailure } from './failure.js';
import { runSession, untilStopped } from './pass.js';
import { openSession, type Session } from './session.js';
import { guardTeardown, isDeployAfterTeardown, teardownOf } from './teardown.js';

export async function runApply(path: string | undefined, options: ApplyOptions): Promise<void> {
  const signal = untilStopped();
  const { digest, phase } = options;
  let session: Session | undefined;
  try {
    if (path !== undefined && digest !== undefined)
      throw new InputError({ field: '--digest', message: 'goes with --intent, and not with a PATH.' });
    const awaited = phase === 'prepare' || phase === 'sync' ? digest : undefined;
    session = await openSession('apply', path, options, signal, awaited);
    await runPhase(session, path, options, signal);
  } catch (error) {
    await failJob(error, options, session);
  }
}

async function runPhase(session: Session, path: string | undefined, options: ApplyOptions, signal: AbortSignal) {
  const { wait, timeout, profile, digest } = options;
  const { cluster } = session;
  const rendered = path === undefined ? digest : session.digest;
  // A checkout that is behind the cluster lacks what was added since, and must not take that for removed.
  const removals = rendered === undefined || session.applied === undefined || rendered === digestOf(session.applied);
  const isOtherCheckout = path !== undefined && !removals;
  if (isOtherCheckout) await checkOtherCheckout(session, path, options);
  if (digest !== undefined)
    await cluster
      ?.removeStranded()
      .catch(warnOf('The guard and status of a renamed or removed TemporalSync may be left'));
  const callsOffTeardown = removals && (await isDeployAfterTeardown(session, path, options.phase));
  const phase = digest === undefined ? options.phase : await guardTeardown(session, options.phase, callsOffTeardown);
  // `kubectl apply` never removes an earlier commit's Jobs, and a revert would find its own already finished.
  if (digest !== undefined && removals && phase !== 'prepare' && !session.intent.dryRun)
    await cluster?.deleteStaleJobs(digest).catch(warnOf('Earlier commits’ Jobs were not deleted'));
  // A person's `--wait` lasts until the rollout has ended, but a Job's is needed only where the watcher is not up.
  const leavesToWatcher = digest !== undefined;
  const request = { phase, wait, timeout, profile, removals, callsOffTeardown, leavesToWatcher, signal };
  const report = await runSession(session, request);
  printReport(report, options);
  const isFailed = hasFailed({ intent: session.intent, phase }, report);
  if (report.outcome === 'failed' && !isFailed) process.exitCode = 0;
  if (phase === 'teardown' && !isFailed && !isOtherCheckout) await cluster?.teardownGuard.remove();
  if (isFailed && (await mustTryAgain(options))) process.exitCode = TRY_AGAIN_CODE;
  if (onlyReportsFailure(options)) process.exitCode = 0;
}

/** A teardown removes everything, and would follow the deletion policies of a checkout that nobody has synced. */
async function checkOtherCheckout(session: Session, file: string, { phase }: ApplyOptions): Promise<void> {
  const mend = 'Sync it first, or use --intent.';
  const isTeardown = phase === 'teardown' || (await teardownOf(session));
  if (isTeardown && !session.intent.dryRun) {
    const message =
      'differs from the intent in the cluster, so it cannot be used to tear the package down, or to call that off.';
    throw new InputError({ file, message, mend });
  }
  const message =
    'differs from the intent in the cluster, so nothing that it lacks is removed, and the next sweep may undo the rest.';
  printProblems([{ file, message, mend }], 'warning');
}
