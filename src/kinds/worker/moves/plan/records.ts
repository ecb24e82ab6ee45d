import { shortHash } from '../../../../core/hash.js';
import { requireFact } from '../../../../core/require-fact.js';
import { listed } from '../../../../core/words.js';
import type { RunRef } from '../../deployment/facts.js';
import { versionOf, type WorkerState } from '../../deployment/state.js';
import type { Item } from '../../types.js';
import type { MoveRecord } from '../entry.js';
import type { MoveResult } from '../facts.js';
import { destinationOf, rulesFor } from './rules.js';

/** The ledger names about this many refused runs for a worker at most, and its moves stop there. */
export const MOST_REFUSED = 1000;
/** How many runs one write takes. The ledger is written once for them all. */
export const BATCH = 20;

/** What one part of a move decides, and its record as the ledger should have it before the write. */
export interface MoveStep {
  readonly items: readonly Item[];
  readonly record: MoveRecord;
}

/** Stands for a run in the ledger. */
export function hashOf({ runId }: Pick<RunRef, 'runId'>): string {
  return shortHash(runId, 10);
}

/** What this process has done for a move, or with no `from` for every move to a build. */
export function resultsOf({ context, ref }: WorkerState, { from, to }: { from?: string; to: string }): MoveResult[] {
  const all =
    requireFact(context.look({ type: 'move-results', ...ref, buildId: to }), 'the results of the moves') ?? [];
  return all.filter((result) => result.from === (from ?? result.from));
}

/** The record, with what this process has learnt of the runs that it was trying. */
export function withResults(state: WorkerState, record: MoveRecord): MoveRecord {
  const results = resultsOf(state, record);
  const tried = new Set(results.map(({ runId }) => runId));
  const trying = record.trying?.filter(({ runId }) => !tried.has(runId));
  const refused = results.filter(({ outcome }) => outcome === 'refused');
  return { ...withRefused(record, refused), trying: trying?.length ? trying : undefined };
}

export function withRefused(record: MoveRecord, runs: readonly Pick<RunRef, 'runId'>[]): MoveRecord {
  const refused = [...new Set([...(record.refused ?? []), ...runs.map(hashOf)])].slice(0, MOST_REFUSED);
  return refused.length > 0 ? { ...record, refused } : record;
}

/** The record as it must stand before a write that sets or removes pins, on runs that had started by `startedBy`. */
export function beforeWrite({ context }: WorkerState, record: MoveRecord, { startedBy = 0, back = false }): MoveRecord {
  const { pins } = record;
  const times = { changedAt: context.now, backAt: back ? context.now : pins?.backAt, noneSince: undefined };
  return { ...record, pins: { ...pins, ...times, startedBy: Math.max(pins?.startedBy ?? 0, startedBy) } };
}

/** A record stays while it may have pins, and its refusals stay while Git asks for the move. */
export function isWorthKeeping(state: WorkerState, { from, to, pins, refused }: MoveRecord): boolean {
  if (pins) return true;
  if (!refused || !rulesFor(state, from).some((rule) => destinationOf(state, rule) === to)) return false;
  if (versionOf(state, from)) return true;
  // The list can leave a version out, so it counts as gone only if no run is on it.
  const pinned = state.context.look({ type: 'pinned', ...state.ref, buildId: from });
  return pinned.state !== 'known' || pinned.value > 0;
}

/** The first few workflow IDs, and how many more there are. */
export function nameRuns(runs: readonly RunRef[], most = 10): string {
  const workflowIds = runs.map(({ workflowId }) => workflowId);
  return listed(workflowIds, most);
}
