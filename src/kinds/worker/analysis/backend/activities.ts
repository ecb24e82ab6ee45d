import proto, { type temporal } from '@temporalio/proto';
import type { Connections } from '../../../../clients/temporal/connections.js';
import { millis } from '../../../../clients/temporal/time.js';
import { queueOf, versionQueuesOf } from '../../deployment/backend/decode.js';
import type { VersionDescriber } from '../../deployment/backend/describe-version.js';
import { describeQueue } from '../../deployment/backend/index.js';
import { describeRun, lastEventsOf } from '../../deployment/backend/runs.js';
import type { RunRef } from '../../deployment/facts.js';
import { heartbeatsOf } from '../../versions/backend/heartbeats.js';
import type { ActivityCalls, Beat, Call, Fleet, Side } from '../facts.js';
import type { StepRef } from '../signal.js';
import { endedActivitiesIn } from './history.js';
import { isFailing, sideIn } from './runs.js';

const { PendingActivityState: State } = proto.temporal.api.enums.v1;
/** How many closed runs' activities are remembered, so that each look need not read their histories again. */
const MOST_REMEMBERED = 5000;
/** How many of a caller's latest events are searched for activities. */
const EVENTS = 200;

type Heartbeat = temporal.api.worker.v1.IWorkerHeartbeat;
type Ended = ReturnType<typeof endedActivitiesIn>;

/** Gives the calls for one step. */
export function activityCalls(connections: Connections, describeVersion: VersionDescriber) {
  const ofClosed = new Map<string, Ended>();

  async function endedIn(step: StepRef, run: RunRef, isClosed: boolean): Promise<Ended> {
    const ended = ofClosed.get(run.runId) ?? endedActivitiesIn(await lastEventsOf(connections, step, run, EVENTS));
    if (ofClosed.size >= MOST_REMEMBERED) ofClosed.clear();
    if (isClosed) ofClosed.set(run.runId, ended);
    return ended;
  }

  async function workersOf(step: StepRef, buildId: string | undefined) {
    if (buildId === undefined) return { heartbeats: [], queues: [] };
    const version = { ...step, buildId };
    const [heartbeats, described] = await Promise.all([
      heartbeatsOf(connections, version),
      describeVersion(version, true),
    ]);
    return {
      heartbeats: heartbeats.filter(({ deploymentVersion }) => deploymentVersion?.buildId === buildId),
      queues: versionQueuesOf(described).filter(
        ({ queue, queueType }) => queueType === 'activity' && step.activityQueues.includes(queue),
      ),
    };
  }

  return (step: StepRef): ActivityCalls => ({
    async activityWorkers() {
      const sideOf = sideIn(step);
      const [candidate, current, ...queues] = await Promise.all([
        workersOf(step, step.buildId),
        workersOf(step, step.current),
        ...step.activityQueues.map((queue) =>
          describeQueue(connections, { ...step, queue, queueType: 'activity' }).then(queueOf),
        ),
      ]);
      const workers = [
        ...queues.flatMap(({ pollers }) => pollers.map(({ identity, build }) => ({ identity, side: sideOf(build) }))),
        ...candidate.heartbeats.map(({ workerIdentity: identity }) => ({ identity, side: 'candidate' as const })),
        ...current.heartbeats.map(({ workerIdentity: identity }) => ({ identity, side: 'current' as const })),
      ];
      const sides = new Map<unknown, Side | undefined>();
      // An identity that both builds use tells nothing.
      for (const { identity, side } of workers)
        sides.set(identity, !sides.has(identity) || sides.get(identity) === side ? side : undefined);
      // Temporal forgets Current's workers five minutes after they stop, and a bake lasts longer.
      const sideAt = (identity: string, startedAt: number) =>
        sides.has(identity) || startedAt >= step.since ? sides.get(identity) : 'current';

      async function pendingIn(run: RunRef): Promise<Call[]> {
        const { pendingActivities = [] } = (await describeRun(connections, step, run)) ?? {};
        return pendingActivities.flatMap((one): Call[] => {
          const version = one.lastDeploymentVersion;
          const startedAt = millis(one.lastStartedTime) ?? millis(one.lastAttemptCompleteTime);
          const side = version?.buildId
            ? sideOf({ deployment: version.deploymentName ?? '', buildId: version.buildId })
            : step.activityQueues.includes(one.activityOptions?.taskQueue?.name ?? '')
              ? sideOf(undefined)
              : undefined;
          const state = isFailing(one) ? 'failed' : one.state === State.PENDING_ACTIVITY_STATE_STARTED && 'running';
          if (!side || !state || startedAt === undefined) return [];
          return [{ type: one.activityType?.name ?? '', side, startedAt, state }];
        });
      }

      return {
        fleets: { candidate: fleetOf(candidate), current: fleetOf(current) },
        async callsOf(run) {
          const isClosed = run.closedAt !== undefined;
          const [ended, pending] = await Promise.all([endedIn(step, run, isClosed), isClosed ? [] : pendingIn(run)]);
          const ours = ended.flatMap(({ type, queue, identity, from, startedAt, to: endedAt, hasFailed }): Call[] =>
            startedAt !== undefined && step.activityQueues.includes(queue)
              ? [
                  {
                    type,
                    side: sideAt(identity, startedAt),
                    startedAt,
                    endedAt,
                    waited: startedAt - from,
                    state: hasFailed ? 'failed' : 'done',
                  },
                ]
              : [],
          );
          return [...ours, ...pending];
        },
      };
    },
  });
}

function fleetOf({
  heartbeats,
  queues,
}: {
  heartbeats: readonly Heartbeat[];
  queues: ReturnType<typeof versionQueuesOf>;
}): Fleet {
  return {
    beats: heartbeats.map(beatOf),
    backlogAge: Math.max(0, ...queues.map(({ backlogAge }) => backlogAge)),
    hasWork: queues.some(({ backlog, addRate }) => backlog + addRate > 0),
  };
}

function beatOf({
  heartbeatTime,
  startTime,
  elapsedSinceLastHeartbeat,
  activityTaskSlotsInfo: slots,
}: Heartbeat): Beat {
  const at = millis(heartbeatTime) ?? 0;
  const life = at - (millis(startTime) ?? at);
  // The attempts that were processed include those that failed.
  const attempts = (processed: number | null | undefined, failed: number | null | undefined, span: number) => ({
    done: Math.max(0, (processed ?? 0) - (failed ?? 0)),
    failed: failed ?? 0,
    span,
  });
  return {
    at,
    busy: slots?.currentUsedSlots ?? 0,
    isFull: Boolean(slots?.currentUsedSlots) && !slots?.currentAvailableSlots,
    total: attempts(slots?.totalProcessedTasks, slots?.totalFailedTasks, life),
    recent: attempts(
      slots?.lastIntervalProcessedTasks,
      slots?.lastIntervalFailureTasks,
      millis(elapsedSinceLastHeartbeat) ?? life,
    ),
  };
}
