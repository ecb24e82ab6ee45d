import { MINUTE } from '../../../../core/duration.js';
import { catchMissingFact } from '../../../../core/require-fact.js';
import { count } from '../../../../core/words.js';
import type { RunRef } from '../../deployment/facts.js';
import { versionOf, type WorkerState } from '../../deployment/state.js';
import type { Item } from '../../types.js';
import type { MoveRecord } from '../entry.js';
import { LIST_LAG, type MovedRun, type MovedRuns } from '../facts.js';
import { type Failures, typesHeldBack } from './failures.js';
import { firstWakeOf, isSoon, pinsOn, uncheckedOf } from './readings.js';
import { BATCH, beforeWrite, type MoveStep, nameRuns, resultsOf, withRefused } from './records.js';
import { canServe, destinationOf, mayWakeOnOld, obstacleOf, rulesBehind, trustsReplay } from './rules.js';

/** A new bound makes a new read, so it is stored only once it would save this much. */
const WORTH_SKIPPING = 10 * MINUTE;

type Pins = NonNullable<MoveRecord['pins']>;
type Begun = MoveRecord & { pins: Pins };

/**
 * Removes the pins of runs that have arrived, and takes back the runs that fail or whose move is withdrawn. `all` has
 * the records of all the worker's moves. `failures` are those on the new build, if they are known.
 */
export function settlePins(
  state: WorkerState,
  stored: MoveRecord,
  all: readonly MoveRecord[],
  failures: Failures | undefined,
): MoveStep {
  if (!stored.pins) return { items: [], record: stored };
  const isStopped = failures?.mayFail === 0;
  // Until the new build has done well with a moved run, only the first few to wake are left to meet it.
  const isGuarded = failures !== undefined && !failures.isProven && mayWakeOnOld(state, stored);
  const found = pinsOn(
    state,
    stored,
    (some) =>
      (isGuarded && isSoon(state, firstWakeOf(state, stored, some))) || isAtStake(state, stored, failures, some),
  );
  const firstWake = isGuarded ? firstWakeOf(state, stored, found) : undefined;
  const pins = { ...stored.pins, ...(isStopped && { unproven: true as const }), firstWake };
  const record = { ...stored, pins };
  const { from, to } = record;
  // The list is read once in a pass, so what the pass has done since is set against it.
  const results = resultsOf(state, record);
  const handled = new Set(
    results.filter(({ outcome }) => outcome !== 'moved' && outcome !== 'deferred').map(({ runId }) => runId),
  );
  const listed = found.runs.filter((run) => run.from === from);
  const runs = listed.filter(({ runId }) => !handled.has(runId));
  const seen = new Set([...listed.map(({ runId }) => runId), ...handled]);
  const movedSince = (found.readAt <= pins.changedAt ? results : [])
    .filter(({ runId, outcome }) => outcome === 'moved' && !seen.has(runId))
    .map(({ workflowId, runId, type }): MovedRun => ({ workflowId, runId, type, from, state: 'waiting' }));
  const waking = isGuarded ? found.runs.filter(({ wakesAt }) => isSoon(state, wakesAt)) : [];
  const later = new Set(waking.sort((a, b) => (a.wakesAt ?? 0) - (b.wakesAt ?? 0)).slice(failures?.mayFail));
  const tooMany = runs.filter((run) => later.has(run));
  const unproven = [...having(runs, 'waiting'), ...movedSince];
  const held = heldTypes(state, record, failures, unproven);
  const endangered = isStopped ? unproven : unproven.filter(({ type }) => type !== undefined && held?.has(type));
  const step = nextUnpin(state, record, runs, { isStopped, endangered, waking: tooMany });
  if (step) return step;

  const left = runs.length + uncheckedOf(found, from) + movedSince.length;
  const next = afterReading(state, record, found, all);
  if (left > 0) return { items: pinnedItems(state, record, left, having(runs, 'failing')), record: next };
  const message = `No workflow has a versioning override from the move to ${to} any more. The move ends once two more checks, a minute apart, confirm that.`;
  return { items: next.pins && !next.trying ? [{ reason: 'move-pinned', message }] : [], record: next };
}

/** Whether a sample is too little to go by: the move may be over, or the runs that wait may have to go back. */
function isAtStake(state: WorkerState, record: MoveRecord, failures: Failures | undefined, some: MovedRuns): boolean {
  const { from, trying } = record;
  const waiting = having(some.runs, 'waiting').filter((run) => run.from === from);
  if (waiting.length === 0) return !trying && !resultsOf(state, record).some(({ outcome }) => outcome === 'moved');
  if (!state.context.removals || !versionOf(state, from) || isLeftToHolder(state)) return false;
  if (failures?.mayFail === 0 || heldTypes(state, record, failures, waiting)?.size) return true;
  return !state.authority.heldBy && rulesBehind(state, record).length === 0 && canServe(state, from);
}

/** Pins are settled even if this cannot be read. */
function heldTypes(state: WorkerState, record: MoveRecord, failures: Failures | undefined, runs: readonly MovedRun[]) {
  return catchMissingFact(
    () => failures && typesHeldBack(state, record, failures, runs),
    () => undefined,
  );
}

/** While the holder may be gone, runs that are in danger go back. Everything else is left to whoever holds the worker. */
function isLeftToHolder({ authority: { heldBy, barred }, tenancy }: WorkerState): boolean {
  return Boolean(heldBy) && !(barred && tenancy.is === 'claimed');
}

