import { requirePresent } from '../../../../core/require-fact.js';
import { count, isOrAre } from '../../../../core/words.js';
import type { RunRef } from '../../deployment/facts.js';
import type { WorkerState } from '../../deployment/state.js';
import type { Item } from '../../types.js';
import type { MoveRecord } from '../entry.js';
import { MOST_FAILURES, type MoveResult } from '../facts.js';
import type { MoveRule } from '../policy.js';
import { failuresOn, typesHeldBack } from './failures.js';
import { firstWakeOf, isSoon, pinsOn, soonFor, uncheckedOf } from './readings.js';
import { BATCH, beforeWrite, hashOf, MOST_REFUSED, type MoveStep, nameRuns, resultsOf } from './records.js';
import { mayWakeOnOld, obstacleOf, polledQueues } from './rules.js';

/** A pass begins with this many runs, and stops once as many are refused and fewer have moved. */
const FIRST_TRIES = 3;

/** The next runs to move under one rule, or why there are none. `all` and `refusals` cover all the worker's moves. */
export function moveMore(
  state: WorkerState,
  rule: MoveRule,
  record: MoveRecord,
  all: readonly MoveRecord[],
  refusals: number,
): MoveStep {
  const { context, ref } = state;
  const { from, to } = record;
  const what = `the workflows pinned to ${from}`;
  const say = (...items: readonly Item[]) => ({ items, record });
  const pinned = requirePresent(context.look({ type: 'pinned', ...ref, buildId: from }), what);
  if (pinned === 0 && !record.trying) return say();
  const obstacle = obstacleOf(state, rule);
  if (obstacle) return say(waiting(pinned, obstacle));
  const failures = failuresOn(state, to, all);
  const { mayFail, isProven } = failures;
  if (mayFail === 0) return say();

  // The size of the list does not follow the ledger, so that it is one read for the whole pass.
  const filter = { types: rule.workflowTypes, queues: polledQueues(state, to), most: rule.perPass + MOST_REFUSED };
  const listed = requirePresent(context.look({ type: 'movable', ...ref, buildId: from, ...filter }), what);
  const results = resultsOf(state, record);
  const tried = new Set(results.map(({ runId }) => runId));
  const hashes = new Set(record.refused);
  const isRefused = (run: RunRef) => hashes.size > 0 && hashes.has(hashOf(run));
  const candidates = listed.runs.filter((run) => !tried.has(run.runId) && !isRefused(run));
  const held = typesHeldBack(state, record, failures, candidates);
  const untried = candidates.filter(({ type }) => !held.has(type));
  const left = untried.length + having(results, 'deferred') + Math.max(0, listed.total - listed.runs.length);
  const notes = refusedItems(record, listed.runs.filter(isRefused));
  for (const why of new Set(held.values()))
    notes.push(waiting(candidates.filter(({ type }) => held.get(type) === why).length, why));
  if (listed.total === 0 && pinned > 0 && tried.size === 0 && rule.workflowTypes.length === 0)
    notes.push(waiting(pinned, `they are gates or checks, or are on task queues that ${to} does not poll`));

  const atRisk = isProven ? undefined : runsAtRisk(state, to, all);
  const usual = allowance(rule, record, results, refusals);
  // After a failure, and until more runs have done well, a replay is too little to go by.
  const spare = atRisk && mayFail < MOST_FAILURES ? Math.max(0, mayFail - atRisk.all) : usual.room;
  const { room, reason, why } =
    spare < usual.room
      ? { ...usual, room: spare, why: `They wait until those that were moved have done well on ${to}.` }
      : usual;
  const batch = record.trying ? [] : untried.slice(0, room);
  const runs = record.trying ?? batch.map(({ workflowId, runId }) => ({ workflowId, runId }));
  const toMove = Math.max(left, runs.length);
  if (toMove === 0) return say(...notes);
  const progress = `${count(toMove, 'workflow')} ${isOrAre(toMove)} still to move from ${from} to ${to}`;
  if (runs.length === 0) return say({ reason, message: `${progress}. ${why}` }, ...notes);

  const message = `${progress}, at most ${rule.perPass} in each sync or sweep. ${to} replays each one first, beginning with ${nameRuns(runs, 1)}.`;
  const startedBy = Math.max(0, ...batch.map(({ startedAt }) => startedAt));
  const mayRisk = atRisk && Math.max(0, mayFail - atRisk.withTask);
  const soon = atRisk && mayWakeOnOld(state, record) ? soonFor(state) : undefined;
  const action = { type: 'move-runs', ...ref, from, to, runs, mayFail, mayRisk, soon } as const;
  return {
    items: [{ reason: 'move-runs', message, action }, ...notes],
    record: { ...beforeWrite(state, record, { startedBy }), trying: runs },
  };
}

