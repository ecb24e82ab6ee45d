// The calls with which a source looks at a step's runs.
import proto, { type temporal } from '@temporalio/proto';
import type { Connections } from '../../../../clients/temporal/connections.js';
import { countMatching, literal, OPEN } from '../../../../clients/temporal/counts.js';
import type { Pace } from '../../../../clients/temporal/pace.js';
import { millis } from '../../../../clients/temporal/time.js';
import { NOT_PINNED, VERSION, versionLiteral } from '../../deployment/backend/counts.js';
import { FULL_PAGE, outcomeOf, pageOfRuns, timeLiteral } from '../../deployment/backend/list-runs.js';
import {
  describeRun,
  failingPartOf,
  lastEventsOf,
  NO_PROBES,
  nextBuildOf,
  PROBLEMS,
} from '../../deployment/backend/runs.js';
import type { Build } from '../../deployment/facts.js';
import type { ActivityCalls, ReplayCalls } from '../facts.js';
import type { Listed, Side, StepRef, StepRun, StepRuns, Window } from '../signal.js';
import { endedActivitiesIn } from './history.js';

const { PendingActivityState, PendingWorkflowTaskState } = proto.temporal.api.enums.v1;

type Described = temporal.api.workflowservice.v1.IDescribeWorkflowExecutionResponse;

/** How many of a run's latest events are searched for activities. */
const EVENTS = 50;

function clausesOf({ deployment, buildId, current, queues, since }: StepRef): StepRuns['where'] {
  const unversioned = `(${VERSION} IS NULL AND TaskQueue IN (${queues.map(literal).join(', ')}))`;
  const version = (build: string) => versionLiteral({ deployment, buildId: build });
  const closed = closedIn({ since });
  return {
    candidate: `${VERSION} = ${version(buildId)}`,
    current: current === undefined ? unversioned : `${VERSION} = ${version(current)}`,
    notCandidate: `(${VERSION} IS NULL OR ${VERSION} != ${version(buildId)})`,
    notCurrent:
      current === undefined ? `${VERSION} IS NOT NULL` : `(${VERSION} IS NULL OR ${VERSION} != ${version(current)})`,
    unpinned: NOT_PINNED,
    // A run is listed under the build that last completed a task of it. So one whose task fails on the candidate may be
    // listed under no build, under Current, or under a build from long ago.
    anyBuild: `(TemporalWorkerDeployment = ${literal(deployment)} OR ${unversioned})`,
    started: startedIn([{ since }]),
    older: `StartTime < ${timeLiteral(since)} AND ${NOT_PINNED}`,
    closed,
    open: OPEN,
    live: `(${OPEN} OR ${closed})`,
  };
}

function startedIn(windows: readonly Window[]): string {
  const clauseOf = ({ since, until }: Window) =>
    until === undefined
      ? `StartTime >= ${timeLiteral(since)}`
      : `StartTime BETWEEN ${timeLiteral(since)} AND ${timeLiteral(until)}`;
  return `(${windows.map(clauseOf).join(' OR ')})`;
}

const typeNotIn = (types: readonly string[]) => `WorkflowType NOT IN (${types.map(literal).join(', ')})`;

function closedIn({ since, until }: Window): string {
  return until === undefined
    ? `CloseTime >= ${timeLiteral(since)}`
    : `CloseTime BETWEEN ${timeLiteral(since)} AND ${timeLiteral(until)}`;
}

export function sideIn(step: StepRef) {
  return (build: Build | undefined): Side | undefined => {
    if (build && build.deployment !== step.deployment) return undefined;
    return build?.buildId === step.buildId ? 'candidate' : build?.buildId === step.current ? 'current' : undefined;
  };
}

