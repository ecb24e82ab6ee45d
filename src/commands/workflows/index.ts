import pLimit from 'p-limit';
import { type Connections, openConnections } from '../../clients/temporal/connections.js';
import type { CredentialOptions } from '../../clients/temporal/credentials.js';
import { formatTime } from '../../core/duration.js';
import { messageOf } from '../../core/problem.js';
import { listed } from '../../core/words.js';
import type { Intent } from '../../kinds/index.js';
import { pinnedCounter, pinnedQuery } from '../../kinds/worker/deployment/backend/counts.js';
import { deploymentOf } from '../../kinds/worker/deployment/backend/decode.js';
import type { Deployment, Version } from '../../kinds/worker/deployment/facts.js';
import { refOf } from '../../kinds/worker/deployment/subjects.js';
import type { Worker } from '../../kinds/worker/types.js';
import { type HoldingRun, holdingRuns } from '../../kinds/worker/versions/backend/holding-runs.js';
import type { HeldVersion, HeldWorker, Run, Workflows } from './schema.js';

/** Each version in hand holds a page of runs and a hundred calls. */
const VERSIONS_AT_ONCE = 4;

interface Options extends CredentialOptions {
  readonly build?: string | undefined;
}

/** What holds the workers' old versions. A part that cannot be read has an error, and the rest go on. */
export async function pinnedWorkflows(intent: Intent, asked: readonly Worker[], options: Options): Promise<Workflows> {
  const connections = openConnections(intent, options);
  const readVersion = versionReader(connections);

  async function readWorker(worker: Worker): Promise<HeldWorker> {
    const { key, temporalNamespace, deploymentName } = worker;
    const identity = { key, temporalNamespace, deploymentName };
    try {
      const chosen = chooseVersions(await describeDeployment(connections, worker), options.build);
      return { ...identity, versions: await Promise.all(chosen.map((version) => readVersion(worker, version))) };
    } catch (error) {
      return { ...identity, error: messageOf(error), versions: [] };
    }
  }

  try {
    const workers = await Promise.all(asked.map(readWorker));
    const hasFailed = workers.flatMap((one) => [one, ...one.versions]).some(({ error }) => error !== undefined);
    const outcome = hasFailed ? 'failed' : 'done';
    return { format: 1, time: formatTime(Date.now()), connections: connections.dialled(), outcome, workers };
  } finally {
    await connections.close();
  }
}

async function describeDeployment(connections: Connections, worker: Worker): Promise<Deployment> {
  const request = { namespace: worker.temporalNamespace, deploymentName: worker.deploymentName };
  return connections
    .call(refOf(worker), (to) => to.workflowService.describeWorkerDeployment(request), 'deployments')
    .then(deploymentOf);
}

function chooseVersions({ versions, current, ramp }: Deployment, build: string | undefined): Version[] {
  const byAge = versions.toSorted((a, b) => (a.createdAt ?? 0) - (b.createdAt ?? 0));
  if (build === undefined) return byAge.filter(({ buildId }) => buildId !== current && buildId !== ramp?.buildId);
  const chosen = byAge.filter(({ buildId }) => buildId === build);
  if (chosen.length > 0) return chosen;
  const others = byAge.map(({ buildId }) => buildId).reverse();
  throw new Error(`It has no version ${build}.${others.length > 0 ? ` It has ${listed(others)}.` : ''}`);
}

/** The counts of many versions share a query, and only a version that has pinned workflows costs more. */
function versionReader(connections: Connections): (worker: Worker, version: Version) => Promise<HeldVersion> {
  const countPinned = pinnedCounter(connections);
  const inTurn = pLimit(VERSIONS_AT_ONCE);
  return async (worker, { buildId, status, createdAt = 0 }) => {
    const ref = { ...refOf(worker), buildId };
    try {
      const counted = { buildId, status, query: pinnedQuery(ref), count: await countPinned(ref) };
      if (counted.count === 0) return { ...counted, types: [], runs: [] };
      const { oldest, runs, ...rest } = await inTurn(() =>
        holdingRuns(connections, ref, { total: counted.count, createdAt }),
      );
      return { ...counted, ...rest, oldest: oldest && toRun(oldest), runs: runs.map(toRun) };
    } catch (error) {
      return { buildId, status, error: messageOf(error) };
    }
  };
}

function toRun({ workflowId, runId, type, startedAt, failing }: HoldingRun): Run {
  return { workflowId, runId, type, startedAt: formatTime(startedAt), failing };
}
