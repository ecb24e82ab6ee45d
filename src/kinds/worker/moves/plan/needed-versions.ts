import { count } from '../../../../core/words.js';
import { matchesBuild, namesBuild } from '../../deployment/build-names.js';
import { versionOf, type WorkerState } from '../../deployment/state.js';
import { type Item, type Proof, showsIdle } from '../../types.js';
import type { MoveRecord } from '../entry.js';
import { LIST_LAG } from '../facts.js';
import { trustsReplay } from './rules.js';

// What moves need of the versions at each end.

/** Why a build must keep its pods for a move, if it must. */
export function whyMovesNeedPods({ context, worker, moving, found }: WorkerState, buildId: string): string | undefined {
  // A move cannot end once its Worker Deployment has gone, and the proof of that covers any run that is left.
  const records = (found === 'deployment' && moving?.memory.moves) || [];
  if (
    worker.moves?.some(({ to }) => namesBuild(worker, to, buildId)) ||
    records.some(({ to, pins }) => to === buildId && pins)
  )
    return 'It is kept, because workflows are being moved to it.';
  const isReturning = ({ from, pins }: MoveRecord) =>
    from === buildId && pins?.backAt !== undefined && context.now < pins.backAt + LIST_LAG;
  return records.some(isReturning) ? 'It is kept, because moved workflows have just come back to it.' : undefined;
}

export function untilChecked(buildId: string): Item {
  const message = `${buildId} is kept until a sync or sweep has checked whether workflows that were moved off it may need to come back.`;
  return { reason: 'kept-for-move', message };
}

/** Set if runs may have to come back to a build, which must therefore keep its record and its Deployment. */
export function keptForMove(state: WorkerState, buildId: string): Item | undefined {
  const { context, moving } = state;
  if (moving?.memory.pinsUnknown) return untilChecked(buildId);
  const createdAt = (build: string) => versionOf(state, build)?.createdAt ?? Number.NaN;
  const move = moving?.memory.moves.find((record) => {
    const { from, pins, trying, refused } = record;
    // Only a run's last pin is found again, and it may have been moved on from any earlier build without a task there.
    if (pins?.unproven && createdAt(buildId) < createdAt(from)) return true;
    if (from !== buildId || !pins) return false;
    // The count may not yet show a run that was refused a moment ago.
    const isUnsettled = trying !== undefined || (refused !== undefined && context.now < pins.changedAt + LIST_LAG);
    return isUnsettled || !trustsReplay(state, record);
  });
  if (!move) return undefined;
  const message = `${buildId} is kept as a way back, until each workflow that was moved to ${move.to} has completed a task there.`;
  return { reason: 'kept-for-move', message };
}

/** The server has no run that was moved off a build and may have to come back, whatever the ledger remembers. */
export function noMovedRuns(state: WorkerState, buildId: string): Proof {
  const begun = state.moving?.memory.moves.filter(({ from, pins }) => from === buildId && pins) ?? [];
  const what = `the workflows that were moved off ${buildId}`;
  const unanswered = state.moving?.unanswered;
  const objection = (): Item => ({
    reason: 'kept-for-move',
    message: `${buildId} is kept until ${what} have been looked for.`,
  });
  if (unanswered) return [{ shows: 'idle', read: unanswered, what, objection }];
  if (begun.length > 0 && begun.every((record) => trustsReplay(state, record))) return [];
  const read = { type: 'moved-off', ...state.ref, buildId } as const;
  return [
    showsIdle(read, what, ({ pins, returned }) => {
      const runs = pins + returned;
      const message = `${buildId} is kept as a way back for ${count(runs, 'workflow')} that a move took off it.`;
      return runs > 0 ? { reason: 'kept-for-move', message } : undefined;
    }),
  ];
}

/** The lines for Git that would move a build's runs, unless Git has them. */
export function moveHint(state: WorkerState, buildId: string): string {
  if (state.origin !== 'git' || state.worker.moves?.some(({ from }) => matchesBuild(state.worker, from, buildId)))
    return '';
  const when = buildId === state.target ? 'commit another build, and add' : 'add';
  return ` To move them, ${when} this to worker ${state.worker.key}: moves: [{from: ${JSON.stringify(buildId)}, to: current}]`;
}
