import { catchMissingFact, doubtAbout, requirePresent, unreadable } from '../../../../core/require-fact.js';
import { explainHold } from '../../deployment/manager.js';
import { deploymentGone } from '../../deployment/proofs.js';
import { readState } from '../../deployment/read-state.js';
import type { Decision, MovesPlan, WorkerState } from '../../deployment/state.js';
import type { Subject } from '../../deployment/subjects.js';
import { restorePods } from '../../pods/plan.js';
import type { Context, Item } from '../../types.js';
import { isSuspended } from '../../versions/suspension.js';
import type { MoveRecord } from '../entry.js';
import { type Failures, failureItems, knownFailures } from './failures.js';
import { withLostPins } from './lost-pins.js';
import { moveMore } from './move-more.js';
import { isWorthKeeping, type MoveStep, withResults } from './records.js';
import { destinationOf, rulesFor } from './rules.js';
import { settlePins } from './settle-pins.js';
import { isTrafficFirst } from './traffic-first.js';

/** Finishes or undoes the moves that have begun, and then moves more runs. `routing` is the plan that goes first. */
export function planMoves(state: WorkerState, routing?: readonly Item[]): MovesPlan {
  const { worker, entry } = state;
  const pinsUnknown = entry ? entry.pinsUnknown : worker.moves && !worker.follower ? true : undefined;
  const memory = { moves: entry?.moves ?? [], pinsUnknown };
  if (worker.follower || state.found !== 'deployment') return { items: [], memory };
  const isInPlay = worker.moves || memory.moves.length > 0 || pinsUnknown || state.tenancy.note?.moves;
  if (isInPlay && routing && isTrafficFirst(state, routing)) return { items: [], memory, isPutOff: true };
  return catchMissingFact<MovesPlan>(
    () => {
      const { records, unanswered, pinSearch } = withLostPins(state, memory.moves, pinsUnknown === true);
      const { items, moves } = planRecords(state, records);
      return { items, memory: { moves, pinsUnknown: undefined, pinSearch }, unanswered };
    },
    (message) => ({ items: [unreadable(message)], memory }),
  );
}

function planRecords(state: WorkerState, begun: readonly MoveRecord[]) {
  // `prepare`, and a Job of an earlier commit, cannot tell whether Git still asks for a move, so they move no run either
  // way. At the cap they still end the moves that are done, because no sync can run until a slot is free.
  const { removals } = state.context;
  const mayWrite = removals || state.deployment.versions.length >= state.worker.sunset.maxVersions;
  if (!mayWrite || (begun.length === 0 && !state.worker.moves)) return { items: [], moves: begun };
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

  for (const move of begun) {
    // In two steps, so that what this pass has tried is recorded even if our pins cannot be read.
    decide(move, (record) => ({ items: [], record: withResults(state, record) }));
    decide(move, (record) => settlePins(state, record, begun, failures.get(record.to)));
  }
  if (heldBy) return { items, moves: [...records.values()] };
  if (!removals) return { items, moves: [...records.values()].filter(({ pins, refused }) => pins || refused) };
  const refusals = [...records.values()].reduce((sum, { refused = [] }) => sum + refused.length, 0);
  for (const { buildId: from } of state.deployment.versions) {
    for (const rule of rulesFor(state, from))
      decide({ from, to: destinationOf(state, rule) ?? '' }, (record) =>
        moveMore(state, rule, record, begun, refusals),
      );
  }
  return { items, moves: [...records.values()].filter((record) => isWorthKeeping(state, record)) };
}

/** Whether a retained worker may have pins of ours. Temporal is asked too, since the ledger may be old. */
export function mayHaveMoves(context: Context, subject: Subject): boolean {
  const { moves, pinsUnknown, pinSearch } = subject.entry ?? {};
  if (moves || pinsUnknown) return true;
  const isNoted = () => readState(context, subject).tenancy.note?.moves === true;
  return !pinSearch?.hadLeft && catchMissingFact(isNoted, () => false);
}

/** A retained worker is left as it is only once our pins are off, and the runs that went back have pods again. */
export function planRetainedMoves(state: WorkerState): Decision & { readonly isOver: boolean } {
  const { items, memory, unanswered } = planMoves(state);
  if (state.found !== 'deployment') {
    const doubt = doubtAbout(state.context, deploymentGone(state, true));
    if (doubt) return { items: [doubt.item], memory, isOver: false };
    return { items: [], memory: { moves: [], pinsUnknown: undefined, pinSearch: undefined }, isOver: true };
  }
  const sources = state.authority.heldBy ? [] : [...new Set(state.entry?.moves?.map(({ from }) => from))];
  const starts = sources.flatMap((buildId) => restart(state, buildId));
  if (starts.length > 0) return { items: starts, isOver: false };
  return { items, memory, isOver: !memory.pinsUnknown && memory.moves.length === 0 && !unanswered };
}

function restart(state: WorkerState, buildId: string): Item[] {
  const { context, ref } = state;
  const start = restorePods(state, buildId, 'moved workflows have come back to it');
  if (!start || isSuspended(state, buildId)) return [];
  const pinned = context.look({ type: 'pinned', ...ref, buildId });
  return requirePresent(pinned, `the workflows pinned to ${buildId}`) > 0 ? [{ ...start, buildId }] : [];
}