function having(runs: readonly MovedRun[], state: MovedRun['state']): MovedRun[] {
  return runs.filter((run) => run.state === state);
}

/** What speaks against leaving runs on the new build. */
interface Risks {
  readonly isStopped: boolean;
  /** The runs that have had no task there, and that others have failed before. */
  readonly endangered: readonly MovedRun[];
  /** Those that are about to wake, beyond the first few. */
  readonly waking: readonly MovedRun[];
}

/** The most urgent write that removes pins, if any is due. */
function nextUnpin(
  state: WorkerState,
  record: MoveRecord,
  runs: readonly MovedRun[],
  { isStopped, endangered, waking }: Risks,
): MoveStep | undefined {
  const { from, to, trying } = record;
  function unpin(some: readonly RunRef[], back: boolean, what: string, next = record): MoveStep {
    const batch = some.slice(0, BATCH).map(({ workflowId, runId }) => ({ workflowId, runId }));
    const action = { type: 'unpin-runs', ...state.ref, from, to, runs: batch, back } as const;
    return {
      items: [{ reason: back ? 'move-undo' : 'move-finish', message: `${what}: ${nameRuns(some)}.`, action }],
      record: beforeWrite(state, next, { back }),
    };
  }
  const takeBack = (some: readonly RunRef[], why: string, next = record) =>
    unpin(some, true, `Moves ${count(some.length, 'workflow')} back to ${from}, because ${why}`, next);

  if (isLeftToHolder(state)) return undefined;
  const { heldBy } = state.authority;
  if (state.context.removals && versionOf(state, from)) {
    const rules = rulesBehind(state, record);
    const failing = having(runs, 'failing');
    if (failing.length > 0 && !trustsReplay(state, record))
      return takeBack(failing, `tasks keep failing on ${to}`, withRefused(record, failing.slice(0, BATCH)));
    // Even on a build with no workers they only wait, while here their next task may end them.
    if (endangered.length > 0) return takeBack(endangered, `others have failed on ${to}`);
    if (heldBy) return undefined;
    if (trying && (isStopped || !rules.some((rule) => destinationOf(state, rule) === to && !obstacleOf(state, rule))))
      return takeBack(trying, `the test replay on ${to} was interrupted and cannot be repeated now`);
    const waiting = having(runs, 'waiting');
    if (waiting.length > 0 && rules.length === 0 && canServe(state, from))
      return takeBack(waiting, `Git no longer asks for the move to ${to}`);
    if (waking.length > 0 && canServe(state, from))
      return takeBack(waking, `too many are about to wake before any has done well on ${to}`);
  }
  const arrived = having(runs, 'arrived');
  if (heldBy || arrived.length === 0) return undefined;
  const finished = `${count(arrived.length, 'workflow')} that completed a task on ${to}, or inherited it`;
  return unpin(arrived, false, `Removes the move’s versioning override from ${finished}`);
}

function pinnedItems(state: WorkerState, record: MoveRecord, runs: number, failing: readonly RunRef[]): Item[] {
  const { to } = record;
  const pinned = `${count(runs, 'workflow')} moved to ${to}. Each keeps a versioning override until it completes a task there.`;
  const items: Item[] = [{ reason: 'move-pinned', message: `${pinned} ${wayBack(state, record)}` }];
  if (failing.length === 0) return items;
  const message = `Tasks keep failing on ${to} for ${count(failing.length, 'moved workflow')}: ${nameRuns(failing)}. Move them to a build that can run them.`;
  return [...items, { reason: 'move-failing', message }];
}

function wayBack(state: WorkerState, record: MoveRecord): string {
  const { from } = record;
  if (!versionOf(state, from)) return `None can go back, because Temporal no longer has ${from}.`;
  if (rulesBehind(state, record).length > 0) return `Until then, removing the move from Git sends it back to ${from}.`;
  return canServe(state, from)
    ? 'Its first task there is under way or still to come.'
    : `Git no longer asks for the move. To send them back, start a worker of ${from}.`;
}

/** The record after a reading of its pins. They count as gone after two readings, `LIST_LAG` apart, that find none. */
function afterReading(state: WorkerState, record: Begun, found: MovedRuns, all: readonly MoveRecord[]): MoveRecord {
  const { from, pins, trying } = record;
  // A run that was moved on from the new build may yet come back to it, with the pin that this move gave it.
  const onward = pinsOnwardOf(record, all);
  const changedAt = Math.max(pins.changedAt, ...onward.map((other) => other.changedAt));
  // A pass that may move no run cannot take an interrupted trial up again.
  const isBeingTried = trying !== undefined && state.context.removals && versionOf(state, from) !== undefined;
  const hasNone = !found.unchecked && !found.runs.some((run) => run.from === from);
  const isClear = hasNone && !isBeingTried && found.readAt > changedAt;
  const earlier = pins.noneSince !== undefined && pins.noneSince > changedAt ? pins.noneSince : undefined;
  const noneSince = isClear ? (earlier ?? found.readAt) : undefined;
  // Another installation may have taken such a run back, at a time that no record here has.
  const isConfirmed = (since: number | undefined) => since !== undefined && found.readAt >= since + LIST_LAG;
  if (isConfirmed(noneSince) && onward.every((other) => isConfirmed(other.noneSince)))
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
