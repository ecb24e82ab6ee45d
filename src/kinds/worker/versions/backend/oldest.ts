import type { Connections } from '../../../../clients/temporal/connections.js';
import { countMatching } from '../../../../clients/temporal/counts.js';
import { pinnedQuery } from '../../deployment/backend/counts.js';
import { listRuns, timeLiteral } from '../../deployment/backend/list-runs.js';
import type { Read } from '../../types.js';

/** So few runs are listed to find the oldest. More are first narrowed down by their start time. */
const FEW = 200;
const MOST_COUNTS = 12;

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
