import { status } from '@grpc/grpc-js';
import type { Connection } from '@temporalio/client';
import { hasCode, RpcError } from './errors.js';

type Ask = <T>(send: (channel: Connection) => Promise<T>) => Promise<T>;

/**
 * Worker Deployments and Schedules are workflows, whose workers run only in a namespace's active cluster. So after a
 * failover the standby says that a worker may be down. This gives that error with the active cluster's name.
 */
export async function explainStandby(error: unknown, address: string, namespace: string, ask: Ask): Promise<unknown> {
  if (!hasCode(error, status.FAILED_PRECONDITION) || !/worker may be down/i.test(error.message)) return error;
  const described = await ask((to) => to.workflowService.describeNamespace({ namespace })).catch(() => undefined);
  const { activeClusterName: active, clusters } = described?.replicationConfig ?? {};
  if (!active || (clusters?.length ?? 0) < 2) return error;
  // A namespace's token may not be allowed this.
  const here = (await ask((to) => to.workflowService.getClusterInfo({})).catch(() => undefined))?.clusterName;
  if (here === active) return error;
  const mend = here
    ? `${address} is the standby cluster ${here}. Point the connection at ${active}.`
    : `Check that ${address} is that cluster, and not a standby.`;
  const words = `Namespace ${namespace} is active in cluster ${active}. ${mend} Temporal said: ${error.words}`;
  return new RpcError(error.code, words, error.details);
}
