import { catchMissingFact, doubtAbout, requirePresent } from '../../../../core/require-fact.js';
import { deploymentGone } from '../../deployment/proofs.js';
import { readState } from '../../deployment/read-state.js';
import type { WorkerState } from '../../deployment/state.js';
import type { Subject } from '../../deployment/subjects.js';
import { restorePods } from '../../pods/plan.js';
import type { Context, Item } from '../../types.js';
import { type MovesPlan, planMoves } from './index.js';
import { isSuspended } from './rules.js';

/** Whether a retained worker may have pins of ours. Temporal is asked too, since the ledger may be old. */
export function mayHaveMoves(context: Context, subject: Subject): boolean {
  const { moves, pinsUnknown, pinSearch } = subject.entry ?? {};
  if (moves || pinsUnknown) return true;
  return (
    !pinSearch?.hadLeft &&
    catchMissingFact(
      () => readState(context, subject).tenancy.note?.moves === true,
      () => false,
    )
  );
}

/** A retained worker is left as it is only once our pins are off, and the runs that went back have pods again. */
export function planRetainedMoves(state: WorkerState): MovesPlan & { readonly isOver: boolean } {
  const moves = planMoves(state);
  if (state.found !== 'deployment') {
    const doubt = doubtAbout(state.context, deploymentGone(state, true));
    return doubt ? { ...moves, items: [doubt.item], isOver: false } : { items: [], memory: {}, isOver: true };
  }
  const stored = state.entry?.moves ?? [];
  const sources = state.authority.heldBy ? [] : [...new Set(stored.map(({ from }) => from))];
  const starts = sources.flatMap((buildId) => restart(state, buildId));
  if (starts.length > 0) return { items: starts, memory: { moves: stored }, isOver: false };
  return { ...moves, isOver: !moves.memory.pinsUnknown && !moves.memory.moves?.length && !moves.moving.unanswered };
}

function restart(state: WorkerState, buildId: string): Item[] {
  const { context, ref } = state;
  const start = restorePods(state, buildId, 'moved workflows have come back to it');
  if (!start || isSuspended(state, buildId)) return [];
  const pinned = context.look({ type: 'pinned', ...ref, buildId });
  return requirePresent(pinned, `the workflows pinned to ${buildId}`) > 0 ? [{ ...start, buildId }] : [];
}
