import type { Connections } from '../../../../clients/temporal/connections.js';
import { countMatching, lacksUsed, literal, OPEN, PINNED, USED, VERSION } from '../../../../clients/temporal/counts.js';
import type { VersionRef } from '../../../../core/facts.js';
import type { Read } from '../../types.js';
import type { WorkerReads } from '../facts.js';
import { listRuns, timeLiteral } from './list-runs.js';
import { NO_PROBES } from './runs.js';

/** So few runs are listed to find the oldest. More are first narrowed down by their start time. */
const FEW = 200;
const MOST_COUNTS = 12;

export function versionLiteral({ deployment, buildId }: Pick<VersionRef, 'deployment' | 'buildId'>): string {
  return literal(`${deployment}:${buildId}`);
}

/** The visibility query for the running workflows that are pinned to a version. */
export function pinnedQuery(ref: VersionRef): string {
  return `${VERSION} = ${versionLiteral(ref)} AND ${PINNED} AND ${OPEN}`;
}

/** The runs that have completed no task on a version. In SQL, a missing list is not unequal to anything. */
export function neverOn(version: string): string {
  return `(${USED} IS NULL OR ${USED} != ${version})`;
}

/** For a `catch`. A server that does not record a run's versions does not record our pins either, so it has none. */
export function unlessTooOld(error: unknown): undefined {
  if (!lacksUsed(error)) throw error;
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
    runs.push(...page.map(({ workflowId, runId, startedAt }) => ({ workflowId, runId, startedAt })));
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
