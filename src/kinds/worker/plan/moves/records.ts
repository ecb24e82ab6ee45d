import { requireFact } from '../../../../core/require-fact.js';
import type { MoveRecord } from '../../entry.js';
import type { MoveResult, RunRef } from '../../facts.js';
import type { WorkerState } from '../state.js';
import { hashOf } from './rules.js';

/** The ledger names no more of a move's refused runs than this, and the move stops there. */
export const MOST_REFUSED = 1000;
/** How many runs one write takes. The ledger is written once for them all. */
export const BATCH = 20;

/** What this process has done for a move. */
export function resultsOf({ context, ref }: WorkerState, { from, to }: MoveRecord): MoveResult[] {
  const all = requireFact(context.look({ type: 'move-results', ...ref }), 'what was moved') ?? [];
  return all.filter((result) => result.from === from && result.to === to);
}

export function withRefused(record: MoveRecord, runs: readonly Pick<RunRef, 'runId'>[]): MoveRecord {
  const refused = [...new Set([...(record.refused ?? []), ...runs.map(hashOf)])].slice(0, MOST_REFUSED);
  return refused.length > 0 ? { ...record, refused } : record;
}

/** The record as it must stand before a write that sets or removes pins, on runs that had started by `startedBy`. */
export function beforeWrite({ context }: WorkerState, record: MoveRecord, startedBy = 0): MoveRecord {
  const { pins } = record;
  return {
    ...record,
    pins: {
      startedBy: Math.max(pins?.startedBy ?? 0, startedBy),
      checkedUntil: pins?.checkedUntil,
      changedAt: context.now,
    },
  };
}
