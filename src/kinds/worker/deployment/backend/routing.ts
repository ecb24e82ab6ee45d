import { status } from '@grpc/grpc-js';
import type { Connections } from '../../../../clients/temporal/connections.js';
import { hasCode } from '../../../../clients/temporal/errors.js';
import { ConflictError } from '../../../../core/ports.js';
import { messageOf } from '../../../../core/problem.js';
import type { RoutingWrite } from '../facts.js';

export function routingRequest({ namespace, deployment, identity, conflictToken }: RoutingWrite) {
  // The server takes an empty token as permission to skip its check.
  if (!conflictToken)
    throw new Error(`Temporal gave no conflict token for ${deployment}, so its routing stays as it is.`);
  return { namespace, deploymentName: deployment, identity, conflictToken: Buffer.from(conflictToken, 'base64') };
}

export function setCurrent(
  temporal: Connections,
  write: RoutingWrite,
  fields: { buildId: string; ignoreMissingTaskQueues?: boolean; allowNoPollers?: true },
) {
  const request = { ...routingRequest(write), ...fields };
  return temporal.call(write, (to) => to.workflowService.setWorkerDeploymentCurrentVersion(request));
}

/** For a `catch`. Only the message tells a stale token from the other preconditions. */
export function rethrowConflict(error: unknown): never {
  const isStale = hasCode(error, status.FAILED_PRECONDITION) && /conflict token/i.test(error.message);
  throw isStale ? new ConflictError(messageOf(error)) : error;
}
