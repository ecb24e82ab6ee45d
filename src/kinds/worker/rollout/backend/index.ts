import { randomUUID } from 'node:crypto';
import proto, { type temporal } from '@temporalio/proto';
import type { Connections } from '../../../../clients/temporal/connections.js';
import { toPayload } from '../../../../clients/temporal/payloads.js';
import { millis } from '../../../../clients/temporal/time.js';
import type { InputRef } from '../../../../core/intent.js';
import type { Clients } from '../../../kind.js';
import { deploymentOf, required } from '../../deployment/backend/decode.js';
import type { BackendPart } from '../../deployment/backend/part.js';
import { routingRequest, setCurrent } from '../../deployment/backend/routing.js';
import { pinnedTo } from '../../deployment/backend/runs.js';
import type { RoutingWrite } from '../../deployment/facts.js';
import { heartbeatsOf } from '../../versions/backend/heartbeats.js';
import { wasWithdrawn } from '../../versions/backend/probe-runs.js';
import type { RolloutAction, StartWorkflow } from '../actions.js';
import type { Beat, RolloutReads, WorkflowRun } from '../facts.js';
import { readFailure } from './failure.js';

export function rolloutBackend({ temporal, readInput }: Clients): BackendPart<RolloutReads, RolloutAction> {
  function setRamp(
    write: RoutingWrite,
    fields: { buildId: string; percentage: number; ignoreMissingTaskQueues?: boolean },
  ) {
    const request = { ...routingRequest(write), ...fields };
    return temporal.call(write, (to) => to.workflowService.setWorkerDeploymentRampingVersion(request));
  }
  return {
    reads: {
      failure: (read) => readFailure(temporal, read),
      'last-beats': async (read) => (await heartbeatsOf(temporal, read)).map(beatOf),
      async workflow(read) {
        const request = { namespace: read.namespace, execution: { workflowId: read.workflowId } };
        const run = runOf(await temporal.call(read, (to) => to.workflowService.describeWorkflowExecution(request)));
        return run.ending === 'terminated' && (await wasWithdrawn(temporal, read)) ? undefined : run;
      },
    },
    writes: {
      'set-current': ({ buildId, ignoreMissingQueues, ...write }) =>
        setCurrent(temporal, write, { buildId, ignoreMissingTaskQueues: ignoreMissingQueues }),
      'set-ramp': ({ buildId, percentage, ignoreMissingQueues, ...write }) =>
        setRamp(write, { buildId, percentage, ignoreMissingTaskQueues: ignoreMissingQueues }),
      'clear-ramp': (action) => setRamp(action, { buildId: '', percentage: 0 }),
      'reclaim-queues': (action) => reclaimQueues(temporal, action),
      async 'start-workflow'(action) {
        const input = action.inputFrom ? await inputIn(action.inputFrom, readInput) : action.input;
        const request = startRequest({ ...action, input });
        return temporal.call(action, (to) => to.workflowService.startWorkflowExecution(request));
      },
    },
  };
}

function beatOf(beat: temporal.api.worker.v1.IWorkerHeartbeat): Beat {
  const isBusy = [beat.activityTaskSlotsInfo, beat.nexusTaskSlotsInfo].some((slots) => slots?.currentUsedSlots);
  return { queue: beat.taskQueue ?? '', lastSeenAt: millis(beat.heartbeatTime) ?? 0, isBusy };
}

async function inputIn(ref: InputRef, readInput: Clients['readInput']): Promise<unknown> {
  if (!readInput) throw new Error(`The input is in ${ref.kind} ${ref.name}. To read it, give --cluster.`);
  const text = await readInput(ref);
  try {
    return JSON.parse(text);
  } catch {
    // The parser's own message would quote the text, which may be a secret.
    throw new Error(`Key ${ref.key} of ${ref.kind} ${ref.name} is not JSON.`);
  }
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

async function reclaimQueues(
  temporal: Connections,
  action: RoutingWrite & { readonly buildId: string },
): Promise<void> {
  const request = routingRequest(action);
  let attempts = 0;
  const unset = temporal.call(action, ({ workflowService: service }) => {
    attempts++;
    return service.setWorkerDeploymentCurrentVersion({ ...request, buildId: '' });
  });
  const { conflictToken } = await unset.catch(async (error: unknown) => {
    if (attempts < 2) throw error;
    // An attempt whose answer was lost may have unset Current, and it must not stay so.
    const now = await temporal.call(action, ({ workflowService: service }) =>
      service.describeWorkerDeployment(request),
    );
    const ours = now.workerDeploymentInfo?.lastModifierIdentity === action.identity;
    if (!ours || deploymentOf(now).current !== undefined) throw error;
    return now;
  });
  const again = { ...request, conflictToken, buildId: action.buildId, ignoreMissingTaskQueues: true };
  await temporal.call(action, ({ workflowService: service }) => service.setWorkerDeploymentCurrentVersion(again));
}

/** By the value of the protobuf enum. */
const RUN_STATES = [
  undefined,
  'running',
  'completed',
  'failed',
  'canceled',
  'terminated',
  'running',
  'timed out',
  'running',
];

function runOf(answer: temporal.api.workflowservice.v1.IDescribeWorkflowExecutionResponse): WorkflowRun {
  const info = required(answer.workflowExecutionInfo, 'the workflow');
  const state = required(RUN_STATES[info.status ?? 0], 'a known workflow status');
  const startedAt = required(millis(info.startTime), "the workflow's start time");
  if (state === 'running' || state === 'completed') return { status: state, startedAt };
  return { status: 'failed', startedAt, ending: state };
}