/** How many moved runs have their first task on the new build still before them, and how many have it pending or due. */
function runsAtRisk(state: WorkerState, to: string, all: readonly MoveRecord[]) {
  const begun = all.find((record) => record.to === to && record.pins);
  const found =
    begun &&
    pinsOn(state, begun, (some) => mayWakeOnOld(state, begun) && isSoon(state, firstWakeOf(state, begun, some)));
  const results = resultsOf(state, { to });
  const over = new Set(results.filter(({ outcome }) => outcome !== 'moved').map(({ runId }) => runId));
  const listed = found?.runs.filter((run) => run.state !== 'arrived') ?? [];
  const distinct = (runs: readonly RunRef[]) =>
    new Set(runs.map(({ runId }) => runId).filter((id) => !over.has(id))).size;
  return {
    all: distinct([...listed, ...results]) + (found ? uncheckedOf(found) : 0),
    withTask: distinct([
      ...listed.filter(({ hasTask, wakesAt }) => hasTask || isSoon(state, wakesAt)),
      ...results.filter(({ untested }) => untested),
    ]),
  };
}

function having(results: readonly MoveResult[], outcome: MoveResult['outcome']): number {
  return results.filter((result) => result.outcome === outcome).length;
}

/** How many more runs the next write may try, and what to say if that is none. */
function allowance({ perPass }: MoveRule, { to }: MoveRecord, results: readonly MoveResult[], refusals: number) {
  const moved = having(results, 'moved');
  const refused = having(results, 'refused');
  const deferred = having(results, 'deferred');
  const stopped = (why: string) => ({ room: 0, reason: 'move-stopped' as const, why });
  if (refusals >= MOST_REFUSED)
    return stopped(
      `All moves of this worker have stopped, because ${MOST_REFUSED} other workflows could not run on their new build. Move those to a compatible build.`,
    );
  if (refused >= FIRST_TRIES && refused > moved)
    return stopped(
      `The move stopped after ${moved} had moved, because ${to} could not take ${refused}. The next sweep tries the rest.`,
    );
  const others = deferred + having(results, 'failed');
  const room = Math.max(0, Math.min(moved > 0 ? BATCH : FIRST_TRIES, perPass - moved - refused - others));
  const why =
    deferred > 0
      ? `Those that are about to wake, or whose failing tasks allow no trial, wait until one of the first has completed a task on ${to}.`
      : `${moved} moved this time, and the next sweep continues.`;
  return { room, reason: 'moving' as const, why };
}

function waiting(runs: number, why: string): Item {
  return { reason: 'move-waiting', message: `The move of its ${count(runs, 'workflow')} waits, because ${why}.` };
}

function refusedItems({ from, to }: MoveRecord, runs: readonly RunRef[]): Item[] {
  if (runs.length === 0) return [];
  const stay = runs.length === 1 ? 'stays' : 'stay';
  const message = `${count(runs.length, 'workflow')} cannot run on ${to}, and ${stay} on ${from}: ${nameRuns(runs)}.`;
  return [{ reason: 'move-refused', message }];
}
