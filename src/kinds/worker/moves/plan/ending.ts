import { MINUTE } from '../../../../core/duration.js';
import { versionOf, type WorkerState } from '../../deployment/state.js';
import type { MoveRecord } from '../entry.js';
import type { MovedRuns } from '../facts.js';
import { LIST_LAG } from './records.js';

/** A new bound makes a new read, so it is stored only once it would save this much. */
const WORTH_SKIPPING = 10 * MINUTE;

type Pins = NonNullable<MoveRecord['pins']>;

/** The record after a reading of its pins. They count as gone after two readings, `LIST_LAG` apart, that find none. */
export function afterReading(
  state: WorkerState,
  record: MoveRecord & { pins: Pins },
  found: MovedRuns,
  all: readonly MoveRecord[],
): MoveRecord {
  const { from, pins, trying } = record;
  // A run that was moved on from the new build may yet come back to it, with the pin that this move gave it.
  const onward = pinsOnwardOf(record, all);
  const changedAt = Math.max(pins.changedAt, ...onward.map((other) => other.changedAt));
  const isBeingTried = trying !== undefined && versionOf(state, from) !== undefined;
  const isClear = !found.totals.some((one) => one.from === from) && !isBeingTried && found.readAt > changedAt;
  const earlier = pins.noneSince !== undefined && pins.noneSince > changedAt ? pins.noneSince : undefined;
  const noneSince = isClear ? (earlier ?? found.readAt) : undefined;
  const isConfirmed = noneSince !== undefined && found.readAt >= noneSince + LIST_LAG;
  if (isConfirmed && onward.every((other) => other.noneSince !== undefined))
    return { ...record, pins: undefined, trying: undefined };

  const worthwhile = Math.max(pins.startedBy, pins.checkedUntil ?? 0) + WORTH_SKIPPING;
  const hasNewBound = onward.length === 0 && (found.checkedUntil ?? 0) > worthwhile;
  const checkedUntil = hasNewBound ? found.checkedUntil : pins.checkedUntil;
  return { ...record, pins: { ...pins, checkedUntil, noneSince } };
}

/** The pins of the moves that take runs on from this one's new build, however many builds further. */
function pinsOnwardOf({ from, to }: MoveRecord, all: readonly MoveRecord[]): Pins[] {
  const others = all.filter((other) => other.pins && (other.from !== from || other.to !== to));
  const reached = new Set([to]);
  for (const buildId of reached) for (const other of others) if (other.from === buildId) reached.add(other.to);
  return others.flatMap((other) => (reached.has(other.from) && other.pins) || []);
}
