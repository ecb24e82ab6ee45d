import { type Command, Option } from 'commander';
import { isTearingDown } from '../../core/ledger.js';
import { REPORT_ONLY_VARIABLE, TRY_AGAIN_CODE } from '../../core/names.js';
import type { Phase } from '../../core/plan.js';
import { asProblems, InputError, messageOf } from '../../core/problem.js';
import { addSourceOptions, type SourceOptions } from '../../manifests/source/options.js';
import type { ExitOptions, OutputOptions, ProfileOptions } from '../shared/options.js';
import {
  addLedgerOptions,
  durationArgument,
  examples,
  exitCodeOption,
  type IntentOptions,
  intentOption,
  type LedgerOptions,
  outputOption,
  PATH_HELP,
  profileOption,
} from './options.js';
import type { Session } from './session.js';

interface Options extends SourceOptions, ProfileOptions, LedgerOptions, IntentOptions, OutputOptions, ExitOptions {
  readonly digest?: string;
  readonly phase: Phase;
  readonly wait?: boolean;
  readonly timeout?: number;
}

export function registerApply(program: Command): void {
  const command = program
    .command('apply')
    .description('bring Temporal in line with a package once: route traffic, prune versions, and remove what left Git')
    .argument('[path]', PATH_HELP);
  addLedgerOptions(addSourceOptions(command))
    .addOption(intentOption())
    .option(
      '--digest <digest>',
      'with --intent: remove things only if the intent in the cluster has this digest; the Jobs set it',
    )
    .addOption(
      new Option(
        '--phase <phase>',
        'which Job to act as: prepare runs before the workers are applied, sync after them, sweep on a schedule, and teardown removes everything',
      )
        .choices(['prepare', 'sync', 'sweep', 'teardown'])
        .default('sweep'),
    )
    .option('--wait', 'keep running until gates and ramps have ended')
    .option('--timeout <duration>', 'after this long, stop waiting and start no more writes', durationArgument)
    .addOption(profileOption())
    .addOption(outputOption())
    .addOption(exitCodeOption())
    .addHelpText(
      'after',
      examples(
        'apply deploy/ --ledger ledger.json',
        'apply deploy/ --cluster --wait',
        'apply --intent shop/shop --profile prod',
      ),
    )
    .action(apply);
}

function onlyReportsFailure({ phase }: Options): boolean {
  return phase === 'sweep' && process.env[REPORT_ONLY_VARIABLE] === 'true';
}

/**
 * Argo CD does not try a hook again once it has taken it for finished, and a first sync may not have made the sweep yet.
 * So a teardown hook that fails while the guard holds, or that cannot tell, is left to its own Job to try again.
 */
async function mustTryAgain({ intent, digest, phase }: Options): Promise<boolean> {
  if (!intent || digest === undefined || phase !== 'teardown') return false;
  const { openCluster } = await import('../../clients/kubernetes/index.js');
  const { teardownGuard } = await openCluster(intent, { env: process.env });
  return (await teardownGuard.state().catch(() => 'holding')) === 'holding';
}

/** A Job that stops before it has a report must not leave the package looking as it last did. */
async function failJob(error: unknown, options: Options, session: Session | undefined): Promise<void> {
  if (!options.intent || options.digest === undefined) throw error;
  const [{ reportFailure }, { isDryHook }, { printProblems }] = await Promise.all([
    import('./report-failure.js'),
    import('../../engine/plan/phases.js'),
    import('../shared/print.js'),
  ]);
  const isReported = await reportFailure(options.intent, options.phase, error);
  if (session && isDryHook({ intent: session.intent, phase: options.phase })) process.exitCode = 0;
  else if (await mustTryAgain(options)) process.exitCode = TRY_AGAIN_CODE;
  else if (!(isReported && onlyReportsFailure(options))) throw error;
  printProblems(asProblems(error), 'error');
}

