import { entryOf } from '../deployment/subjects.js';
import type { WorkerEntry } from '../entry.js';
import type { WorkerSummary } from '../summary.js';
import type { Steering, Worker } from '../types.js';
import { pausesIn } from './stops.js';
import { describeHold } from './words.js';

type Records = Pick<WorkerEntry, 'passed' | 'steering'>;

/** The ledger's records for one attempt at one build. Those of a ramp lapse with that ramp. */
export function recordsOf(entry: Records | undefined, buildId: string, attempt: number, isRamping: boolean): Records {
  const own = <T extends { buildId: string; attempt: number }>(record: T | undefined) =>
    record?.buildId === buildId && record.attempt === attempt ? record : undefined;
  const steering = own(entry?.steering);
  return isRamping
    ? { passed: own(entry?.passed), steering }
    : { steering: steering && { ...steering, promoted: undefined } };
}

export interface SteeringCommand {
  readonly type: Steering['type'];
  readonly full?: boolean | undefined;
  /** Such as `ann@laptop`. */
  readonly by: string;
}

/** For a command that finds no entry, because the ledger was lost. */
export function newEntry(worker: Worker, server: string): WorkerEntry {
  return { ...entryOf(worker, server), newcomer: true, unrouted: 'build', pinsUnknown: worker.moves && true };
}

/** What a command stores for a worker and how to say so, or why it does not apply. */
export function steer(
  { type, full, by }: SteeringCommand,
  { target, move, ramp, hold, steering }: WorkerSummary,
  attempt: number,
  entry: WorkerEntry,
): { readonly entry: WorkerEntry; readonly message: string } | { readonly refusal: string; readonly isIdle?: true } {
  if (!move || !steering || target === undefined) return { refusal: 'No rollout of it is under way.', isIdle: true };
  const { isRejected, pausedBy, revision, epoch } = steering;
  const percentage = ramp?.buildId === target ? ramp.percentage : undefined;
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
    if (move.kind === 'rollback')
      return { refusal: `Traffic is going back to ${target}. To stop that, pause it or change Git.` };
    const rejected = [...(entry.rejected ?? []), { ...ofTarget, why: `${by} aborted it` }];
    return { entry: isRejected ? entry : { ...entry, rejected }, message: `${by} aborted the rollout of ${target}.` };
  }
  if (isRejected)
    return { refusal: `${target} is rejected. To try it again, raise rollout.attempt to ${attempt + 1}.` };
  if (type === 'pause')
    return { entry: withPause(by), message: `${by} paused the ${move.kind} to ${target} at ${percentage ?? 0}%.` };
  if (revision === undefined) return { refusal: `Temporal did not say whether ${target} is paused. Try again.` };
  const resumed = pausedBy === undefined ? { ...entry, pauses: pausesIn(entry) } : withPause(undefined);
  if (type === 'resume')
    return { entry: pausedBy === undefined ? entry : resumed, message: `${by} resumed the ${move.kind} to ${target}.` };

  if (hold) return { refusal: `${describeHold(hold)} Run "release" first.` };
  if (!full && percentage === undefined)
    return { refusal: `${target} has not reached its first step. To skip all its steps, give --full.` };
  const earlier = recordsOf(entry, target, attempt, true).steering;
  const isFull = full || (earlier?.epoch === epoch && earlier.full) || undefined;
  return {
    entry: { ...resumed, steering: { ...ofTarget, epoch, promoted: percentage, full: isFull } },
    message: `${by} promoted ${target} past ${full ? 'all its remaining steps' : `${percentage}%`}.`,
  };
}
