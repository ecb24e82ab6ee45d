import { hostname } from 'node:os';
import { formatTime } from '../core/duration.js';
import { matchesGlob } from '../core/glob.js';
import { InputError } from '../core/problem.js';
import { preview } from '../engine/preview.js';
import type { Report } from '../kinds/index.js';
import { kindNamed } from '../kinds/registry.js';
import type { Worker, WorkerCommand } from '../kinds/worker/types.js';
import { type OutputOptions, printReport, warnOf } from '../report/print.js';
import { runSession, untilStopped } from './pass.js';
import { Publisher } from './publisher.js';
import { openSession, previewOptions, type Session, type SessionOptions } from './session.js';

// What the commands that a person runs on a worker have in common.

export type ByHandOptions = SessionOptions & OutputOptions;

/** The workers whose keys a glob matches. A key itself matches only that worker. */
export function workersNamed({ intent }: Pick<Session, 'intent'>, glob: string, path: string | undefined): Worker[] {
  const workers = intent.workers.filter(({ key }) => matchesGlob(glob, key));
  if (workers.length > 0) return workers;
  const keys = intent.workers.map(({ key }) => key);
  const mend = keys.length > 0 ? `Name one of ${keys.join(', ')}.` : 'Name the package that declares it.';
  throw new InputError({ file: path, message: `The package has no worker "${glob}".`, mend });
}

export async function openByHand(
  type: WorkerCommand['type'],
  glob: string,
  path: string | undefined,
  options: ByHandOptions,
) {
  const signal = untilStopped();
  const session = await openSession(type, path, options, signal);
  const named = workersNamed(session, glob, path);
  const publisher = new Publisher(session);
  const user = process.env.USER ?? process.env.USERNAME;
  const by = user ? `${user}@${hostname()}` : hostname();
  const now = () => formatTime(Date.now() + (session.cluster?.clockLead() ?? 0));

  /** Adds the command to the history, or with `error` that it failed. */
  function record(
    { key, temporalNamespace }: Worker,
    entry: { message: string; time?: string; buildId?: string | undefined; error?: string },
  ) {
    const command = { time: now(), action: type, worker: key, temporalNamespace, by, ...entry };
    return publisher.tell((sink) => sink.onEntry?.({ type: 'command', ...command }));
  }

  /** How some workers stand now. With `command`, their versions are left out. */
  async function look(workers: readonly Worker[], command?: WorkerCommand): Promise<Report> {
    const only = workers.map((worker) => kindNamed('workers').key(worker, session.intent));
    return preview(session.intent, { ...(await previewOptions(session, options)), only, command });
  }

  /** Runs the command's pass, and prints its report. The status, and a sweep that is waiting, then catch up with it. */
  async function run(workers: readonly Worker[], given: WorkerCommand, limit?: { timeout: number }): Promise<Report> {
    const command = { ...given, workers: workers.map(({ key }) => key) };
    const request = { ...limit, phase: 'sync', profile: options.profile, command, signal } as const;
    const report = await runSession(session, request, publisher);
    printReport(report, options);
    if (session.intent.dryRun || signal.aborted) return report;
    await session.ledger
      ?.update((ledger) => ({ ...ledger, commandAt: Date.now() }))
      .catch(warnOf('A sweep that is waiting was not told of the command'));
    await publisher.tell((sink) => sink.onCommand?.(report, () => look(workers)));
    return report;
  }

  return { session, signal, named, by, now, record, look, run };
}
