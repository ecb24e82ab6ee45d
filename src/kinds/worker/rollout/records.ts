// Which of the rollout's records in the ledger still count.

import type { Deployment } from '../deployment/facts.js';
import type { Pause } from '../deployment/note-schema.js';
import { epochOf, rampEpochOf } from '../deployment/notes.js';
import type { WorkerEntry } from '../entry.js';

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

/** The entry may be old, or from before a slip in Git. What lets traffic move counts only for the routing that it was given in. */
export function withoutLapsed(given: WorkerEntry, deployment: Deployment): WorkerEntry {
  const { rollback, passed, steering, epoch = epochOf(deployment) } = given;
  const now = rampEpochOf(deployment);
  const lasting = <T extends { epoch?: number | undefined }>(record: T | undefined) =>
    record && (record.epoch ?? now) === now ? { ...record, epoch: now } : undefined;
  return {
    ...given,
    rollback: epoch === epochOf(deployment) ? rollback : undefined,
    passed: lasting(passed),
    steering: lasting(steering && { ...steering, pausedBy: undefined }),
    pauses: pausesIn(given),
  };
}

/** The pauses that the ledger has. An earlier release kept one in `steering`. */
export function pausesIn(entry: Pick<WorkerEntry, 'pauses' | 'steering'> | undefined): readonly Pause[] {
  const { pauses = [], steering } = entry ?? {};
  if (steering?.pausedBy === undefined) return pauses;
  const { buildId, attempt, pausedBy: by } = steering;
  return [...pauses.filter((one) => one.buildId !== buildId), { buildId, attempt, by }];
}
