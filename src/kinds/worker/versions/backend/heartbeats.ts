import { status } from '@grpc/grpc-js';
import type { Connections } from '../../../../clients/temporal/connections.js';
import { literal } from '../../../../clients/temporal/counts.js';
import { hasCode, unlessGone } from '../../../../clients/temporal/errors.js';
import { pagesOf } from '../../../../clients/temporal/pages.js';
import type { VersionRef } from '../../deployment/facts.js';

/**
 * How many activities a version's workers were running at their last heartbeats. It is 0 on a server that has no
 * heartbeats, and with credentials that may not list them.
 */
export async function busySlots(
  connections: Connections,
  { connection, namespace, deployment, buildId }: VersionRef,
): Promise<number> {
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
  let busy = 0;
  try {
    for await (const { workersInfo, workers } of pages) {
      // Later servers leave the slots out of the list.
      const unlisted = workersInfo.length > 0 ? [] : workers.filter((one) => mayBeOurs(one.deploymentVersion));
      const described = await Promise.all(unlisted.map((one) => describe(one.workerInstanceKey)));
      for (const { workerHeartbeat: beat } of [...workersInfo, ...described])
        if (mayBeOurs(beat?.deploymentVersion)) busy += beat?.activityTaskSlotsInfo?.currentUsedSlots ?? 0;
    }
  } catch (error) {
    if (!hasCode(error, status.UNIMPLEMENTED, status.PERMISSION_DENIED)) throw error;
  }
  return busy;
}
