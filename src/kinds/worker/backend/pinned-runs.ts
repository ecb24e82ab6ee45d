import { status } from '@grpc/grpc-js';
import type { Connections } from '../../../clients/temporal/connections.js';
import { BEHAVIOR, countMatching, literal, OPEN } from '../../../clients/temporal/counts.js';
import { hasCode, unlessGone } from '../../../clients/temporal/errors.js';
import { pagesOf } from '../../../clients/temporal/pages.js';
import { millis } from '../../../clients/temporal/time.js';
import type { Read, Scope, VersionRef } from '../../../core/facts.js';
import type { WorkerReads } from '../facts.js';
import { NO_PROBES, VERSION } from './runs.js';

const PAGE = 1000;
/** So few runs are listed to find the oldest. More are first narrowed down by their start time. */
const FEW = 200;
const MOST_COUNTS = 12;

/** The visibility query for the running workflows that are pinned to a version. */
export function pinnedQuery({ deployment, buildId }: VersionRef): string {
  return `${VERSION} = ${literal(`${deployment}:${buildId}`)} AND ${BEHAVIOR} = 'Pinned' AND ${OPEN}`;
}

export function timeLiteral(time: number): string {
  return `'${new Date(time).toISOString()}'`;
}

/** The runs that a query matches, a page at a time. */
export async function* listRuns(connections: Connections, scope: Scope, query: string, pageSize = PAGE) {
  const pages = pagesOf((nextPageToken) => {
    const request = { namespace: scope.namespace, query, pageSize, nextPageToken };
    return connections.call(scope, (to) => to.workflowService.listWorkflowExecutions(request), 'visibility');
  });
  for await (const { executions } of pages) {
    yield executions.map(({ execution, startTime, type }) => ({
      workflowId: execution?.workflowId ?? '',
      runId: execution?.runId ?? '',
      type: type?.name ?? '',
      startedAt: millis(startTime) ?? 0,
    }));
  }
}

export async function movableRuns(
  connections: Connections,
  read: Read<'movable'>,
): Promise<WorkerReads['movable']['gives']> {
  const among = (field: string, names: readonly string[]) =>
    names.length > 0 ? ` AND ${field} IN (${names.map(literal).join(', ')})` : '';
  const query = `${pinnedQuery(read)} AND ${NO_PROBES}${among('TaskQueue', read.queues)}${among('WorkflowType', read.types)}`;
  const runs = [];
  for await (const page of listRuns(connections, read, query)) {
    runs.push(...page);
    if (runs.length >= read.most) return { total: await countMatching(connections, read, () => query), runs };
  }
  return { total: runs.length, runs };
}

/** SQL visibility stores cannot sort. */
export async function oldestStart(connections: Connections, read: Read<'oldest'>): Promise<number | undefined> {
  const firstPage = async (query: string) => (await listRuns(connections, read, query, FEW).next()).value ?? [];
  const before = (time: number) => `${pinnedQuery(read)} AND StartTime < ${timeLiteral(time)}`;
  let page = await firstPage(pinnedQuery(read));
  const oldest = () => Math.min(...page.map(({ startedAt }) => startedAt));
  if (page.length < FEW) return page.length > 0 ? oldest() : undefined;
  const known = oldest();
  let [early, late] = [Math.min(read.after, known), known];
  for (let counts = 0, runs = Number.POSITIVE_INFINITY; runs > FEW && counts < MOST_COUNTS; counts++) {
    const middle = (early + late) / 2;
    const found = await countMatching(connections, read, () => before(middle));
    if (found === 0) early = middle;
    else [late, runs] = [middle, found];
  }
  page = await firstPage(before(late));
  return Math.min(known, oldest());
}

/** A server that has no heartbeats, or credentials that may not list them, give none. */
export async function busySlots(
  connections: Connections,
  { connection, namespace, deployment, buildId }: VersionRef,
): Promise<number> {
  const scope = { connection, namespace };
  const query = `DeploymentName = ${literal(deployment)} AND BuildId = ${literal(buildId)}`;
  const pages = pagesOf((nextPageToken) =>
    connections.call(scope, (to) => to.workflowService.listWorkers({ namespace, query, nextPageToken })),
  );
  async function describe(workerInstanceKey: string | null | undefined) {
    const request = { namespace, workerInstanceKey: workerInstanceKey ?? '' };
    const answer = await connections.call(scope, (to) => to.workflowService.describeWorker(request)).catch(unlessGone);
    return answer?.workerInfo ?? {};
  }
  let busy = 0;
  try {
    for await (const { workersInfo, workers } of pages) {
      // Later servers leave the slots out of the list.
      const infos =
        workersInfo.length > 0 ? workersInfo : await Promise.all(workers.map((one) => describe(one.workerInstanceKey)));
      for (const { workerHeartbeat } of infos) busy += workerHeartbeat?.activityTaskSlotsInfo?.currentUsedSlots ?? 0;
    }
  } catch (error) {
    if (!hasCode(error, status.UNIMPLEMENTED, status.PERMISSION_DENIED)) throw error;
  }
  return busy;
}
