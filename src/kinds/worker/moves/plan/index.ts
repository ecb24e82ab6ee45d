import { catchMissingFact, unreadable } from '../../../../core/require-fact.js';
import { explainHold } from '../../deployment/manager.js';
import type { Moving, WorkerState } from '../../deployment/state.js';
import type { WorkerEntry } from '../../entry.js';
import type { Item } from '../../types.js';
import type { MoveRecord } from '../entry.js';
import { type Failures, failureItems, knownFailures } from './failures.js';
import { withLostPins } from './lost-pins.js';
import { moveMore } from './move-more.js';
import { isWorthKeeping, type MoveStep, withResults } from './records.js';
import { destinationOf, rulesFor } from './rules.js';
import { settlePins } from './settle-pins.js';

export interface MovesPlan {
  readonly items: readonly Item[];
  readonly memory: Pick<WorkerEntry, 'moves' | 'pinsUnknown' | 'pinSearch'>;
}

/** Finishes or undoes the moves that have begun, and then moves more runs. */
export function planMoves(state: WorkerState): MovesPlan & { readonly moving: Moving } {
  const { worker, entry } = state;
  const stored = entry?.moves ?? [];
  const pinsUnknown = entry ? entry.pinsUnknown : worker.moves && !worker.follower ? true : undefined;
  const memory = { moves: stored, pinsUnknown, pinSearch: entry?.pinSearch };
  if (worker.follower || state.found !== 'deployment') return { items: [], memory, moving: memory };
  return catchMissingFact<ReturnType<typeof planMoves>>(
    () => {
      const { records, unanswered, pinSearch } = withLostPins(state, stored, pinsUnknown === true);
      const plan = planRecords(state, records);
      return { items: plan.items, memory: { ...plan.memory, pinSearch }, moving: { ...plan.memory, unanswered } };
    },
    (message) => ({ items: [unreadable(message)], memory, moving: memory }),
  );
}

function planRecords(state: WorkerState, begun: readonly MoveRecord[]): MovesPlan {
  const only = (...items: Item[]): MovesPlan => ({ items, memory: { moves: begun } });
  if (begun.length === 0 && !state.worker.moves) return only();
  // `prepare`, and a Job of an earlier commit, cannot tell whether Git still asks for a move, so they move no run either
  // way. At the cap they still end the moves that are done, because no sync can run until a slot is free.
  const { removals } = state.context;
  if (!removals && state.deployment.versions.length < state.worker.sunset.maxVersions) return only();
  const failures = removals ? knownFailures(state, begun) : new Map<string, Failures>();
  const failed = [...failures].flatMap(([to, found]) => failureItems(state, to, found));
  const { heldBy } = state.authority;
  const held: Item = { reason: 'cleanup-held', message: `No workflow is moved. ${explainHold(state)}` };

  const keyOf = ({ from, to }: MoveRecord) => JSON.stringify([from, to]);
  const records = new Map(begun.map((record) => [keyOf(record), record]));
  const items = heldBy ? [held, ...failed.filter(({ action }) => !action)] : [...failed];
  function decide(move: MoveRecord, plan: (record: MoveRecord) => MoveStep): void {
    const record = records.get(keyOf(move)) ?? move;
    const step = catchMissingFact(
      () => plan(record),
      (message) => ({ items: [unreadable(message)], record }),
    );
    records.set(keyOf(move), step.record);
    items.push(...step.items.map((item) => ({ ...item, buildId: move.from })));
  }

  for (const move of begun.filter(({ trying }) => removals || !trying)) {
    // In two steps, so that what this pass has tried is recorded even if our pins cannot be read.
    decide(move, (record) => ({ items: [], record: withResults(state, record) }));
    decide(move, (record) => settlePins(state, record, begun, failures.get(record.to)));
  }
  if (heldBy) return { items, memory: { moves: [...records.values()] } };
  if (!removals)
    return { items, memory: { moves: [...records.values()].filter(({ pins, refused }) => pins || refused) } };
  const refusals = [...records.values()].reduce((sum, { refused = [] }) => sum + refused.length, 0);
  for (const { buildId: from } of state.deployment.versions) {
    for (const rule of rulesFor(state, from))
      decide({ from, to: destinationOf(state, rule) ?? '' }, (record) =>
        moveMore(state, rule, record, begun, refusals),
      );
  }
  const moves = [...records.values()].filter((record) => isWorthKeeping(state, record));
  return { items, memory: { moves } };
}
