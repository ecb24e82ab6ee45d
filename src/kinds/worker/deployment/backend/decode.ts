import proto, { type temporal } from '@temporalio/proto';
import { millis } from '../../../../clients/temporal/time.js';
import { SECOND } from '../../../../core/duration.js';
import type { Build, Deployment, Queue, QueueRef, Version, VersionQueue, VersionStatus } from '../facts.js';

const { RoutingConfigUpdateState, VersionDrainageStatus, WorkerVersioningMode } = proto.temporal.api.enums.v1;

// Each list is indexed by the value of its protobuf enum.
const STATUSES: readonly VersionStatus[] = [
  'Unknown',
  'Inactive',
  'Current',
  'Ramping',
  'Draining',
  'Drained',
  'Created',
];
export const QUEUE_TYPES: readonly (QueueRef['queueType'] | undefined)[] = [undefined, 'workflow', 'activity', 'nexus'];

export function required<T>(value: T | null | undefined, what: string): T {
  if (value === undefined || value === null || value === '') throw new Error(`Temporal's answer lacks ${what}.`);
  return value;
}

/** Older servers send only the text form, `<deployment>.<build>`. */
export function buildOf(
  version: temporal.api.deployment.v1.IWorkerDeploymentVersion | null | undefined,
  text: string | null | undefined,
): Build | undefined {
  if (version?.deploymentName && version.buildId)
    return { deployment: version.deploymentName, buildId: version.buildId };
  if (!text || text === '__unversioned__') return undefined;
  const [, deployment, buildId] = /^([^.:]+)[.:](.+)$/s.exec(text) ?? [];
  return { deployment: required(deployment, 'a deployment name'), buildId: required(buildId, 'a build ID') };
}

export function drainedAtOf(drainage: temporal.api.deployment.v1.IVersionDrainageInfo | null | undefined) {
  const drained = drainage?.status === VersionDrainageStatus.VERSION_DRAINAGE_STATUS_DRAINED;
  return drained ? millis(drainage.lastChangedTime) : undefined;
}

function versionOf(summary: temporal.api.deployment.v1.WorkerDeploymentInfo.IWorkerDeploymentVersionSummary): Version {
  return {
    buildId: required(buildOf(summary.deploymentVersion, summary.version), 'a build ID').buildId,
    status: STATUSES[summary.status ?? 0] ?? 'Unknown',
    createdAt: millis(summary.createTime),
    drainedAt: drainedAtOf(summary.drainageInfo),
    firstActivatedAt: millis(summary.firstActivationTime),
    lastCurrentAt: millis(summary.lastCurrentTime) ?? millis(summary.currentSinceTime),
    deactivatedAt: millis(summary.lastDeactivationTime),
    isUnrouted: !summary.routingUpdateTime && !summary.firstActivationTime && !summary.lastDeactivationTime,
  };
}

export function deploymentOf(answer: temporal.api.workflowservice.v1.IDescribeWorkerDeploymentResponse): Deployment {
  const info = required(answer.workerDeploymentInfo, 'the deployment');
  const routing = info.routingConfig ?? {};
  const ramping = buildOf(routing.rampingDeploymentVersion, routing.rampingVersion)?.buildId;
  // A 32-bit float on the wire: 0.1 must come back as 0.1.
  const percentage = Number((routing.rampingVersionPercentage ?? 0).toPrecision(7));
  const rampChanges = [routing.rampingVersionChangedTime, routing.rampingVersionPercentageChangedTime];
  return {
    createdAt: millis(info.createTime),
    conflictToken: Buffer.from(answer.conflictToken ?? []).toString('base64'),
    manager: info.managerIdentity || undefined,
    propagating: info.routingConfigUpdateState === RoutingConfigUpdateState.ROUTING_CONFIG_UPDATE_STATE_IN_PROGRESS,
    current: buildOf(routing.currentDeploymentVersion, routing.currentVersion)?.buildId,
    currentChangedAt: millis(routing.currentVersionChangedTime),
    ramp: ramping !== undefined || percentage > 0 ? { buildId: ramping, percentage } : undefined,
    rampChangedAt: Math.max(...rampChanges.map((time) => millis(time) ?? 0)) || undefined,
    rampBuildChangedAt: millis(routing.rampingVersionChangedTime),
    versions: (info.versionSummaries ?? []).map(versionOf),
  };
}

export function versionQueuesOf(
  answer: temporal.api.workflowservice.v1.IDescribeWorkerDeploymentVersionResponse,
): VersionQueue[] {
  const queues = answer.versionTaskQueues ?? [];
  const { taskQueueInfos } = required(answer.workerDeploymentVersionInfo, 'the version');
  if (queues.length < (taskQueueInfos?.length ?? 0))
    throw new Error("Temporal's answer lacks the version's backlog, which needs Temporal 1.29 or later.");
  return queues.map(({ name, type, stats }) => {
    const {
      approximateBacklogCount,
      approximateBacklogAge: age,
      tasksAddRate,
    } = required(stats, `the backlog of task queue ${name}`);
    return {
      queue: required(name, 'the name of a task queue'),
      queueType: required(QUEUE_TYPES[type ?? 0], `a known type for task queue ${name}`),
      backlog: Number(approximateBacklogCount ?? 0),
      backlogAge: Number(age?.seconds ?? 0) * SECOND,
      addRate: tasksAddRate ?? 0,
    };
  });
}

export function queueOf({
  pollers,
  versioningInfo,
}: temporal.api.workflowservice.v1.IDescribeTaskQueueResponse): Queue {
  return {
    pollers: (pollers ?? []).map((poller) => {
      const { deploymentOptions: options, workerVersionCapabilities: old, identity, lastAccessTime } = poller;
      const versioned = options?.workerVersioningMode === WorkerVersioningMode.WORKER_VERSIONING_MODE_VERSIONED;
      const legacy = old?.useVersioning
        ? { deploymentName: old.deploymentSeriesName, buildId: old.buildId }
        : undefined;
      return {
        build: buildOf(versioned ? options : legacy, undefined),
        identity: identity || undefined,
        lastSeenAt: required(millis(lastAccessTime), 'the time of a poll'),
      };
    }),
    current: buildOf(versioningInfo?.currentDeploymentVersion, versioningInfo?.currentVersion),
    ramp: versioningInfo?.rampingVersionPercentage
      ? buildOf(versioningInfo.rampingDeploymentVersion, versioningInfo.rampingVersion)
      : undefined,
  };
}
