import proto, { type temporal } from '@temporalio/proto';
import type { Connections } from '../../../../clients/temporal/connections.js';
import { unlessGone } from '../../../../clients/temporal/errors.js';
import type { Scope } from '../../../../core/facts.js';
import type { Build, RunRef } from '../facts.js';
import type { DeploymentRef } from '../refs.js';
import { buildOf } from './decode.js';

const { WorkflowExecutionStatus: Status } = proto.temporal.api.enums.v1;
const { PinnedOverrideBehavior } = proto.temporal.api.workflow.v1.VersioningOverride;

/** The search attribute that says that a run's workflow task keeps failing. */
export const PROBLEMS = 'TemporalReportedProblems';
/** Leaves our own gates and checks out of a query. */
export const NO_PROBES = "WorkflowId NOT STARTS_WITH 'temporal-gitops:'";

/** How a run stands. It holds none of its payloads. */
export interface RunState {
  readonly workflowId: string;
  /** The version that has its next task. Temporal's search attributes follow only once that task has completed. */
  readonly build?: Build | undefined;
  readonly failure?: 'failedWorkflows' | 'failingTasks' | 'failingActivities' | undefined;
}

export function runStateOf(answer: temporal.api.workflowservice.v1.IDescribeWorkflowExecutionResponse): RunState {
  const { execution, status, versioningInfo } = answer.workflowExecutionInfo ?? {};
  const version = versioningInfo?.versionTransition?.deploymentVersion ?? versioningInfo?.deploymentVersion;
  const failures = {
    failedWorkflows:
      status === Status.WORKFLOW_EXECUTION_STATUS_FAILED || status === Status.WORKFLOW_EXECUTION_STATUS_TIMED_OUT,
    failingTasks: (answer.pendingWorkflowTask?.attempt ?? 0) > 1,
    failingActivities: answer.pendingActivities?.some(({ lastFailure }) => lastFailure),
  };
  return {
    workflowId: execution?.workflowId ?? '',
    build: buildOf(version, undefined),
    failure: (Object.keys(failures) as (keyof typeof failures)[]).find((kind) => failures[kind]),
  };
}

/** Undefined for a run that has been deleted since it was listed. */
export async function describeRun(connections: Connections, scope: Scope, { workflowId, runId }: RunRef) {
  const request = { namespace: scope.namespace, execution: { workflowId, runId } };
  return connections
    .call(scope, ({ workflowService }) => workflowService.describeWorkflowExecution(request))
    .catch(unlessGone);
}

/** The versioning override that pins a run to a build. */
export function pinnedTo({ deployment }: DeploymentRef, buildId: string) {
  const behavior = PinnedOverrideBehavior.PINNED_OVERRIDE_BEHAVIOR_PINNED;
  return { pinned: { behavior, version: { deploymentName: deployment, buildId } } };
}
