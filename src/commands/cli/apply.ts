import { type Command, Option } from 'commander';
import { REPORT_ONLY_VARIABLE } from '../../core/names.js';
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
    .description('run one pass: route, prune, retire and delete')
    .argument('[path]', PATH_HELP);
  addLedgerOptions(addSourceOptions(command))
    .addOption(intentOption())
    .option('--digest <digest>', 'with --intent: act on removals only if the intent has this digest')
    .addOption(
      new Option('--phase <phase>', 'which pass to run')
        .choices(['prepare', 'sync', 'sweep', 'teardown'])
        .default('sweep'),
    )
    .option('--wait', 'stay until gates and ramps have ended')
    .option('--timeout <duration>', 'start and wait for nothing more after this long', durationArgument)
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
    .action((path, options) => apply(path, options).catch((error) => failJob(error, options)));
}

function mustSucceed({ phase }: Options): boolean {
  return phase === 'sweep' && process.env[REPORT_ONLY_VARIABLE] === 'true';
}

/** A Job that stops before it has a report must not leave the package looking as it last did. */
async function failJob(error: unknown, options: Options): Promise<void> {
  if (!options.intent || options.digest === undefined) throw error;
  const [{ reportFailure }, { printProblems }] = await Promise.all([
    import('./report-failure.js'),
    import('../shared/print.js'),
  ]);
  if (!((await reportFailure(options.intent, options.phase, error)) && mustSucceed(options))) throw error;
  printProblems(asProblems(error), 'error');
}

async function apply(path: string | undefined, options: Options): Promise<void> {
  const [{ runSession, untilStopped }, { printProblems, printReport }, { digestOf }] = await Promise.all([
    import('./pass.js'),
    import('../shared/print.js'),
    import('../../stored/intent.js'),
  ]);
  const { wait, timeout, profile, digest } = options;
  const signal = untilStopped();
  const { session, rendered } = await open(path, options, signal);
  // A checkout that is behind the cluster lacks what was added since, and must not take that for removed.
  const removals = rendered === undefined || session.applied === undefined || rendered === digestOf(session.applied);
  if (path !== undefined && !removals) {
    const message =
      'differs from the intent in the cluster, so nothing that it lacks is removed, and the next sweep may undo the rest.';
    printProblems([{ file: path, message, mend: 'Sync it first, or use --intent.' }], 'warning');
  }
  const phase = digest === undefined ? options.phase : await guardTeardown(session, options.phase);
  if (digest !== undefined && removals && phase !== 'prepare' && !session.intent.dryRun)
    await clearStaleJobs(session, digest);
  const report = await runSession(session, { phase, wait, timeout, profile, removals, signal });
  printReport(report, options);
  if (phase === 'teardown' && report.outcome !== 'failed') await session.cluster?.teardownGuard.remove();
  if (mustSucceed(options)) process.exitCode = 0;
}

/**
 * For a Job: keeps the guard that makes Argo CD wait for a teardown, and gives the phase to run.
 * Argo CD does not try a hook again once it has taken it for finished, so a sweep then takes the teardown over.
 */
async function guardTeardown({ cluster, intent }: Session, phase: Phase): Promise<Phase> {
  if (!cluster || phase === 'teardown') return phase;
  const guard = cluster.teardownGuard;
  const isWanted = intent.teardown && !intent.dryRun;
  const state = await guard.state();
  if (isWanted && state === 'holding') return phase === 'sweep' ? 'teardown' : phase;
  if (state === 'abandoned' || (state !== 'absent' && !isWanted)) await guard.remove();
  // Only a sync proves that the Application is not being deleted.
  if (isWanted && state !== 'standing' && phase !== 'sweep') await guard.place();
  return phase;
}

/** `rendered` is the digest of the intent that this pass was made for, where that is known. */
async function open(path: string | undefined, options: Options, signal: AbortSignal) {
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
