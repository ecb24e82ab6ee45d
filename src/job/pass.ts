import { setMaxListeners } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import { COMMIT_VARIABLE } from '../core/job-contract.js';
import type { Env } from '../core/ports.js';
import { printable, toJson } from '../core/printable.js';
import { systemClock } from '../engine/clock.js';
import type { PassOptions } from '../engine/options.js';
import { runPass } from '../engine/pass.js';
import type { Report } from '../kinds/index.js';
import { REASONS } from '../kinds/reasons.js';
import { hasWatcher } from '../kinds/registry.js';
import { overridesGit } from '../kinds/worker/types.js';
import { logLine } from '../report/format.js';
import { styleOf } from '../report/terminal.js';
import { progressLine } from '../report/text.js';
import { digestOf } from '../stored/intent.js';
import { Publisher } from './publisher.js';
import type { ProfileOptions, Session } from './session.js';

type Request = Pick<
  PassOptions,
  'phase' | 'wait' | 'timeout' | 'removals' | 'callsOffTeardown' | 'leavesToWatcher' | 'command' | 'signal'
> &
  ProfileOptions & { readonly env?: Env };

/** Aborts on the first SIGTERM or SIGINT. A second one ends the process at once, with exit code 1. */
export function untilStopped(): AbortSignal {
  const stop = new AbortController();
  setMaxListeners(0);
  // Not `once`: the libraries that write a ledger file end the process at a signal that nothing else listens for.
  for (const name of ['SIGTERM', 'SIGINT'])
    process.on(name, () => (stop.signal.aborted ? process.exit(1) : stop.abort(new Error(`It was sent ${name}.`))));
  return stop.signal;
}

/** Runs a pass against the real servers. */
export function runSession(session: Session, request: Request, publisher = new Publisher(session)): Promise<Report> {
  const { cluster, live } = session;
  const { command, phase } = request;
  const isWhole = !command && phase !== 'prepare';
  function onProgress(report: Report) {
    const told = publisher.withWarnings(report);
    return publisher.tell((sink) => sink.onReport?.(told, 'waiting'));
  }
  return withServers(session, request, publisher, async (servers) => {
    if (!command) await publisher.tell((sink) => sink.onBegin?.(phase));
    const report = await runPass({
      ...request,
      ...servers,
      // A sync that starts in mid-emergency must not cut the rollback short.
      isLive: overridesGit(command) ? undefined : servers.isLive,
      isReapplied: command ? undefined : live?.isReapplied,
      watcher: phase === 'prepare' ? undefined : watcherFor(session),
      commit: (request.removals && process.env[COMMIT_VARIABLE]) || undefined,
      onProgress: isWhole && cluster ? onProgress : undefined,
    });
    // What `prepare` or a superseded pass saw is only part of the picture, unless it failed.
    const partial = !isWhole || report.notes.some(({ reason }) => REASONS[reason].partial);
    const stage = command || (partial && report.outcome !== 'failed') ? 'partial' : 'ended';
    return publisher.finish(report, stage);
  });
}

/** The watcher goes by the intent and the ledger in the cluster, so it is of no use to a pass that has others. */
function watcherFor({ intent, digest, applied, cluster, ledger }: Session) {
  const isShared = applied !== undefined && digestOf(applied) === digest && ledger?.file === undefined;
  return isShared && hasWatcher(intent) ? cluster?.watcher : undefined;
}

/** Connects the engine to the real servers. Standard error gets a line for each write: for people on a terminal, else JSON. */
export async function withServers<T>(
  { intent, cluster, ledger, intentUid, live }: Session,
  { signal, profile, command, env = process.env }: Pick<Request, 'signal' | 'profile' | 'command' | 'env'>,
  publisher: Publisher,
  work: (servers: Omit<PassOptions, 'phase'>) => Promise<T>,
): Promise<T> {
  // By default V8 lets the heap grow to several times what is in use, which a Job's memory limit has no room for.
  if (live) setFlagsFromString('--heap-growing-percent=10 --semi-space-growth-factor=1');
  const clock = systemClock(cluster?.clockLead());
  const readInput = cluster?.backend.readInput;
  // Loaded on demand, so that an offline command never pays for gRPC.
  const { openTemporal } = await import('../engine/backends.js');
  // A person's command may run outside the cluster, and must not wait for an address within it.
  const onlyTemporal = command !== undefined;
  const temporal = openTemporal(intent, { env, signal, profile, now: clock.now, readInput, onlyTemporal });
  const human = process.stderr.isTTY;
  const log = (line: string) => process.stderr.write(`${line}\n`);
  return work({
    intent,
    ledger,
    intentUid,
    signal,
    lock: cluster?.lock,
    isLive: live?.isLive,
    application: live?.application,
    clock,
    world: { ...temporal, cluster: cluster?.backend },
    dialled: temporal.dialled,
    onAction(record) {
      log(human ? progressLine(record, styleOf(process.stderr)) : logLine(record));
      const { verdict: _, ...entry } = record;
      void publisher.tell((sink) => sink.onEntry?.({ type: 'write', ...entry }));
    },
    onWait(subject, { reason, message }) {
      if (human) log(printable(`waiting  ${subject}: ${message}`));
      else log(toJson({ level: 'info', waiting: subject, reason, message }));
    },
  }).finally(temporal.close);
}
