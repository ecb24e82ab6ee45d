import { entryOf, keyOf } from '../deployment/subjects.js';
import type { WorkerEntry } from '../entry.js';
import type { WorkerSummary } from '../summary.js';
import type { Intent, Steering, Worker } from '../types.js';
import { pausesIn, recordsOf } from './records.js';
import { describeHold } from './words.js';

export interface SteeringCommand {
  readonly type: Steering['type'];
  readonly full?: boolean | undefined;
  /** The build that the person has in mind. Git may have moved on since they looked. */
  readonly build?: string | undefined;
  /** The share of new work at which they saw it. */
  readonly from?: string | undefined;
  /** Such as `ann@laptop`. */
  readonly by: string;
}

type Standing = WorkerSummary & { readonly items: readonly { readonly message: string }[] };

/** The ledger's entries after a command, for each of these workers that it applies to. `rows` is how they stand now. */
export function steerWorkers(
  command: SteeringCommand,
  { intent, workers, rows }: { intent: Intent; workers: readonly Worker[]; rows: readonly Standing[] },
  stored: Readonly<Record<string, WorkerEntry>>,
) {
  const entries = { ...stored };
  const steered: { worker: Worker; buildId: string | undefined; message: string }[] = [];
  const refused: { message: string; isIdle: boolean }[] = [];
  for (const worker of workers) {
    const key = keyOf(worker, intent);
    const row = rows.find((one) => one.key === worker.key);
    const result =
      row?.versions === undefined
        ? { refusal: row?.items[0]?.message ?? 'It could not be read.' }
        : steer(command, row, worker.routing?.rollout.attempt ?? 1, entries[key] ?? newEntry(worker, row.server));
    if ('refusal' in result) {
      refused.push({ message: `Cannot ${command.type} ${worker.key}. ${result.refusal}`, isIdle: 'isIdle' in result });
    } else {
      entries[key] = result.entry;
      steered.push({ worker, buildId: row?.target, message: result.message });
    }
  }
  // A glob is meant for the workers that are rolling out, so the others are named only if there is no such worker.
  const refusals = refused.flatMap(({ message, isIdle }) => (isIdle && steered.length > 0 ? [] : { message }));
  return { entries, steered, refusals };
}

/** For a command that finds no entry, because the ledger was lost. */
function newEntry(worker: Worker, server: string): WorkerEntry {
  return { ...entryOf(worker, server), newcomer: true, unrouted: 'build', pinsUnknown: worker.moves && true };
}

/** What a command stores for a worker and how to say so, or why it does not apply. */
function steer(
  { type, full, build, from, by }: SteeringCommand,
  { target, move, ramp, hold, steering }: WorkerSummary,
  attempt: number,
  entry: WorkerEntry,
): { readonly entry: WorkerEntry; readonly message: string } | { readonly refusal: string; readonly isIdle?: true } {
  if (!steering || target === undefined) return { refusal: 'No rollout of it is under way.', isIdle: true };
  if (build !== undefined && build !== target) return { refusal: `Git names ${target} now, and not ${build}.` };
  const { isRejected, pausedBy, revision, epoch } = steering;
  // With no move, the target is Current on probation.
  const what = move ? `${move.kind} to ${target}` : `bake of ${target}`;
  const percentage = ramp?.buildId === target ? ramp.percentage : undefined;
  if (from !== undefined && Number.parseFloat(from) !== percentage)
    return { refusal: `${target} is no longer at ${from}%. Look at it again.` };
  const ofTarget = { buildId: target, attempt };
  const withPause = (pauser: string | undefined): WorkerEntry => ({
    ...entry,
    steering: entry.steering && { ...entry.steering, pausedBy: undefined },
    pauses: [
      ...pausesIn(entry).filter(({ buildId }) => buildId !== target),
      { ...ofTarget, by: pauser, revision: revision === undefined ? undefined : revision + 1 },
    ],
  });
  if (type === 'abort') {
    if (move?.kind === 'rollback')
      return { refusal: `Traffic is going back to ${target}. To stop that, pause it or change Git.` };
    const rejected = [...(entry.rejected ?? []), { ...ofTarget, why: `${by} aborted it` }];
    return { entry: isRejected ? entry : { ...entry, rejected }, message: `${by} aborted the rollout of ${target}.` };
  }
  if (isRejected)
    return { refusal: `${target} is rejected. To try it again, raise rollout.attempt to ${attempt + 1}.` };
  if (type === 'pause')
    return {
      entry: withPause(by),
      message: `${by} paused the ${what}${move ? ` at ${percentage ?? 0}%` : ''}.`,
    };
  if (revision === undefined) return { refusal: `Temporal did not say whether ${target} is paused. Try again.` };
  const resumed = pausedBy === undefined ? { ...entry, pauses: pausesIn(entry) } : withPause(undefined);
  if (type === 'resume')
    return {
      entry: pausedBy === undefined ? entry : resumed,
      message: `${by} resumed the ${what}.`,
    };

  if (hold) return { refusal: `${describeHold(hold)} Run "release" first.` };
  if (!move)
    return { entry: { ...resumed, steering: { ...ofTarget, epoch, full: true } }, message: `${by} ended the ${what}.` };
  if (!full && percentage === undefined)
    return { refusal: `${target} has not reached its first step. To skip all its steps, give --full.` };
  const earlier = recordsOf(entry, target, attempt, true).steering;
  const isFull = full || (earlier?.epoch === epoch && earlier.full) || undefined;
  return {
    entry: { ...resumed, steering: { ...ofTarget, epoch, promoted: percentage, full: isFull } },
    message: `${by} promoted ${target} past ${full ? 'all its remaining steps' : `${percentage}%`}.`,
  };
}
