import { defaultPayloadConverter } from '@temporalio/client';
import proto, { type temporal } from '@temporalio/proto';
import type { Connections } from '../../../clients/temporal/connections.js';
import { unlessGone } from '../../../clients/temporal/errors.js';
import type { Scope } from '../../../core/facts.js';
import type { Build } from '../facts.js';
import { buildOf } from './decode.js';

const { WorkflowExecutionStatus: Status } = proto.temporal.api.enums.v1;

/** The search attributes that say which version a run is on, and that its workflow task keeps failing. */
export const VERSION = 'TemporalWorkerDeploymentVersion';
export const PROBLEMS = 'TemporalReportedProblems';
/** Leaves our own gates and checks out of a query. */
export const NO_PROBES = "WorkflowId NOT STARTS_WITH 'temporal-gitops:'";

export type Execution = temporal.api.common.v1.IWorkflowExecution;

/** How a run stands. It holds none of its payloads. */
export interface RunState {
  readonly workflowId: string;
  /** The version that has its next task. Temporal's search attributes follow only once that task has completed. */
  readonly build?: Build | undefined;
  readonly failure?: 'failedWorkflows' | 'failingTasks' | 'failingActivities' | undefined;
}

/** A run as a list gives it. Its `build` is the last one that completed a task of it. */
export interface ListedRun extends RunState {
  readonly execution: Execution;
  readonly timedOut: boolean;
}

export function listedRunOf(info: temporal.api.workflow.v1.IWorkflowExecutionInfo): ListedRun {
  const payload = info.searchAttributes?.indexedFields?.[VERSION];
  const version = payload && defaultPayloadConverter.fromPayload<string | null>(payload);
  // A deployment's name holds no colon, and a build ID may.
  const [, deployment, buildId] = /^([^:]+):(.+)$/s.exec(version ?? '') ?? [];
  return {
    workflowId: info.execution?.workflowId ?? '',
    build: deployment && buildId ? { deployment, buildId } : undefined,
    execution: info.execution ?? {},
    timedOut: info.status === Status.WORKFLOW_EXECUTION_STATUS_TIMED_OUT,
  };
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
export async function describeRun(connections: Connections, scope: Scope, execution: Execution) {
  const request = { namespace: scope.namespace, execution };
  return connections
    .call(scope, ({ workflowService }) => workflowService.describeWorkflowExecution(request))
    .catch(unlessGone);
}
