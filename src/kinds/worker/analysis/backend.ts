import type { Connections } from '../../../clients/temporal/connections.js';
import { countMatching, literal, OPEN } from '../../../clients/temporal/counts.js';
import { Pace } from '../../../clients/temporal/pace.js';
import { NOT_PINNED, VERSION } from '../deployment/backend/counts.js';
import { FULL_PAGE, pageOfRuns, timeLiteral } from '../deployment/backend/list-runs.js';
import type { BackendPart } from '../deployment/backend/part.js';
import { describeRun, failingPartOf, NO_PROBES, nextBuildOf, PROBLEMS } from '../deployment/backend/runs.js';
import type { Build } from '../deployment/facts.js';
import { type Analysis, type AnalysisReads, bySource } from './schema.js';
import type { Side, StepRef, StepRuns, Weighted } from './signal.js';

/** The most pages that are read for one list. */
const MOST_PAGES = 4;
/** Temporal allows a namespace 10 visibility calls a second. The analyses leave most of them to everyone else. */
const SHARE = { rate: 4, burst: 5 };

/** A reader for each source of a signal. */
export function analysisReaders(connections: Connections): BackendPart<AnalysisReads>['reads'] {
  const paces = new Map<string, Pace>();
  const readers = bySource((source) => (step: StepRef<Analysis>) => {
    const key = JSON.stringify([step.connection, step.namespace]);
    const pace = paces.get(key) ?? new Pace(SHARE);
    paces.set(key, pace);
    return source.gather(runsOf(connections, pace, step), step);
  });
  return readers as BackendPart<AnalysisReads>['reads'];
}

function clausesOf({ deployment, buildId, current, queues, since }: StepRef): StepRuns['where'] {
  const unversioned = `(${VERSION} IS NULL AND TaskQueue IN (${queues.map(literal).join(', ')}))`;
  const on = (build: string) => `${VERSION} = ${literal(`${deployment}:${build}`)}`;
  return {
    candidate: on(buildId),
    current: current === undefined ? unversioned : on(current),
    // A run is listed under the build that last completed a task of it. So one whose task fails on the candidate may be
    // listed under no build, under Current, or under a build from long ago.
    anyBuild: `(TemporalWorkerDeployment = ${literal(deployment)} OR ${unversioned})`,
    started: `StartTime >= ${timeLiteral(since)}`,
    older: `StartTime < ${timeLiteral(since)} AND ${NOT_PINNED}`,
    closed: `CloseTime >= ${timeLiteral(since)}`,
    open: OPEN,
  };
}

function runsOf(connections: Connections, pace: Pace, step: StepRef): StepRuns {
  const { namespace, since, ignoredTypes } = step;

  function sideOf(build: Build | undefined): Side | undefined {
    if (build && build.deployment !== step.deployment) return undefined;
    return build?.buildId === step.buildId ? 'candidate' : build?.buildId === step.current ? 'current' : undefined;
  }

  async function queryInTurn(clauses: readonly string[]): Promise<string> {
    await pace.turn(new AbortController().signal);
    const types = ignoredTypes.length > 0 ? [`WorkflowType NOT IN (${ignoredTypes.map(literal).join(', ')})`] : [];
    return [...clauses, NO_PROBES, ...types].join(' AND ');
  }

  async function count(...clauses: string[]): Promise<number> {
    const query = await queryInTurn(clauses);
    return countMatching(connections, step, () => query);
  }

  async function pageOf(clauses: readonly string[], nextPageToken: Uint8Array | null = null) {
    return pageOfRuns(connections, step, { query: await queryInTurn(clauses), pageSize: FULL_PAGE, nextPageToken });
  }

  /** List both builds at once, so that a part covers the same moments for each, and an outage cannot show on one alone. */
  async function list(...clauses: string[]): Promise<Weighted> {
    let page = await pageOf(clauses);
    const runs = [...page.runs];
    const total = page.nextPageToken.length > 0 ? await count(...clauses) : 0;
    const latest = runs[0]?.startedAt ?? since;
    const isPart = total > FULL_PAGE * MOST_PAGES;
    for (let index = 1; index < MOST_PAGES && page.nextPageToken.length > 0; index++) {
      // A list gives the newest runs first, and those have had no time to fail. So a part is spread over the step.
      const end = latest - ((latest - since) * index) / MOST_PAGES;
      page = await (isPart && latest > since
        ? pageOf([...clauses, `StartTime < ${timeLiteral(end)}`])
        : pageOf(clauses, page.nextPageToken));
      runs.push(...page.runs);
    }
    const distinct = [...new Map(runs.map((run) => [run.runId, { ...run, side: sideOf(run.build) }])).values()];
    return { runs: distinct, weight: isPart ? total / Math.max(1, distinct.length) : 1 };
  }

  return {
    where: clausesOf(step),
    count,
    list,
    async listReported(...clauses) {
      const answer = await connections.call(step, (to) => to.workflowService.describeNamespace({ namespace }));
      const isReported = answer.namespaceInfo?.capabilities?.reportedProblemsSearchAttribute;
      return isReported ? list(...clauses, `${PROBLEMS} IS NOT NULL`) : undefined;
    },
    async describe(run) {
      const answer = await describeRun(connections, step, run);
      return answer && { ...run, side: sideOf(nextBuildOf(answer)), failure: failingPartOf(answer) };
    },
  };
}
