import proto, { type temporal } from '@temporalio/proto';
import type { Connections } from '../../../../clients/temporal/connections.js';
import { millis } from '../../../../clients/temporal/time.js';
import { describeRun } from '../../deployment/backend/runs.js';
import type { DeploymentRef } from '../../deployment/refs.js';
import type { RunRef } from '../facts.js';

const { PendingActivityState: State, VersioningBehavior } = proto.temporal.api.enums.v1;
/** An activity in these states may still show its last attempt. */
const NOT_TAKEN: readonly unknown[] = [State.PENDING_ACTIVITY_STATE_SCHEDULED, State.PENDING_ACTIVITY_STATE_PAUSED];

/** Where an open run is, among the builds of one deployment. */
export interface Place {
  /** The build that its override pins it to. */
  readonly override?: string | undefined;
  /** The build that completed its last task. */
  readonly served?: string | undefined;
  /** The build that it is pinned to, by either. */
  readonly pinned?: string | undefined;
  /** The attempt of its pending workflow task, or 0 if it has none. */
  readonly attempt: number;
  /** A worker has taken that task. */
  readonly isTaskTaken: boolean;
  /** Its workflow type. */
  readonly type: string;
  /** When the latest attempt of any pending activity was scheduled, or 0 if it has none. */
  readonly activityAt: number;
  /** For each of its activities that a worker has taken, that worker's build. */
  readonly activitiesOn: readonly string[];
}

export function ownBuild(
  { deployment }: DeploymentRef,
  version: temporal.api.deployment.v1.IWorkerDeploymentVersion | null | undefined,
): string | undefined {
  return (version?.deploymentName === deployment && version.buildId) || undefined;
}

/** Undefined once the run has closed. */
export async function placeOf(connections: Connections, ref: DeploymentRef, run: RunRef): Promise<Place | undefined> {
  const answer = await describeRun(connections, ref, run);
  if (!answer || millis(answer.workflowExecutionInfo?.closeTime) !== undefined) return undefined;
  const info = answer.workflowExecutionInfo?.versioningInfo;
  const override = ownBuild(ref, info?.versioningOverride?.pinned?.version);
  const served = ownBuild(ref, info?.deploymentVersion);
  const byCode = info?.behavior === VersioningBehavior.VERSIONING_BEHAVIOR_PINNED ? served : undefined;
  const pinned = info?.versioningOverride ? override : byCode;
  return {
    override,
    served,
    // An override has no effect while a run is on its way to another version.
    pinned: info?.versionTransition ? undefined : pinned,
    attempt: answer.pendingWorkflowTask?.attempt ?? 0,
    isTaskTaken: millis(answer.pendingWorkflowTask?.startedTime) !== undefined,
    type: answer.workflowExecutionInfo?.type?.name ?? '',
    activityAt: Math.max(0, ...answer.pendingActivities.map(({ scheduledTime }) => millis(scheduledTime) ?? 0)),
    activitiesOn: answer.pendingActivities
      .filter(({ state, lastStartedTime }) => millis(lastStartedTime) !== undefined && !NOT_TAKEN.includes(state))
      .flatMap(({ lastDeploymentVersion }) => ownBuild(ref, lastDeploymentVersion) ?? []),
  };
}
