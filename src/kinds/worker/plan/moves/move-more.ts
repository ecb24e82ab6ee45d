import type { Item } from '../../../../core/item.js';
import { requirePresent } from '../../../../core/require-fact.js';
import { anyRecent } from '../../../../core/server-time.js';
import { count } from '../../../../core/words.js';
import type { MoveRecord } from '../../entry.js';
import type { MoveResult, RunRef } from '../../facts.js';
import type { MoveRule } from '../../policies.js';
import type { WorkerState } from '../state.js';
import { versionOf } from '../state.js';
import { routes } from '../subjects.js';
import { describeQueues, pollersOf, queuesOfListed } from '../versions/evidence.js';
import type { MoveStep } from './index.js';
import { BATCH, beforeWrite, MOST_REFUSED, resultsOf } from './records.js';
import { hashOf, isSuspended, nameRuns } from './rules.js';

/** A pass begins with this many runs, and stops once as many are refused and fewer have moved. */
const FIRST_TRIES = 3;

/** The next runs to move under one rule, or why there are none. */
export function moveMore(state: WorkerState, rule: MoveRule, record: MoveRecord): MoveStep {
  const { context, ref } = state;
  const { from, to } = record;
  const say = (...items: readonly Item[]) => ({ items, record });
  const pinned = requirePresent(
    context.look({ type: 'pinned', ...ref, buildId: from }),
    `the workflows pinned to ${from}`,
  );
  if (pinned === 0 && !record.trying) return say();
  const waits = (why: string): Item => ({
    reason: 'move-waiting',
    message: `The move of its ${count(pinned, 'run')} waits, because ${why}.`,
  });
  const obstacle = obstacleOf(state, rule, to);
  if (obstacle) return say(waits(obstacle));
  const own = queuesOfListed(state, to).filter(({ queueType }) => queueType === 'workflow');
  const queues = describeQueues(state, own).flatMap((queue) =>
    anyRecent(state, pollersOf(state, queue, to)) ? queue.queue : [],
  );
  if (queues.length === 0) return say(waits(`no worker of ${to} polls a workflow queue`));

  // The size of the list does not follow the ledger, so that it is one read for the whole pass.
  const read = {
    ...ref,
    buildId: from,
    types: rule.workflowTypes,
    queues: queues.sort(),
    most: rule.perPass + MOST_REFUSED,
  };
  const listed = requirePresent(context.look({ type: 'movable', ...read }), `the workflows pinned to ${from}`);
  const results = resultsOf(state, record);
  const outcomes = new Map(results.map(({ runId, outcome }) => [runId, outcome]));
  const having = (outcome: MoveResult['outcome']) => results.filter((result) => result.outcome === outcome).length;
  const [moved, failed] = [having('moved'), having('refused')];
  const hashes = new Set(record.refused);
  const isRefused = (run: RunRef) => hashes.size > 0 && hashes.has(hashOf(run));
  const refused = listed.runs.filter(isRefused);
  const untried = listed.runs.filter((run) => !outcomes.has(run.runId) && !isRefused(run));
  const left = untried.length + Math.max(0, listed.total - listed.runs.length);
  const notes: Item[] = [];
  if (refused.length > 0) {
    const message = `${count(refused.length, 'run')} cannot run on ${to}, and ${refused.length === 1 ? 'stays' : 'stay'} on ${from}: ${nameRuns(refused)}.`;
    notes.push({ reason: 'move-refused', message });
  }
  if (listed.total === 0 && pinned > 0 && results.length === 0 && rule.workflowTypes.length === 0) {
    notes.push(waits(`they are gates or checks, or are on task queues that ${to} does not poll`));
  }

  const isStopped = hashes.size >= MOST_REFUSED || (failed >= FIRST_TRIES && failed > moved);
  const room = isStopped ? 0 : Math.min(moved > 0 ? BATCH : FIRST_TRIES, rule.perPass - moved - failed);
  const batch = record.trying ? [] : untried.slice(0, Math.max(0, room));
  const runs = record.trying ?? batch.map(({ workflowId, runId }) => ({ workflowId, runId }));
  const progress = `${count(Math.max(left, runs.length), 'run')} ${Math.max(left, runs.length) === 1 ? 'is' : 'are'} still to move from ${from} to ${to}`;
  if (runs.length > 0) {
    const message = `${progress}, at most ${rule.perPass} in each pass. ${to} replays each one first, beginning with ${nameRuns(runs.slice(0, 1), runs.length)}.`;
    const startedBy = Math.max(0, ...batch.map(({ startedAt }) => startedAt));
    return {
      items: [{ reason: 'move-runs', message, action: { type: 'move-runs', ...ref, from, to, runs } }, ...notes],
      record: { ...beforeWrite(state, record, startedBy), trying: runs },
    };
  }
  if (left === 0) return say(...notes);
  const why =
    hashes.size >= MOST_REFUSED
      ? `The move has stopped, because ${to} could not take ${MOST_REFUSED} others. Move them to another build.`
      : `This pass moved ${moved}${isStopped ? `, and stopped because ${to} could not take ${failed}` : ''}. The next pass goes on.`;
  return say({ reason: isStopped ? 'move-stopped' : 'moving', message: `${progress}. ${why}` }, ...notes);
}

function obstacleOf(state: WorkerState, rule: MoveRule, to: string): string | undefined {
  const { target, deployment, worker } = state;
  if (to === '') return 'there is no Current version';
  if (!versionOf(state, to)) return `Temporal has no version ${to}`;
  if (isSuspended(state, to)) return `${to} is suspended`;
  const isChanging = deployment.ramp !== undefined || (routes(worker) && target !== deployment.current);
  return rule.to === 'current' && isChanging ? `Current may be about to change from ${to}` : undefined;
}
