import { InputError } from '../core/problem.js';
import type { WorkerCommand } from '../kinds/worker/types.js';
import { printReport } from '../report/print.js';
import { decodeIntent } from '../stored/intent.js';
import type { ByHandOptions } from './by-hand.js';
import { openByHand } from './by-hand.js';
import type { Session } from './session.js';

interface EmergencyOptions extends ByHandOptions {
  readonly to?: string;
  readonly force?: boolean;
  readonly dryRun?: boolean;
}

export async function runEmergency(
  type: 'rollback' | 'release',
  glob: string,
  path: string | undefined,
  options: EmergencyOptions,
): Promise<void> {
  const { session, named, by, now, record, look, run } = await openByHand(type, glob, path, options);
  const [worker, another] = named;
  if (!worker || another) {
    const message = `${type} takes one worker, and "${glob}" matches ${named.length}.`;
    throw new InputError({ file: path, message, mend: `Name one of ${named.map(({ key }) => key).join(', ')}.` });
  }
  const { to, force, dryRun } = options;
  const time = now();
  const emergency =
    type === 'rollback' ? { type, to, by, since: time, dryRun } : releaseOf(session, worker.key, options);
  if (dryRun) return printReport({ ...(await look(named, emergency)), phase: type, dryRun }, options);
  record(worker, {
    time,
    message: `${by} ran ${type}${to === undefined ? '' : ` --to ${to}`}${force ? ' --force' : ''}.`,
  });
  const report = await run(named, emergency);
  const items = [...report.workers.flatMap((row) => row.items), ...report.notes];
  const error = items.find(({ level }) => level === 'error')?.message;
  if (error !== undefined) await record(worker, { time: report.time, message: `The ${type} did not finish.`, error });
}

function releaseOf({ applied, live }: Session, worker: string, { force }: EmergencyOptions): WorkerCommand {
  if (force || live || applied === undefined) return { type: 'release', force, live: live !== undefined };
  const { workers } = decodeIntent(applied, 'the intent in the cluster');
  return { type: 'release', applied: workers.find(({ key }) => key === worker) };
}
