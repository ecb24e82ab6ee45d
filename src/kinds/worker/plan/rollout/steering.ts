import type { WorkerEntry } from '../../entry.js';
import type { WorkerSummary } from '../../summary.js';
import type { Steering } from '../../types.js';
import { describeHold } from '../../words.js';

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

/** What a command stores for a worker and how to say so, or why it does not apply. */
export function steer(
  { type, full, by }: SteeringCommand,
  { target, move, ramp, hold }: WorkerSummary,
  attempt: number,
  entry: WorkerEntry | undefined,
): { readonly entry: WorkerEntry; readonly message: string } | { readonly refusal: string; readonly isIdle?: true } {
  // A pause that is left in the ledger stops Jobs on the first release's image, even once Git has moved on.
  if (type === 'resume' && entry?.steering?.pausedBy !== undefined && (!move || entry.steering.buildId !== target))
    return { entry: { ...entry, steering: undefined }, message: `${by} ended the pause of ${entry.steering.buildId}.` };
  if (!move || target === undefined) return { refusal: 'No rollout of it is under way.', isIdle: true };
  if (!entry) return { refusal: 'The ledger has no record of this worker yet. Sync the package, or run apply, first.' };
  const percentage = ramp?.buildId === target ? ramp.percentage : undefined;
  const { steering = { buildId: target, attempt } } = recordsOf(entry, target, attempt, percentage !== undefined);
  const steered = (change: Partial<typeof steering>, message: string) => ({
    entry: { ...entry, steering: { ...steering, ...change } },
    message,
  });
  const isRejected =
    move.kind === 'rollout' && entry.rejected?.some((one) => one.buildId === target && one.attempt === attempt);
  const message = `${by} aborted the rollout of ${target}.`;
  if (isRejected && type === 'abort') return { entry, message };
  if (isRejected)
    return { refusal: `${target} is rejected. To try it again, raise rollout.attempt to ${attempt + 1}.` };
  switch (type) {
    case 'pause':
      return steered({ pausedBy: by }, `${by} paused the ${move.kind} to ${target} at ${percentage ?? 0}%.`);
    case 'resume':
      return steered({ pausedBy: undefined }, `${by} resumed the ${move.kind} to ${target}.`);
    case 'abort': {
      if (move.kind === 'rollback')
        return { refusal: `Traffic is going back to ${target}. To stop that, pause it or change Git.` };
      const rejected = [...(entry.rejected ?? []), { buildId: target, attempt, why: `${by} aborted it` }];
      return { entry: { ...entry, rejected }, message };
    }
    case 'promote':
      if (hold) return { refusal: `${describeHold(hold)} Run "release" first.` };
      if (full) return steered({ full, pausedBy: undefined }, `${by} promoted ${target} past all its remaining steps.`);
      if (percentage === undefined)
        return { refusal: `${target} has not reached its first step. To skip all its steps, give --full.` };
      return steered({ promoted: percentage, pausedBy: undefined }, `${by} promoted ${target} past ${percentage}%.`);
  }
}
