import proto, { type temporal } from '@temporalio/proto';
import type { Connections } from '../../../../clients/temporal/connections.js';
import { pagesOf } from '../../../../clients/temporal/pages.js';
import { millis } from '../../../../clients/temporal/time.js';
import { describeRun, pinnedTo } from '../../deployment/backend/runs.js';
import type { DeploymentRef, RunRef } from '../../deployment/facts.js';

const { PendingActivityState: State, VersioningBehavior } = proto.temporal.api.enums.v1;
/** An activity in these states may still show its last attempt. */
const NOT_TAKEN: readonly unknown[] = [State.PENDING_ACTIVITY_STATE_SCHEDULED, State.PENDING_ACTIVITY_STATE_PAUSED];

export type Whereabouts = NonNullable<Awaited<ReturnType<Run['locate']>>>;

/** One run on the server, and the calls that a move makes about it. */
export class Run {
  readonly id: RunRef;

  constructor(
    readonly connections: Connections,
    readonly ref: DeploymentRef,
    { workflowId, runId }: RunRef,
  ) {
    this.id = { workflowId, runId };
  }

  /** A version's build ID, if it is of this deployment. */
  buildOf(version: temporal.api.deployment.v1.IWorkerDeploymentVersion | null | undefined): string | undefined {
    return (version?.deploymentName === this.ref.deployment && version.buildId) || undefined;
  }

  /** Where it is among the deployment's builds. Undefined once it has closed. */
  async locate() {
    const answer = await describeRun(this.connections, this.ref, this.id);
    if (!answer || millis(answer.workflowExecutionInfo?.closeTime) !== undefined) return undefined;
    const info = answer.workflowExecutionInfo?.versioningInfo;
    const override = this.buildOf(info?.versioningOverride?.pinned?.version);
    const served = this.buildOf(info?.deploymentVersion);
    const byCode = info?.behavior === VersioningBehavior.VERSIONING_BEHAVIOR_PINNED ? served : undefined;
    return {
      type: answer.workflowExecutionInfo?.type?.name ?? '',
      /** The build that its override pins it to. */
      override,
      /** The build that completed its last task. */
      served,
      /** The build that it is pinned to, by either. An override has no effect while a run is on its way to another. */
      pinned: info?.versionTransition ? undefined : info?.versioningOverride ? override : byCode,
      /** The attempt of its pending workflow task, or 0 if it has none. */
      attempt: answer.pendingWorkflowTask?.attempt ?? 0,
      isTaskTaken: millis(answer.pendingWorkflowTask?.startedTime) !== undefined,
      /** When the latest attempt of any pending activity was scheduled, or 0 if it has none. */
      activityAt: Math.max(0, ...answer.pendingActivities.map(({ scheduledTime }) => millis(scheduledTime) ?? 0)),
      /** For each of its activities that a worker has taken, that worker's build. */
      activitiesOn: answer.pendingActivities
        .filter(({ state, lastStartedTime }) => millis(lastStartedTime) !== undefined && !NOT_TAKEN.includes(state))
        .map(({ lastDeploymentVersion }) => this.buildOf(lastDeploymentVersion)),
    };
  }

  async *eventsFromLast() {
    const pages = pagesOf((nextPageToken) => {
      const request = { namespace: this.ref.namespace, execution: this.id, maximumPageSize: 50, nextPageToken };
      return this.connections.call(this.ref, (to) => to.workflowService.getWorkflowExecutionHistoryReverse(request));
    });
    for await (const { history } of pages) yield* history?.events ?? [];
  }

  /** With no build, it removes the override. */
  async override(buildId: string | undefined, identity: string): Promise<void> {
    const request = {
      namespace: this.ref.namespace,
      workflowExecution: this.id,
      identity,
      workflowExecutionOptions: buildId === undefined ? {} : { versioningOverride: pinnedTo(this.ref, buildId) },
      updateMask: { paths: ['versioning_override'] },
    };
    await this.connections.call(this.ref, (to) => to.workflowService.updateWorkflowExecutionOptions(request));
  }
}
