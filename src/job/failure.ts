// How a Job that fails says so: in the package's status, and with its exit code.
import { openCluster } from '../clients/kubernetes/index.js';
import type { SyncRef } from '../clients/kubernetes/kinds.js';
import { REPORT_ONLY_VARIABLE, TRY_AGAIN_CODE } from '../core/job-contract.js';
import type { Phase } from '../core/plan.js';
import { asProblems, messageOf } from '../core/problem.js';
import { toReport } from '../engine/plan/outcome.js';
import { isDryHook } from '../engine/plan/phases.js';
import { type OutputOptions, printProblems } from '../report/print.js';
import { digestOf } from '../stored/intent.js';
import { Publisher } from './publisher.js';
import type { Session, SessionOptions } from './session.js';
import { notificationSink } from './sinks/notifications.js';

export interface ApplyOptions extends SessionOptions, OutputOptions {
  readonly digest?: string;
  readonly phase: Phase;
  readonly wait?: boolean;
  readonly timeout?: number;
}

export function onlyReportsFailure({ phase }: ApplyOptions): boolean {
  return phase === 'sweep' && process.env[REPORT_ONLY_VARIABLE] === 'true';
}

/**
 * Argo CD does not try a hook again once it has taken it for finished, and a first sync may not have made the sweep yet.
 * So a teardown hook that fails while the guard holds, or that cannot tell, is left to its own Job to try again.
 */
export async function mustTryAgain({ intent, digest, phase }: ApplyOptions): Promise<boolean> {
  if (!intent || digest === undefined || phase !== 'teardown') return false;
  const { teardownGuard } = await openCluster(intent, { env: process.env });
  return (await teardownGuard.state().catch(() => 'holding')) === 'holding';
}

/** A Job that stops before it has a report must not leave the package looking as it last did. */
export async function failJob(error: unknown, options: ApplyOptions, session: Session | undefined): Promise<void> {
  if (!options.intent || options.digest === undefined) throw error;
  const isReported = await reportFailure(options.intent, options.phase, error, session);
  if (session && isDryHook({ intent: session.intent, phase: options.phase })) process.exitCode = 0;
  else if (await mustTryAgain(options)) process.exitCode = TRY_AGAIN_CODE;
  else if (!(isReported && onlyReportsFailure(options))) throw error;
  printProblems(asProblems(error), 'error');
}

/** For a Job that cannot run its pass at all: makes the package Degraded, with the error. Says whether that was stored. */
async function reportFailure(sync: SyncRef, phase: Phase, error: unknown, session?: Session): Promise<boolean> {
  try {
    const cluster = await openCluster(sync, { env: process.env });
    const stored = await cluster.readIntent();
    if (!stored) return false;
    const plan = { subjects: [], notes: [{ reason: 'not-started', message: messageOf(error) } as const] };
    const report = toReport({ ...sync, dryRun: false }, plan, { phase, now: Date.now(), connections: [], actions: [] });
    const publisher = session && new Publisher(session, [notificationSink]);
    await publisher?.tell((sink) => sink.onBegin?.(phase));
    await cluster.reviseStatus(() => ({ ...report, digest: digestOf(stored.text), applied: stored.applied }));
    await publisher?.finish(report, 'ended');
    return true;
  } catch {
    return false;
  }
}
