import { status as code } from '@grpc/grpc-js';
import { isGrpcDeadlineError } from '@temporalio/client';
import proto, { type temporal } from '@temporalio/proto';
import type { Connections } from '../../../../clients/temporal/connections.js';
import { hasCode, isThrottled, unlessGone } from '../../../../clients/temporal/errors.js';
import type { Scope } from '../../../../core/facts.js';
import type { Build, DeploymentRef, RunRef } from '../facts.js';
import { buildOf } from './decode.js';

const { HistoryEventFilterType, QueryRejectCondition, WorkflowExecutionStatus: Status } = proto.temporal.api.enums.v1;
const { PinnedOverrideBehavior } = proto.temporal.api.workflow.v1.VersioningOverride;

/** The search attribute that says that a run's workflow task keeps failing. */
export const PROBLEMS = 'TemporalReportedProblems';
export const PROBES = "WorkflowId STARTS_WITH 'temporal-gitops:'";
/** Leaves our own gates and checks out of a query. */
export const NO_PROBES = "WorkflowId NOT STARTS_WITH 'temporal-gitops:'";

type Described = temporal.api.workflowservice.v1.IDescribeWorkflowExecutionResponse;

/** The version that has a run's next task. Temporal's search attributes follow only once that task has completed. */
export function nextBuildOf({ workflowExecutionInfo }: Described): Build | undefined {
  const { versionTransition, deploymentVersion } = workflowExecutionInfo?.versioningInfo ?? {};
  return buildOf(versionTransition?.deploymentVersion ?? deploymentVersion, undefined);
}

/** What in a run has failed, or is being retried. */
export function failingPartOf(run: Described): 'workflow' | 'task' | 'activity' | undefined {
  const status = run.workflowExecutionInfo?.status;
  if (status === Status.WORKFLOW_EXECUTION_STATUS_FAILED || status === Status.WORKFLOW_EXECUTION_STATUS_TIMED_OUT)
    return 'workflow';
  if ((run.pendingWorkflowTask?.attempt ?? 0) > 1) return 'task';
  return run.pendingActivities?.some(({ lastFailure }) => lastFailure) ? 'activity' : undefined;
}

/** Undefined for a run that has been deleted since it was listed. */
export async function describeRun(connections: Connections, scope: Scope, { workflowId, runId }: RunRef) {
  const request = { namespace: scope.namespace, execution: { workflowId, runId } };
  return connections
    .call(scope, ({ workflowService }) => workflowService.describeWorkflowExecution(request))
    .catch(unlessGone);
}

/** The event that ended the latest run of a workflow ID. */
export async function closeEventOf(connections: Connections, run: Scope & { readonly workflowId: string }) {
  const request = {
    namespace: run.namespace,
    execution: { workflowId: run.workflowId },
    historyEventFilterType: HistoryEventFilterType.HISTORY_EVENT_FILTER_TYPE_CLOSE_EVENT,
  };
  const { history } = await connections.call(run, (to) => to.workflowService.getWorkflowExecutionHistory(request));
  return history?.events?.[0];
}

/** A run's latest events, newest first. There are none if it has been deleted, or if its payloads are too large for one answer. */
export async function lastEventsOf(
  connections: Connections,
  scope: Scope,
  { workflowId, runId }: RunRef,
  most: number,
) {
  const request = { namespace: scope.namespace, execution: { workflowId, runId }, maximumPageSize: most };
  const answer = await connections
    .call(scope, (to) => to.workflowService.getWorkflowExecutionHistoryReverse(request))
    .catch((error: unknown) =>
      hasCode(error, code.RESOURCE_EXHAUSTED) && !isThrottled(error) ? undefined : unlessGone(error),
    );
  return answer?.history?.events ?? [];
}

/**
 * Sends a query that every current SDK answers, and for which a worker must replay the run. Undefined if it timed out,
 * since the usual retries would take a minute. An error may hold the worker's own words, and so the user's data.
 */
export function queryForReplay(
  connections: Connections,
  scope: Scope,
  { workflowId, runId }: RunRef,
  queryRejectCondition = QueryRejectCondition.QUERY_REJECT_CONDITION_UNSPECIFIED,
) {
  const query = { queryType: '__temporal_workflow_metadata' };
  const request = { namespace: scope.namespace, execution: { workflowId, runId }, query, queryRejectCondition };
  return connections.call(scope, ({ workflowService }) =>
    workflowService.queryWorkflow(request).catch((error: unknown) => {
      if (!isGrpcDeadlineError(error)) throw error;
    }),
  );
}

/** The versioning override that pins a run to a build. */
export function pinnedTo({ deployment }: DeploymentRef, buildId: string) {
  const behavior = PinnedOverrideBehavior.PINNED_OVERRIDE_BEHAVIOR_PINNED;
  return { pinned: { behavior, version: { deploymentName: deployment, buildId } } };
}
