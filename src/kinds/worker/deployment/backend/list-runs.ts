import proto, { type temporal } from '@temporalio/proto';
import type { Connections } from '../../../../clients/temporal/connections.js';
import { pagesOf } from '../../../../clients/temporal/pages.js';
import { fromPayload, textIn } from '../../../../clients/temporal/payloads.js';
import { millis } from '../../../../clients/temporal/time.js';
import type { Scope } from '../../../../core/facts.js';
import type { ListedRun } from '../facts.js';
import { USED, VERSION } from './counts.js';
import { PROBLEMS } from './runs.js';

const { WorkflowExecutionStatus: Status } = proto.temporal.api.enums.v1;

/** The largest page that Temporal gives. */
export const FULL_PAGE = 1000;

const OUTCOMES = new Map<unknown, ListedRun['outcome']>([
  [Status.WORKFLOW_EXECUTION_STATUS_COMPLETED, 'completed'],
  [Status.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW, 'continued'],
  [Status.WORKFLOW_EXECUTION_STATUS_FAILED, 'failed'],
  [Status.WORKFLOW_EXECUTION_STATUS_TIMED_OUT, 'timed-out'],
  [Status.WORKFLOW_EXECUTION_STATUS_CANCELED, 'stopped'],
  [Status.WORKFLOW_EXECUTION_STATUS_TERMINATED, 'stopped'],
]);

export function outcomeOf(status: temporal.api.workflow.v1.IWorkflowExecutionInfo['status']): ListedRun['outcome'] {
  return OUTCOMES.get(status) ?? 'open';
}

export function timeLiteral(time: number): string {
  return `'${new Date(time).toISOString()}'`;
}

function listedRunOf(info: temporal.api.workflow.v1.IWorkflowExecutionInfo): ListedRun {
  const attributes = info.searchAttributes?.indexedFields ?? {};
  const version = textIn(attributes[VERSION]);
  const used = attributes[USED] && fromPayload(attributes[USED]);
  // A deployment's name holds no colon, and a build ID may.
  const [, deployment, buildId] = /^([^:]+):(.+)$/s.exec(version ?? '') ?? [];
  return {
    workflowId: info.execution?.workflowId ?? '',
    runId: info.execution?.runId ?? '',
    type: info.type?.name ?? '',
    startedAt: millis(info.startTime) ?? 0,
    build: deployment && buildId ? { deployment, buildId } : undefined,
    used: Array.isArray(used) ? used : [],
    hasProblems: PROBLEMS in attributes,
    dueAt: millis(info.executionTime) ?? millis(info.startTime) ?? 0,
    closedAt: millis(info.closeTime),
    outcome: outcomeOf(info.status),
  };
}

/** One page of the runs that a query matches. The token is empty after the last page. */
export async function pageOfRuns(
  connections: Connections,
  scope: Scope,
  page: { readonly query: string; readonly pageSize: number; readonly nextPageToken: Uint8Array | null },
): Promise<{ runs: ListedRun[]; nextPageToken: Uint8Array }> {
  const request = { namespace: scope.namespace, ...page };
  const answer = await connections.call(
    scope,
    (to) => to.workflowService.listWorkflowExecutions(request),
    'visibility',
  );
  return { runs: answer.executions.map(listedRunOf), nextPageToken: answer.nextPageToken };
}

/** All the runs that a query matches, a page at a time. */
export async function* listRuns(connections: Connections, scope: Scope, query: string, pageSize = FULL_PAGE) {
  const pages = pagesOf((nextPageToken) => pageOfRuns(connections, scope, { query, pageSize, nextPageToken }));
  for await (const { runs } of pages) yield runs;
}
