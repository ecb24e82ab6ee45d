import { status } from '@grpc/grpc-js';
import type { Connections } from '../../../../clients/temporal/connections.js';
import { countMatching, literal } from '../../../../clients/temporal/counts.js';
import { hasCode } from '../../../../clients/temporal/errors.js';
import { isCountable } from '../../../../core/names.js';
import { pinnedQuery } from '../../deployment/backend/counts.js';
import { listRuns, timeLiteral } from '../../deployment/backend/list-runs.js';
import { describeRun, PROBLEMS, runStateOf } from '../../deployment/backend/runs.js';
import type { RunRef } from '../../deployment/facts.js';
import type { VersionRef } from '../../deployment/refs.js';
import { oldestStart } from './oldest.js';

// A description of the runs that are pinned to a version, from a number of calls that does not grow with theirs.

const MOST_LISTED = 1000;
const MOST_CHECKED = 100;
const MOST_TYPES = 10;

export interface HoldingRun extends RunRef {
  readonly type: string;
  readonly startedAt: number;
  readonly failing?: 'task' | 'activity' | undefined;
}

interface TypeCount {
  readonly type: string;
  readonly count: number;
}

export interface HoldingRuns {
  readonly types: readonly TypeCount[];
  readonly oldest: HoldingRun | undefined;
  /** Unset if the server does not report failing tasks. */
  readonly reportedFailing: number | undefined;
  /** Those that were checked for failures: the failing first, and then by age. */
  readonly runs: readonly HoldingRun[];
}

/** `total` is how many runs were counted. `createdAt` is the version's own, which few of its runs are older than. */
export async function holdingRuns(
  connections: Connections,
  ref: VersionRef,
  { total, createdAt }: { readonly total: number; readonly createdAt: number },
): Promise<HoldingRuns> {
  const where = (clause?: string) => [pinnedQuery(ref), clause].filter(Boolean).join(' AND ');
  const count = (clause: string) => countMatching(connections, ref, () => where(clause));
  const list = async (most: number, clause?: string): Promise<HoldingRun[]> =>
    ((await listRuns(connections, ref, where(clause), most).next()).value ?? []).toSorted(byAge);

  /** Temporal cannot group by type, so each type is counted, and a list without those shows the rarer ones. */
  async function countTypes(sample: readonly HoldingRun[], counted: readonly TypeCount[] = []): Promise<TypeCount[]> {
    const names = typesIn(sample).flatMap(({ type }) => (isCountable(type) ? [type] : []));
    const next = names.slice(0, MOST_TYPES - counted.length);
    const counts = next.map(async (type) => ({ type, count: await count(`WorkflowType = ${literal(type)}`) }));
    const all = [...counted, ...(await Promise.all(counts))];
    if (next.length === 0 || all.length >= MOST_TYPES) return all;
    const others = `WorkflowType NOT IN (${all.map(({ type }) => literal(type)).join(', ')})`;
    return countTypes(await list(MOST_CHECKED, others), all);
  }

  async function earliest(): Promise<HoldingRun[]> {
    const start = await oldestStart(connections, { type: 'oldest', ...ref, after: createdAt });
    return start === undefined ? [] : list(MOST_CHECKED, `StartTime < ${timeLiteral(start + 1)}`);
  }

  async function reported(): Promise<{ total?: number; runs: HoldingRun[] }> {
    const clause = `${PROBLEMS} IS NOT NULL`;
    try {
      const failing = await count(clause);
      return { total: failing, runs: failing > 0 ? await list(MOST_CHECKED / 2, clause) : [] };
    } catch (error) {
      if (hasCode(error, status.INVALID_ARGUMENT)) return { runs: [] };
      throw error;
    }
  }

  async function check(run: HoldingRun): Promise<HoldingRun> {
    const answer = await describeRun(connections, ref, run);
    const failure = answer ? runStateOf(answer).failure : undefined;
    const failing = failure === 'failingTasks' ? 'task' : failure === 'failingActivities' ? 'activity' : undefined;
    return { ...run, failing };
  }

  const [page, problems] = await Promise.all([list(MOST_LISTED), reported()]);
  const isWhole = page.length >= total;
  const [types, [first]] = isWhole ? [typesIn(page), page] : await Promise.all([countTypes(page), earliest()]);
  const candidates = new Map([...(first ? [first] : []), ...problems.runs, ...page].map((run) => [run.runId, run]));
  const runs = await Promise.all([...candidates.values()].slice(0, MOST_CHECKED).map(check));
  return {
    types: types.toSorted(byCount),
    oldest: runs.find(({ runId }) => runId === first?.runId),
    reportedFailing: problems.total,
    runs: runs.toSorted((a, b) => Number(!a.failing) - Number(!b.failing) || byAge(a, b)),
  };
}

const byAge = (a: HoldingRun, b: HoldingRun) => a.startedAt - b.startedAt;
const byCount = (a: TypeCount, b: TypeCount) => b.count - a.count || a.type.localeCompare(b.type);

function typesIn(runs: readonly HoldingRun[]): TypeCount[] {
  const counts = new Map<string, number>();
  for (const { type } of runs) counts.set(type, (counts.get(type) ?? 0) + 1);
  return [...counts].map(([type, count]) => ({ type, count })).sort(byCount);
}