export function runsOf(
  connections: Connections,
  pace: Pace,
  step: StepRef,
): Omit<StepRuns, 'now' | keyof (ActivityCalls & ReplayCalls)> {
  const { namespace, ignoredTypes } = step;
  const sideOf = sideIn(step);

  async function queryInTurn(clauses: readonly string[]): Promise<string> {
    await pace.turn(new AbortController().signal);
    return [...clauses, NO_PROBES, ...(ignoredTypes.length > 0 ? [typeNotIn(ignoredTypes)] : [])].join(' AND ');
  }

  async function list(...clauses: string[]): Promise<Listed> {
    const request = { query: await queryInTurn(clauses), pageSize: FULL_PAGE, nextPageToken: null };
    const { runs, nextPageToken } = await pageOfRuns(connections, step, request);
    return { runs: runs.map((run) => ({ ...run, side: sideOf(run.build) })), isPart: nextPageToken.length > 0 };
  }

  return {
    where: clausesOf(step),
    startedIn,
    closedIn,
    typeNotIn,
    async count(...clauses) {
      const query = await queryInTurn(clauses);
      return countMatching(connections, step, () => query);
    },
    list,
    async listReported(...clauses) {
      const answer = await connections.call(step, (to) => to.workflowService.describeNamespace({ namespace }));
      const isReported = answer.namespaceInfo?.capabilities?.reportedProblemsSearchAttribute;
      return isReported ? list(...clauses, `${PROBLEMS} IS NOT NULL`) : undefined;
    },
    async describe(run) {
      const answer = await describeRun(connections, step, run);
      if (!answer) return undefined;
      const { status, closeTime } = answer.workflowExecutionInfo ?? {};
      const { work, takenAt } = workOf(answer, step.activityQueues);
      const side = work === 'unclaimed' ? undefined : sideOf(nextBuildOf(answer));
      const pendingSince = answer.pendingActivities.flatMap(({ scheduledTime }) => millis(scheduledTime) ?? []);
      const state = { outcome: outcomeOf(status), closedAt: millis(closeTime), failure: failureOf(answer) };
      return { ...run, ...state, side, work, takenAt, pendingSince };
    },
    endedActivities: async (run) => endedActivitiesIn(await lastEventsOf(connections, step, run, EVENTS)),
  };
}

/** A worker that is evicted fails its activities once. So a first failure counts only during its backoff, and never as a timeout. */
export function isFailing({
  attempt,
  lastFailure,
  nextAttemptScheduleTime,
}: temporal.api.workflow.v1.IPendingActivityInfo) {
  return (attempt ?? 0) > 2 || (millis(nextAttemptScheduleTime) !== undefined && !lastFailure?.timeoutFailureInfo);
}

function failureOf(answer: Described): StepRun['failure'] {
  return failingPartOf({ ...answer, pendingActivities: (answer.pendingActivities ?? []).filter(isFailing) });
}

function workOf(answer: Described, ownQueues: readonly string[]): Pick<StepRun, 'work' | 'takenAt'> {
  const { workflowExecutionInfo: info, pendingWorkflowTask: task } = answer;
  const activities = answer.pendingActivities ?? [];
  if (!task && activities.length === 0) return { work: 'idle' };
  const starts = [task?.startedTime, ...activities.map((one) => one.lastStartedTime)].flatMap((at) => millis(at) ?? []);
  // An activity on another queue does not wait for this build's workers, and may have none.
  const isBusy =
    task?.state === PendingWorkflowTaskState.PENDING_WORKFLOW_TASK_STATE_STARTED ||
    activities.some(
      ({ state, activityOptions }) =>
        state !== PendingActivityState.PENDING_ACTIVITY_STATE_SCHEDULED ||
        !ownQueues.includes(activityOptions?.taskQueue?.name ?? ''),
    );
  if (isBusy) return { work: 'busy', takenAt: starts.length > 0 ? Math.max(...starts) : undefined };
  // An unversioned worker leaves no build on a run, but it does leave a reset point.
  const wasTaken = nextBuildOf(answer) || info?.autoResetPoints?.points?.length || (task?.attempt ?? 0) > 1;
  return { work: wasTaken || activities.length > 0 ? 'queued' : 'unclaimed' };
}
