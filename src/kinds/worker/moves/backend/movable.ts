import type { Connections } from '../../../../clients/temporal/connections.js';
import { countMatching, literal } from '../../../../clients/temporal/counts.js';
import { pinnedQuery } from '../../deployment/backend/counts.js';
import { listRuns } from '../../deployment/backend/list-runs.js';
import { NO_PROBES } from '../../deployment/backend/runs.js';
import type { Read } from '../../types.js';
import type { MoveReads } from '../facts.js';
export async function movableRuns(
  connections: Connections,
  read: Read<'movable'>,
): Promise<MoveReads['movable']['gives']> {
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
