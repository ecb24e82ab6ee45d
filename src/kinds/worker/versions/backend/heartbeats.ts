import { status } from '@grpc/grpc-js';
import type { temporal } from '@temporalio/proto';
import type { Connections } from '../../../../clients/temporal/connections.js';
import { literal } from '../../../../clients/temporal/counts.js';
import { hasCode, unlessGone } from '../../../../clients/temporal/errors.js';
import { pagesOf } from '../../../../clients/temporal/pages.js';
import type { VersionRef } from '../../deployment/facts.js';

type Heartbeat = temporal.api.worker.v1.IWorkerHeartbeat;

/** How many activities a version's workers were running at their last heartbeats. */
export async function busySlots(connections: Connections, version: VersionRef): Promise<number> {
  const beats = await heartbeatsOf(connections, version);
  return beats.reduce((sum, beat) => sum + (beat.activityTaskSlotsInfo?.currentUsedSlots ?? 0), 0);
}

/** The last heartbeat of each of a version's workers. There are none on an old server, or with credentials that may not list them. */
export async function heartbeatsOf(
  connections: Connections,
  { connection, namespace, deployment, buildId }: VersionRef,
): Promise<Heartbeat[]> {
  const scope = { connection, namespace };
  // Temporal 1.30 accepts a filter on `BuildId`, and matches nothing with it.
  const query = `DeploymentName = ${literal(deployment)}`;
  const mayBeOurs = (version?: { buildId?: string | null } | null) => !version?.buildId || version.buildId === buildId;
  const pages = pagesOf((nextPageToken) =>
    connections.call(scope, (to) => to.workflowService.listWorkers({ namespace, query, nextPageToken })),
  );
  async function describe(workerInstanceKey: string | null | undefined) {
    const request = { namespace, workerInstanceKey: workerInstanceKey ?? '' };
    const answer = await connections.call(scope, (to) => to.workflowService.describeWorker(request)).catch(unlessGone);
    return answer?.workerInfo ?? {};
  }
  const beats: Heartbeat[] = [];
  try {
    for await (const { workersInfo, workers } of pages) {
      // Later servers leave the slots out of the list.
      const unlisted = workersInfo.length > 0 ? [] : workers.filter((one) => mayBeOurs(one.deploymentVersion));
      const described = await Promise.all(unlisted.map((one) => describe(one.workerInstanceKey)));
      for (const { workerHeartbeat: beat } of [...workersInfo, ...described])
        if (beat && mayBeOurs(beat.deploymentVersion)) beats.push(beat);
    }
  } catch (error) {
    if (!hasCode(error, status.UNIMPLEMENTED, status.PERMISSION_DENIED)) throw error;
  }
  return beats;
}
