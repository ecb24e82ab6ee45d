import { hostname } from 'node:os';
import { matchesGlob } from '../core/glob.js';
import { InputError } from '../core/problem.js';
import { preview } from '../engine/preview.js';
import type { Report } from '../kinds/index.js';
import { kindNamed } from '../kinds/registry.js';
import type { Worker, WorkerCommand } from '../kinds/worker/types.js';
import { type OutputOptions, printReport, warnOf } from '../report/print.js';
import { runSession } from './pass.js';
import type { Publisher } from './publisher.js';
import { type ProfileOptions, previewOptions, type Session, type SessionOptions } from './session.js';

// What the commands that a person runs on a worker have in common.

export type ByHandOptions = SessionOptions & OutputOptions;

/** Such as `ann@laptop`. */
export function whoAmI(): string {
  const user = process.env.USER ?? process.env.USERNAME;
  return user ? `${user}@${hostname()}` : hostname();
}

export function timeOf({ cluster }: Session): number {
  return Date.now() + (cluster?.clockLead() ?? 0);
}

/** The workers whose keys a glob matches. A key itself matches only that worker. */
export function workersNamed({ intent }: Session, glob: string, path: string | undefined): Worker[] {
  const workers = intent.workers.filter(({ key }) => matchesGlob(glob, key));
  if (workers.length > 0) return workers;
  const keys = intent.workers.map(({ key }) => key);
  const mend = keys.length > 0 ? `Name one of ${keys.join(', ')}.` : 'Name the package that declares it.';
  throw new InputError({ file: path, message: `The package has no worker "${glob}".`, mend });
}

/** How some workers stand now. With `command`, their versions are left out. */
export async function previewWorkers(
  session: Session,
  workers: readonly Worker[],
  options: ProfileOptions,
  command?: WorkerCommand,
): Promise<Report> {
  const only = workers.map((worker) => kindNamed('workers').key(worker, session.intent));
  return preview(session.intent, { ...(await previewOptions(session, options)), only, command });
}

/** Runs the pass for a command, and prints its report. The status, and a sweep that is waiting, then catch up with it. */
export async function runByHand(
  session: Session,
  workers: readonly Worker[],
  request: { readonly command: WorkerCommand; readonly signal: AbortSignal; readonly timeout?: number },
  options: ByHandOptions,
  publisher: Publisher,
): Promise<Report> {
  const command = { ...request.command, workers: workers.map(({ key }) => key) };
  const report = await runSession(session, { ...request, phase: 'sync', profile: options.profile, command }, publisher);
  printReport(report, options);
  if (session.intent.dryRun || request.signal.aborted) return report;
  await session.ledger
    ?.update((ledger) => ({ ...ledger, commandAt: Date.now() }))
    .catch(warnOf('A sweep that is waiting was not told of the command'));
  await publisher.tell((sink) => sink.onCommand?.(report, () => previewWorkers(session, workers, options)));
  return report;
}
