import { randomUUID } from 'node:crypto';
import { status } from '@grpc/grpc-js';
import proto from '@temporalio/proto';
import type { Connections, Services } from '../../../../clients/temporal/connections.js';
import { hasCode, unlessGone } from '../../../../clients/temporal/errors.js';
import { toPayload } from '../../../../clients/temporal/payloads.js';
import { ConflictError } from '../../../../core/ports.js';
import { messageOf } from '../../../../core/problem.js';
import { pinnedTo } from '../../moves/backend/pins.js';
import type { MoveAction, StartWorkflow, WorkerAction } from '../actions.js';
import { noteKey } from '../note-schema.js';
import { deploymentOf } from './decode.js';

type Call = <T>(send: (service: Services['workflowService']) => Promise<T>) => Promise<T>;
type RoutingAction = Extract<WorkerAction, { conflictToken: string }>;

function routingRequest({ namespace, deployment, identity, conflictToken }: RoutingAction) {
  // The server takes an empty token as permission to skip its check.
  if (!conflictToken)
    throw new Error(`Temporal gave no conflict token for ${deployment}, so its routing stays as it is.`);
  return { namespace, deploymentName: deployment, identity, conflictToken: Buffer.from(conflictToken, 'base64') };
}

function startRequest(action: StartWorkflow) {
  const { enums } = proto.temporal.api;
  const { timeout, input } = action;
  return {
    namespace: action.namespace,
    identity: action.identity,
    // The same in every attempt, so a retry never starts a second run.
    requestId: randomUUID(),
    workflowId: action.workflowId,
    workflowType: { name: action.workflowType },
    taskQueue: { name: action.queue },
    input: { payloads: input === undefined ? [] : [toPayload(input)] },
    workflowExecutionTimeout: proto.google.protobuf.Duration.fromObject({
      seconds: Math.floor(timeout / 1000),
      nanos: (timeout % 1000) * 1e6,
    }),
    workflowIdReusePolicy: enums.v1.WorkflowIdReusePolicy.WORKFLOW_ID_REUSE_POLICY_ALLOW_DUPLICATE,
    workflowIdConflictPolicy: enums.v1.WorkflowIdConflictPolicy.WORKFLOW_ID_CONFLICT_POLICY_USE_EXISTING,
    versioningOverride: pinnedTo(action, action.buildId),
  };
}

async function reclaimQueues(call: Call, action: Extract<WorkerAction, { type: 'reclaim-queues' }>): Promise<void> {
  const request = routingRequest(action);
  let attempts = 0;
  const unset = call((service) => {
    attempts++;
    return service.setWorkerDeploymentCurrentVersion({ ...request, buildId: '' });
  });
  const { conflictToken } = await unset.catch(async (error: unknown) => {
    if (attempts < 2) throw error;
    // An attempt whose answer was lost may have unset Current, and it must not stay so.
    const now = await call((service) => service.describeWorkerDeployment(request));
    const ours = now.workerDeploymentInfo?.lastModifierIdentity === action.identity;
    if (!ours || deploymentOf(now).current !== undefined) throw error;
    return now;
  });
  const again = { ...request, conflictToken, buildId: action.buildId, ignoreMissingTaskQueues: true };
  await call((service) => service.setWorkerDeploymentCurrentVersion(again));
}

async function createVersion(call: Call, action: Extract<WorkerAction, { type: 'create-version' }>): Promise<void> {
  const { namespace, identity, deployment: deploymentName, buildId } = action;
  const request = { namespace, identity, requestId: randomUUID() };
  const unlessThere = (error: unknown) => {
    if (hasCode(error, status.ALREADY_EXISTS)) return;
    throw new Error(
      `${messageOf(error)}. This needs Temporal 1.31. The command holds, but only the ledger has it until ${buildId} polls. To be safe from a lost ledger too, set rollout.strategy to Manual in Git.`,
    );
  };
  await call((service) => service.createWorkerDeployment({ ...request, deploymentName })).catch(unlessThere);
  const deploymentVersion = { deploymentName, buildId };
  await call((service) => service.createWorkerDeploymentVersion({ ...request, deploymentVersion })).catch(unlessThere);
}

