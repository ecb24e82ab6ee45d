import { setMaxListeners } from 'node:events';
import { setFlagsFromString } from 'node:v8';
import { COMMIT_VARIABLE } from '../core/job-contract.js';
import { printable, toJson } from '../core/printable.js';
import { systemClock } from '../engine/clock.js';
import type { PassOptions } from '../engine/options.js';
import { runPass } from '../engine/pass.js';
import type { Report } from '../kinds/index.js';
import { REASONS } from '../kinds/reasons.js';
import { logLine } from '../report/format.js';
import { styleOf } from '../report/terminal.js';
import { progressLine } from '../report/text.js';
import { Publisher } from './publisher.js';
import type { ProfileOptions, Session } from './session.js';

type Request = Pick<
  PassOptions,
  'phase' | 'wait' | 'timeout' | 'removals' | 'callsOffTeardown' | 'command' | 'signal'
> &
  ProfileOptions;

/** Aborts on the first SIGTERM or SIGINT. A second one ends the process at once, with exit code 1. */
export function untilStopped(): AbortSignal {
  const stop = new AbortController();
  setMaxListeners(0);
  // Not `once`: the libraries that write a ledger file end the process at a signal that nothing else listens for.
  for (const name of ['SIGTERM', 'SIGINT'])
    process.on(name, () => (stop.signal.aborted ? process.exit(1) : stop.abort(new Error(`It was sent ${name}.`))));
  return stop.signal;
}

/** Runs a pass against the real servers. Standard error gets a line for each write: for people on a terminal, else JSON. */
export async function runSession(
  session: Session,
  request: Request,
  publisher = new Publisher(session),
): Promise<Report> {
  const { intent, cluster, ledger, intentUid, live } = session;
  const { command, phase, signal, profile } = request;
  // By default V8 lets the heap grow to several times what is in use, which a Job's memory limit has no room for.
  if (live) setFlagsFromString('--heap-growing-percent=10 --semi-space-growth-factor=1');
  const clock = systemClock(cluster?.clockLead());
  const readInput = cluster?.backend.readInput;
  // Loaded on demand, so that an offline command never pays for gRPC.
  const { openTemporal } = await import('../engine/backends.js');
  const temporal = openTemporal(intent, { env: process.env, signal, profile, now: clock.now, readInput });
  const human = process.stderr.isTTY;
  const log = (line: string) => process.stderr.write(`${line}\n`);
  const isWhole = !command && phase !== 'prepare';
  try {
    if (!command) await publisher.tell((sink) => sink.onBegin?.());
    const report = await runPass({
      ...request,
      intent,
      ledger,
      intentUid,
      lock: cluster?.lock,
      // A sync that starts in mid-emergency must not cut the rollback short.
      isLive: command?.type === 'rollback' || command?.type === 'release' ? undefined : live?.isLive,
      isReapplied: command ? undefined : live?.isReapplied,
      application: live?.application,
      commit: (request.removals && process.env[COMMIT_VARIABLE]) || undefined,
      clock,
      world: { ...temporal, cluster: cluster?.backend },
      dialled: temporal.dialled,
      onProgress:
        isWhole && cluster ? (report) => publisher.tell((sink) => sink.onReport?.(report, 'waiting')) : undefined,
      onAction(record) {
        log(human ? progressLine(record, styleOf(process.stderr)) : logLine(record));
        const { verdict: _, ...entry } = record;
        void publisher.tell((sink) => sink.onEntry?.({ type: 'write', ...entry }));
      },
      onWait(subject, { reason, message }) {
        if (human) log(printable(`waiting  ${subject}: ${message}`));
        else log(toJson({ level: 'info', waiting: subject, reason, message }));
      },
    });
    // What `prepare` or a superseded pass saw is only part of the picture, unless it failed.
    const partial = !isWhole || report.notes.some(({ reason }) => REASONS[reason].partial);
    await publisher.finish(report, command || (partial && report.outcome !== 'failed') ? 'partial' : 'ended');
    return report;
  } finally {
    await temporal.close();
  }
}
