import { count } from '../../../core/words.js';
import type { Version } from '../deployment/facts.js';
import { versionOf, type WorkerState } from '../deployment/state.js';
import type { Item } from '../types.js';
import type { Judgement } from './version-policy.js';

/** A listed version, which takes one slot under the cap, and what was decided about it. */
export interface Slot extends Judgement {
  readonly version: Version;
  /** Its record is deleted now or, in a provisional plan, may be. */
  readonly going: boolean;
}

/** How many versions must go to leave the headroom free. */
export function excessOf(state: WorkerState): number {
  const { follower, sunset } = state.worker;
  const needed = state.deployment.versions.length + Number(isIncoming(state));
  return follower ? 0 : needed - (sunset.maxVersions - sunset.headroom);
}

/** Whether Git's build still needs a slot. */
function isIncoming(state: WorkerState): boolean {
  if (state.target !== undefined) return !versionOf(state, state.target);
  const prefix = state.worker.resource?.buildPrefix;
  return prefix !== undefined && !state.deployment.versions.some(({ buildId }) => buildId.startsWith(prefix));
}

/** Judges the oldest waiting versions again, with their delays waived, until enough go. Those held by `keep` go last. */
export function makeRoom<R extends Slot>(rows: readonly R[], excess: number, judgeEarly: (row: R) => R): R[] {
  const heldBy = (what: Slot['heldBy']) => rows.filter((row) => row.heldBy === what);
  const rejudged = new Map<R, R>();
  let short = excess - rows.filter(({ going }) => going).length;
  for (const row of [...heldBy('delay'), ...heldBy('keep')]) {
    if (short <= 0) break;
    const early = judgeEarly(row);
    if (!early.heldBy) rejudged.set(row, early);
    if (early.going) short--;
  }
  return rows.map((row) => rejudged.get(row) ?? row);
}

export function capItems(state: WorkerState, rows: readonly Slot[], excess: number): Item[] {
  const staying = rows.filter(({ going }) => !going);
  if (excess <= rows.length - staying.length) return [];
  const { maxVersions } = state.worker.sunset;
  if (!isIncoming(state) || staying.length < maxVersions) {
    const message = `${count(staying.length, 'version')} cannot be deleted yet, and the cap is ${maxVersions}. End or move the workflows on old versions, or raise sunset.maxVersions and the server’s limit.`;
    return [{ reason: 'low-headroom', message }];
  }
  const slots = staying
    .map(
      ({ version, item }) =>
        `${version.buildId} (${item.action?.type === 'delete-version' ? 'write-failed' : item.reason})`,
    )
    .join(', ');
  const build = state.target === undefined ? 'The new build' : `Build ${state.target}`;
  // `prepare` fails on this item, so the sync never reaches the hook that moves workflows.
  const remedy =
    state.authority.barred ??
    (state.worker.moves
      ? 'The sync stops before it moves any workflow, so commit the move first, without the new build.'
      : 'End the work on one of them, or raise sunset.maxVersions and the server’s limit. To free one with a move, commit the move first, without the new build.');
  const message = `${build} does not fit under the cap of ${maxVersions} versions, and none can be deleted yet: ${slots}. ${remedy}`;
  return [{ reason: 'cap-full', message }];
}
