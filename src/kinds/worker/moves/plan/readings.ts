import { MINUTE } from '../../../../core/duration.js';
import { requirePresent } from '../../../../core/require-fact.js';
import { serverNow } from '../../deployment/clock.js';
import type { WorkerState } from '../../deployment/state.js';
import type { MoveRecord } from '../entry.js';
import type { MovedRuns } from '../facts.js';
import { resultsOf } from './records.js';

// The readings of our pins on a move's new build: a sample, or all of them.

/** How far a pass looks ahead for runs that wake. The next one may be late, or may fail. */
export function soonFor({ context }: WorkerState): number {
  return 2 * context.intent.sweepInterval + MINUTE;
}

/** Temporal's clock fires the timer, but we know only the least that it reads. So the later clock counts. */
export function isSoon(state: WorkerState, time: number | undefined): boolean {
  const { context, ref } = state;
  return time !== undefined && time <= Math.max(context.now, serverNow(context, ref)) + soonFor(state);
}

export function pinsRead(state: WorkerState, { to, pins }: Pick<MoveRecord, 'to' | 'pins'>) {
  const { startedBy = 0, checkedUntil = 0 } = pins ?? {};
  // The bound of a move that has just been found follows the clock, and would make a new read of every plan.
  const isStored = state.entry?.moves?.some((one) => one.to === to && one.pins?.startedBy === startedBy);
  const bounds = isStored && { startedBy, ...(checkedUntil > startedBy && { checkedUntil }) };
  return { type: 'moved', ...state.ref, buildId: to, soon: soonFor(state), ...bounds } as const;
}

/** A sample, unless it left runs out and `needsAll` says so of it. */
export function pinsOn(state: WorkerState, record: MoveRecord, needsAll: (some: MovedRuns) => boolean): MovedRuns {
  const read = pinsRead(state, record);
  const what = `the workflows that were moved to ${record.to}`;
  const some = requirePresent(state.context.look(read), what);
  return some.unchecked && needsAll(some) ? requirePresent(state.context.look({ ...read, all: true }), what) : some;
}

/** How many runs a sample left out that wait for their first task since they left a build, or any build. */
export function uncheckedOf({ unchecked = [] }: MovedRuns, from?: string): number {
  const waiting = unchecked.filter(({ waitingFrom }) => waitingFrom.some((build) => build === (from ?? build)));
  return waiting.reduce((sum, { runs }) => sum + runs, 0);
}

/**
 * When the first run that was moved to a build is due to wake. An idle run's timers cannot change before it has had a task,
 * so the ledger answers for those that a sample leaves out. If it cannot, one may wake at any time.
 */
export function firstWakeOf(state: WorkerState, { to, pins }: MoveRecord, found: MovedRuns): number {
  const known = uncheckedOf(found) > 0 ? (pins?.firstWake ?? 0) : Number.MAX_SAFE_INTEGER;
  const moved = resultsOf(state, { to }).filter(({ outcome }) => outcome === 'moved');
  return [...found.runs, ...moved].reduce((first, { wakesAt = first }) => Math.min(first, wakesAt), known);
}