async function apply(path: string | undefined, options: Options): Promise<void> {
  const signal = (await import('./pass.js')).untilStopped();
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
  options: Options,
  signal: AbortSignal,
): Promise<void> {
  const [{ runSession }, { hasFailed }, { printProblems, printReport }, { digestOf }] = await Promise.all([
    import('./pass.js'),
    import('../../engine/plan/phases.js'),
    import('../shared/print.js'),
    import('../../stored/intent.js'),
  ]);
  const { wait, timeout, profile, digest } = options;
  // A checkout that is behind the cluster lacks what was added since, and must not take that for removed.
  const removals = rendered === undefined || session.applied === undefined || rendered === digestOf(session.applied);
  if (path !== undefined && !removals) {
    const message =
      'differs from the intent in the cluster, so nothing that it lacks is removed, and the next sweep may undo the rest.';
    printProblems([{ file: path, message, mend: 'Sync it first, or use --intent.' }], 'warning');
  }
  if (digest !== undefined) await clearStranded(session);
  const phase = digest === undefined ? options.phase : await guardTeardown(session, options.phase);
  if (digest !== undefined && removals && phase !== 'prepare' && !session.intent.dryRun)
    await clearStaleJobs(session, digest);
  const report = await runSession(session, { phase, wait, timeout, profile, removals, signal });
  printReport(report, options);
  const isFailed = hasFailed({ intent: session.intent, phase }, report);
  if (report.outcome === 'failed' && !isFailed) process.exitCode = 0;
  if (phase === 'teardown' && !isFailed) await session.cluster?.teardownGuard.remove();
  if (isFailed && (await mustTryAgain(options))) process.exitCode = TRY_AGAIN_CODE;
  if (onlyReportsFailure(options)) process.exitCode = 0;
}

/**
 * For a Job: keeps the guard that makes Argo CD wait for a teardown, and gives the phase to run.
 * Argo CD does not try a hook again once it has taken it for finished, so a sweep then takes the teardown over.
 */
async function guardTeardown({ cluster, intent, installation }: Session, phase: Phase): Promise<Phase> {
  if (!cluster || phase === 'teardown') return phase;
  const guard = cluster.teardownGuard;
  const isWanted = intent.teardown && !intent.dryRun;
  const state = await guard.state();
  if (isWanted && state === 'holding') return phase === 'sweep' ? 'teardown' : phase;
  if (state === 'abandoned' || (state !== 'absent' && !isWanted)) await guard.remove();
  // A sweep also runs while the Application is being deleted, and so can a hook whose pod started late.
  if (!isWanted || state === 'standing' || phase === 'sweep') return phase;
  if (!isTearingDown(await cluster.ledger.load(), installation)) await guard.place();
  return phase;
}

interface Opened {
  readonly session: Session;
  /** The digest of the intent that this pass was made for, where that is known. */
  readonly rendered: string | undefined;
}

async function open(path: string | undefined, options: Options, signal: AbortSignal): Promise<Opened> {
  const { clusterSession, localSession } = await import('./session.js');
  if (path !== undefined && !options.intent && options.digest === undefined) {
    const { loadPackage } = await import('./load.js');
    const { intent, stored } = await loadPackage(path, options);
    return { session: await localSession(intent, options, signal), rendered: stored.digest };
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

/** `kubectl apply` never removes an earlier commit's Jobs, and a revert would find its own already finished. */
async function clearStaleJobs({ cluster }: Session, digest: string): Promise<void> {
  const { printProblems } = await import('../shared/print.js');
  await cluster?.deleteStaleJobs(digest).catch((error: unknown) => {
    printProblems([{ message: `Earlier commits’ Jobs were not deleted: ${messageOf(error)}` }], 'warning');
  });
}

async function clearStranded({ cluster }: Session): Promise<void> {
  const { printProblems } = await import('../shared/print.js');
  await cluster?.removeStranded().catch((error: unknown) => {
    const message = `The guard and status of a renamed or removed TemporalSync may be left: ${messageOf(error)}`;
    printProblems([{ message }], 'warning');
  });
}
