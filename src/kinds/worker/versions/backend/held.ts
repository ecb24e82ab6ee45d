import { status } from '@grpc/grpc-js';
import pLimit from 'p-limit';
import type { Connections } from '../../../../clients/temporal/connections.js';
import { countMatching, literal } from '../../../../clients/temporal/counts.js';
import { hasCode } from '../../../../clients/temporal/errors.js';
import { ServerClock } from '../../../../clients/temporal/server-clock.js';
import { formatTime } from '../../../../core/duration.js';
import { isCountable } from '../../../../core/names.js';
import { messageOf } from '../../../../core/problem.js';
import { listed } from '../../../../core/words.js';
import { pinnedQuery } from '../../deployment/backend/counts.js';
import { versionDescriber } from '../../deployment/backend/describe-version.js';
import { deploymentBackend } from '../../deployment/backend/index.js';
import { listRuns, timeLiteral } from '../../deployment/backend/list-runs.js';
import { describeRun, failingPartOf, PROBLEMS } from '../../deployment/backend/runs.js';
import { namesBuild } from '../../deployment/build-names.js';
import type { Deployment, ListedRun, Version, VersionRef } from '../../deployment/facts.js';
import { oldestFirst } from '../../deployment/notes.js';
import { refOf } from '../../deployment/subjects.js';
import type { Worker } from '../../types.js';
import type { HeldVersion, HeldWorker } from '../held-schema.js';
import { oldestStart } from './oldest.js';

// A description of the runs that are pinned to a version, from a number of calls that does not grow with theirs.

/** Each version in hand holds a page of runs and a hundred calls. */
const VERSIONS_AT_ONCE = 4;
const MOST_LISTED = 1000;
const MOST_CHECKED = 100;
const MOST_TYPES = 10;

interface TypeCount {
  readonly type: string;
  readonly count: number;
}

/** What holds the workers' old versions, or only `build`. A part that cannot be read has an error, and the rest go on. */
export function heldWorkers(connections: Connections, workers: readonly Worker[], build?: string) {
  const { reads } = deploymentBackend(connections, new ServerClock(Date.now), versionDescriber(connections));
  const inTurn = pLimit(VERSIONS_AT_ONCE);

  /** The counts of many versions share a query, and only a version that has pinned workflows costs more. */
  async function readVersion(worker: Worker, { buildId, status, createdAt = 0 }: Version): Promise<HeldVersion> {
    const ref = { ...refOf(worker), buildId };
    try {
      const query = pinnedQuery(ref);
      const count = await reads.pinned({ type: 'pinned', ...ref });
      const held = count > 0 ? await inTurn(holdingRuns, connections, ref, count, createdAt) : { types: [], runs: [] };
      return { buildId, status, query, count, ...held };
    } catch (error) {
      return { buildId, status, error: messageOf(error) };
    }
  }

  async function readWorker(worker: Worker): Promise<HeldWorker> {
    const { key, temporalNamespace, deploymentName } = worker;
    const identity = { key, temporalNamespace, deploymentName };
    try {
      const chosen = chooseVersions(worker, await reads.deployment({ type: 'deployment', ...refOf(worker) }), build);
      return { ...identity, versions: await Promise.all(chosen.map((version) => readVersion(worker, version))) };
    } catch (error) {
      return { ...identity, error: messageOf(error), versions: [] };
    }
  }

  return Promise.all(workers.map(readWorker));
}

function chooseVersions(worker: Worker, deployment: Deployment, build: string | undefined): Version[] {
  const { current, ramp } = deployment;
  const byAge = oldestFirst(deployment);
  if (build === undefined) return byAge.filter(({ buildId }) => buildId !== current && buildId !== ramp?.buildId);
  const chosen = byAge.filter(({ buildId }) => namesBuild(worker, build, buildId));
  if (chosen.length > 0) return chosen;
  const others = byAge.map(({ buildId }) => buildId).reverse();
  throw new Error(`It has no version ${build}.${others.length > 0 ? ` It has ${listed(others)}.` : ''}`);
}

/** `total` is how many runs were counted. `createdAt` is the version's own, which few of its runs are older than. */
async function holdingRuns(connections: Connections, ref: VersionRef, total: number, createdAt: number) {
  const where = (clause?: string) => [pinnedQuery(ref), clause].filter(Boolean).join(' AND ');
  const count = (clause: string) => countMatching(connections, ref, () => where(clause));
  const list = async (most: number, clause?: string): Promise<ListedRun[]> =>
    ((await listRuns(connections, ref, where(clause), most).next()).value ?? []).toSorted(byAge);

  /** Temporal cannot group by type, so each type is counted, and a list without those shows the rarer ones. */
  async function countTypes(sample: readonly ListedRun[], counted: readonly TypeCount[] = []): Promise<TypeCount[]> {
    const names = typesIn(sample).flatMap(({ type }) => (isCountable(type) ? [type] : []));
    const next = names.slice(0, MOST_TYPES - counted.length);
    const counts = next.map(async (type) => ({ type, count: await count(`WorkflowType = ${literal(type)}`) }));
    const all = [...counted, ...(await Promise.all(counts))];
    if (next.length === 0 || all.length >= MOST_TYPES) return all;
    const others = `WorkflowType NOT IN (${all.map(({ type }) => literal(type)).join(', ')})`;
    return countTypes(await list(MOST_CHECKED, others), all);
  }

  async function earliest(): Promise<ListedRun[]> {
    const start = await oldestStart(connections, { type: 'oldest', ...ref, after: createdAt });
    return start === undefined ? [] : list(MOST_CHECKED, `StartTime < ${timeLiteral(start + 1)}`);
  }

  async function reported(): Promise<{ total?: number; runs: ListedRun[] }> {
    const clause = `${PROBLEMS} IS NOT NULL`;
    try {
      const failing = await count(clause);
      return { total: failing, runs: failing > 0 ? await list(MOST_CHECKED / 2, clause) : [] };
    } catch (error) {
      if (hasCode(error, status.INVALID_ARGUMENT)) return { runs: [] };
      throw error;
    }
  }

  async function check(run: ListedRun) {
    const answer = await describeRun(connections, ref, run);
    const part = answer && failingPartOf(answer);
    const failing = part === 'workflow' ? undefined : part;
    const { workflowId, runId, type, startedAt } = run;
    return { workflowId, runId, type, startedAt: formatTime(startedAt), failing } as const;
  }

  const [page, problems] = await Promise.all([list(MOST_LISTED), reported()]);
  const isWhole = page.length >= total;
  const [types, [first]] = isWhole ? [typesIn(page), page] : await Promise.all([countTypes(page), earliest()]);
  const candidates = new Map([...(first ? [first] : []), ...problems.runs, ...page].map((run) => [run.runId, run]));
  const runs = await Promise.all([...candidates.values()].slice(0, MOST_CHECKED).sort(byAge).map(check));
  return {
    types: types.toSorted(byCount),
    reportedFailing: problems.total,
    oldest: runs.find(({ runId }) => runId === first?.runId),
    runs: runs.toSorted((a, b) => Number(!a.failing) - Number(!b.failing)),
  };
}

const byAge = (a: ListedRun, b: ListedRun) => a.startedAt - b.startedAt;
const byCount = (a: TypeCount, b: TypeCount) => b.count - a.count || a.type.localeCompare(b.type);

function typesIn(runs: readonly ListedRun[]): TypeCount[] {
  const counts = new Map<string, number>();
  for (const { type } of runs) counts.set(type, (counts.get(type) ?? 0) + 1);
  return [...counts].map(([type, count]) => ({ type, count })).sort(byCount);
}
