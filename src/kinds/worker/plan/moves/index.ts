import type { Item } from '../../../../core/item.js';
import { catchMissingFact, unreadable } from '../../../../core/require-fact.js';
import type { MoveRecord } from '../../entry.js';
import { explainHold } from '../manager.js';
import type { Decision, WorkerState } from '../state.js';
import { versionOf } from '../state.js';
import { moveMore } from './move-more.js';
import { resultsOf, withRefused } from './records.js';
import { destinationOf, rulesFor } from './rules.js';
import { settlePins } from './settle-pins.js';

/** What one part of a move decides, and its record as the ledger should have it before the write. */
export interface MoveStep {
  readonly items: readonly Item[];
  readonly record: MoveRecord;
}

/** Finishes or undoes the moves that have begun, and then moves more runs. */
export function planMoves(state: WorkerState): Decision {
  const { context, worker, entry, authority, deployment } = state;
  const stored = entry?.moves ?? [];
  if (stored.length === 0 && !worker.moves) return { items: [] };
  // `prepare`, and a Job of an earlier commit, cannot tell whether Git still asks for a move.
  if (!context.removals || worker.follower || state.found !== 'deployment')
    return { items: [], memory: { moves: stored } };
  if (authority.heldBy) {
    return {
      items: [{ reason: 'cleanup-held', message: `No run is moved. ${explainHold(state)}` }],
      memory: { moves: stored },
    };
  }

  const records = new Map(stored.map((record) => [JSON.stringify([record.from, record.to]), record]));
  const items: Item[] = [];
  function decide(from: string, to: string, plan: (record: MoveRecord) => MoveStep): void {
    const key = JSON.stringify([from, to]);
    const record = records.get(key) ?? { from, to };
    const step = catchMissingFact(
      () => plan(record),
      (message) => ({ items: [unreadable(message)], record }),
    );
    records.set(key, step.record);
    items.push(...step.items.map((item) => ({ ...item, buildId: from })));
  }

  for (const { from, to } of stored) decide(from, to, (record) => settlePins(state, withResults(state, record)));
  for (const { buildId } of deployment.versions) {
    for (const rule of rulesFor(state, buildId)) {
      decide(buildId, destinationOf(state, rule) ?? '', (record) => moveMore(state, rule, record));
    }
  }
  const isNeeded = (record: MoveRecord) =>
    record.pins !== undefined ||
    (record.refused !== undefined &&
      versionOf(state, record.from) !== undefined &&
      rulesFor(state, record.from).some((rule) => destinationOf(state, rule) === record.to));
  return { items, memory: { moves: [...records.values()].filter(isNeeded) } };
}

/** The record, with what this process has learnt of the runs that it was trying. */
function withResults(state: WorkerState, record: MoveRecord): MoveRecord {
  const results = resultsOf(state, record);
  const tried = new Set(results.map(({ runId }) => runId));
  const trying = record.trying?.filter(({ runId }) => !tried.has(runId));
  const refused = withRefused(
    record,
    results.filter(({ outcome }) => outcome === 'refused'),
  );
  return { ...refused, trying: trying?.length ? trying : undefined };
}