/** One call for each version, all at once. Each is waited for, so that none lands after the pass has read again. */
async function writeNotes(call: Call, action: Extract<WorkerAction, { type: 'write-notes' }>): Promise<void> {
  const { namespace, identity, deployment: deploymentName, notes } = action;
  const calls = [...new Set(notes.map(({ buildId }) => buildId))].map((buildId) => {
    const own = notes.filter((one) => one.buildId === buildId);
    const upsertEntries = Object.fromEntries(own.map(({ note }) => [noteKey(note), toPayload(note)]));
    const request = { namespace, identity, deploymentVersion: { deploymentName, buildId }, upsertEntries };
    return call((service) => service.updateWorkerDeploymentVersionMetadata(request));
  });
  await Promise.allSettled(calls);
  await Promise.all(calls);
}

function send(call: Call, action: Exclude<WorkerAction, MoveAction>): Promise<unknown> {
  const { namespace, identity, deployment: deploymentName } = action;
  const setCurrent = (
    routing: RoutingAction,
    fields: { buildId: string; ignoreMissingTaskQueues?: boolean; allowNoPollers?: true },
  ) => {
    const request = { ...routingRequest(routing), ...fields };
    return call((service) => service.setWorkerDeploymentCurrentVersion(request));
  };
  const setRamp = (
    routing: RoutingAction,
    fields: { buildId: string; percentage: number; ignoreMissingTaskQueues?: boolean },
  ) => {
    const request = { ...routingRequest(routing), ...fields };
    return call((service) => service.setWorkerDeploymentRampingVersion(request));
  };
  switch (action.type) {
    case 'delete-version': {
      const request = { namespace, identity, deploymentVersion: { deploymentName, buildId: action.buildId } };
      return call((service) => service.deleteWorkerDeploymentVersion(request)).catch(unlessGone);
    }
    case 'create-version':
      return createVersion(call, action);
    case 'write-notes':
      return writeNotes(call, action);
    case 'delete-deployment':
      return call((service) => service.deleteWorkerDeployment({ namespace, identity, deploymentName })).catch(
        unlessGone,
      );
    case 'set-manager': {
      const request = { ...routingRequest(action), managerIdentity: action.manager };
      return call((service) => service.setWorkerDeploymentManager(request));
    }
    case 'set-current':
      return setCurrent(action, { buildId: action.buildId, ignoreMissingTaskQueues: action.ignoreMissingQueues });
    case 'unset-current':
      return setCurrent(action, { buildId: '' });
    case 'park-current':
      return setCurrent(action, { buildId: action.buildId, ignoreMissingTaskQueues: true, allowNoPollers: true });
    case 'set-ramp': {
      const { buildId, percentage, ignoreMissingQueues } = action;
      return setRamp(action, { buildId, percentage, ignoreMissingTaskQueues: ignoreMissingQueues });
    }
    case 'clear-ramp':
      return setRamp(action, { buildId: '', percentage: 0 });
    case 'reclaim-queues':
      return reclaimQueues(call, action);
    case 'start-workflow': {
      const request = startRequest(action);
      return call((service) => service.startWorkflowExecution(request));
    }
  }
}

export async function writeWorker(connections: Connections, action: Exclude<WorkerAction, MoveAction>): Promise<void> {
  try {
    await send((rpc) => connections.call(action, ({ workflowService }) => rpc(workflowService)), action);
  } catch (error) {
    // Only the message tells a stale token from the other preconditions.
    const stale = hasCode(error, status.FAILED_PRECONDITION) && /conflict token/i.test(error.message);
    throw stale ? new ConflictError(messageOf(error)) : error;
  }
}
