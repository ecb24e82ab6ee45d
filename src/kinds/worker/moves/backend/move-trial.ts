import { setTimeout as sleep } from 'node:timers/promises';
import { status } from '@grpc/grpc-js';
import { isGrpcDeadlineError } from '@temporalio/client';
import type { Connections } from '../../../../clients/temporal/connections.js';
import { hasCode } from '../../../../clients/temporal/errors.js';
import { SECOND } from '../../../../core/duration.js';
import type { RunsAction } from '../actions.js';
import type { RunRef } from '../facts.js';
import { originOf } from './pins.js';
import { type Place, placeOf } from './places.js';

/** Every current SDK answers this query, and a worker must replay the run to do so. */
const REPLAY_QUERY = '__temporal_workflow_metadata';
/** A little longer than the default timeout of a workflow task. */
const TRIAL_TIMEOUT = 15 * SECOND;
const POLL = SECOND / 4;
/** After this attempt Temporal lengthens a failing task's timeout, up to ten minutes. */
const LAST_SHORT_ATTEMPT = 3;

/**
 * What the new build made of a run that is pinned to it. `stuck`: the old build still holds a task that keeps failing,
 * so the new one gets its turn only when that times out. `unanswered`: nothing was learnt. A run that has
 * closed counts as `passed` here, and the watch that follows says how it closed.
 */
type Trial = 'passed' | 'failed' | 'stuck' | 'unanswered';

/** Tries a run on the build that it has just been pinned to: by its own pending task if it has one, or else by a query. */
export async function tryRun(connections: Connections, action: RunsAction, run: RunRef, before: Place): Promise<Trial> {
  const end = performance.now() + TRIAL_TIMEOUT;
  for (let place: Place | undefined = before; ; await sleep(POLL)) {
    const replay = place.attempt === 0 ? await replayRun(connections, action, run) : undefined;
    if (replay) return replay;
    place = await placeOf(connections, action, run);
    if (!place || place.served === action.to) return 'passed';
    const isOver = performance.now() >= end;
    if (place.attempt > 1) {
      const origin = await originOf(connections, action, run, action.to);
      // A refusal lasts, so a task that only timed out, as on a busy worker, is not enough for one.
      if (origin.by === 'us' && origin.trouble === 'failed') return 'failed';
      if (origin.by === 'unknown' && (isOver || place.attempt > LAST_SHORT_ATTEMPT)) return 'stuck';
    }
    if (isOver) return 'unanswered';
  }
}

/** Undefined if the query timed out, or if a task of the run is in its way. */
async function replayRun(connections: Connections, action: RunsAction, execution: RunRef): Promise<Trial | undefined> {
  const request = { namespace: action.namespace, execution, query: { queryType: REPLAY_QUERY } };
  try {
    // The usual retries of a timeout would keep an untried pin on the run for a minute.
    const answer = await connections.call(action, ({ workflowService }) =>
      workflowService.queryWorkflow(request).catch((error: unknown) => {
        if (!isGrpcDeadlineError(error)) throw error;
      }),
    );
    // Temporal rejects the query of a paused run, which no worker has then seen.
    return answer ? (answer.queryRejected ? 'unanswered' : 'passed') : undefined;
  } catch (error) {
    // A failed query carries the worker's own words, which may hold the user's data.
    if (hasCode(error, status.INVALID_ARGUMENT)) return 'failed';
    if (hasCode(error, status.UNKNOWN, status.INTERNAL))
      throw new Error(`The replay of ${execution.workflowId} ended in an error (${status[error.code]}).`);
    if (!hasCode(error, status.FAILED_PRECONDITION) || !error.details.has('WorkflowNotReadyFailure')) throw error;
    // A run that waits for its first task, as a cron run does, has no history to replay.
    return /not scheduled/i.test(error.message) ? 'passed' : undefined;
  }
}

/** Waits a while for a worker to end its first attempt at a run's task. Gives where the run is then. */
export async function afterTask(connections: Connections, action: RunsAction, run: RunRef): Promise<Place | undefined> {
  for (const end = performance.now() + TRIAL_TIMEOUT; ; await sleep(POLL)) {
    const place = await placeOf(connections, action, run);
    if (!place?.isTaskTaken || place.attempt > 1 || performance.now() >= end) return place;
  }
}
