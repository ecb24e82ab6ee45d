import { formatTime } from '../../core/duration.js';
import { InputError } from '../../core/problem.js';
import type { ByHandOptions } from '../../job/by-hand.js';
import { runByHand, timeOf, whoAmI, workersNamed } from '../../job/by-hand.js';
import { untilStopped } from '../../job/pass.js';
import { Publisher } from '../../job/publisher.js';
import type { Session } from '../../job/session.js';
import { openSession } from '../../job/session.js';
import type { Worker, WorkerCommand } from '../../kinds/worker/types.js';
import { decodeIntent } from '../../stored/intent.js';

interface EmergencyOptions extends ByHandOptions {
  readonly to?: string;
  readonly force?: boolean;
}

export async function runEmergency(
  type: 'rollback' | 'release',
  glob: string,
  path: string | undefined,
  options: EmergencyOptions,
): Promise<void> {
  const signal = untilStopped();
  const session = await openSession(type, path, options, signal);
  const workers = workersNamed(session, glob, path);
  const [{ key, temporalNamespace }, ...others] = workers as [Worker, ...Worker[]];
  if (others.length > 0) {
    const mend = `Name one of ${workers.map((worker) => worker.key).join(', ')}.`;
    throw new InputError({
      file: path,
      message: `${type} takes one worker, and "${glob}" matches ${workers.length}.`,
      mend,
    });
  }
  const [by, time] = [whoAmI(), formatTime(timeOf(session))];
  const emergency = type === 'rollback' ? { type, to: options.to, by, since: time } : releaseOf(session, key, options);
  const publisher = new Publisher(session);
  const message = `${by} ran ${type}${options.to === undefined ? '' : ` --to ${options.to}`}${options.force ? ' --force' : ''}.`;
  const command = { action: type, worker: key, temporalNamespace, by };
  publisher.command({ ...command, time, message });
  const report = await runByHand(session, workers, { command: emergency, signal }, options, publisher);
  const items = [...report.workers.flatMap((row) => row.items), ...report.notes];
  const error = items.find(({ level }) => level === 'error')?.message;
  if (error !== undefined)
    await publisher.command({ ...command, time: report.time, message: `The ${type} did not finish.`, error });
}

function releaseOf({ applied, live }: Session, worker: string, { force }: EmergencyOptions): WorkerCommand {
  if (force || live || applied === undefined) return { type: 'release', force, live: live !== undefined };
  const { workers } = decodeIntent(applied, 'the intent in the cluster');
  return { type: 'release', applied: workers.find(({ key }) => key === worker) };
}
