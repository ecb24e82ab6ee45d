import { setTimeout as sleep } from 'node:timers/promises';
import { status } from '@grpc/grpc-js';
import proto from '@temporalio/proto';
import type { Connections } from '../../../clients/temporal/connections.js';
import { hasCode, isRecordMissing, unlessGone } from '../../../clients/temporal/errors.js';
import { millis } from '../../../clients/temporal/time.js';
import { sortedBy } from '../../../core/canonical.js';
import { MINUTE, SECOND } from '../../../core/duration.js';
import type { DeploymentRef, Read } from '../../../core/facts.js';
import type { MoveAction } from '../actions.js';
import type { MovedRun, MovedRuns, MoveResult, RunRef } from '../facts.js';
import type { buildOf } from './decode.js';
import { listRuns, pinnedQuery, timeLiteral } from './pinned-runs.js';
import type { Pin } from './pins.js';
import { findPin, pinIdentity, UNPIN } from './pins.js';
import { describeRun } from './runs.js';

/** Every SDK answers this query, and a worker must replay the run to do so. */
const REPLAY_QUERY = '__temporal_workflow_metadata';
/** A run whose task is failing cannot be queried. It gets this long to complete that task on the new build. */
const TASK_PATIENCE = 10 * SECOND;
/** One failure may be that of a task which the old build had already begun. */
const FAILING_ATTEMPT = 3;
const MOST_LISTED = 1000;
/** Visibility may show a new run this late. */
const LAG = MINUTE;
const PINNED = proto.temporal.api.workflow.v1.VersioningOverride.PinnedOverrideBehavior.PINNED_OVERRIDE_BEHAVIOR_PINNED;

/** Where an open run is, by build. */
interface Place {
  /** The build that its override pins it to. */
  readonly override?: string | undefined;
  /** The build that completed its last task. */
  readonly served?: string | undefined;
  /** The build that it is pinned to, by either. */
  readonly pinned?: string | undefined;
  readonly attempt: number;
}

/** Moves runs between the builds of a deployment, and remembers what became of each. */
export class Mover {
  private readonly results = new Map<string, MoveResult[]>();
  private isPinRecorded = false;

  constructor(
    private readonly connections: Connections,
    private readonly now: () => number,
  ) {}

  resultsFor({ connection, namespace, deployment }: DeploymentRef): MoveResult[] {
    const key = JSON.stringify([connection, namespace, deployment]);
    const results = this.results.get(key) ?? [];
    this.results.set(key, results);
    return results;
  }

  async write(action: MoveAction): Promise<void> {
    const { from, to, namespace, deployment: deploymentName } = action;
    if (action.type === 'unpin-runs' && action.back) {
      // This throws if the version has gone, since a run that went back to it would be stranded.
      const request = { namespace, deploymentVersion: { deploymentName, buildId: from } };
      await this.connections.call(
        action,
        (to) => to.workflowService.describeWorkerDeploymentVersion(request),
        'deployments',
      );
    }
    for (const run of action.runs) {
      const outcome =
        action.type === 'move-runs' ? await this.move(action, run) : await this.unpin(action, run, action.back);
      this.resultsFor(action).push({ runId: run.runId, from, to, outcome });
    }
  }

  /** Finds our pins among the runs on a version. */
  async moved(read: Read<'moved'>): Promise<MovedRuns> {
    const { skipAfter, skipUntil, buildId } = read;
    const readAt = this.now();
    const outside =
      skipAfter && skipUntil
        ? ` AND (StartTime <= ${timeLiteral(skipAfter + 1)} OR StartTime > ${timeLiteral(skipUntil)})`
        : '';
    const totals = new Map<string, number>();
    const groups = new Map<string, MovedRun[]>();
    let [newest, firstInherited] = [0, Number.POSITIVE_INFINITY];
    for await (const page of listRuns(this.connections, read, pinnedQuery(read) + outside, 200)) {
      const look = async ({ workflowId, runId, startedAt }: (typeof page)[number]) => {
        newest = Math.max(newest, startedAt);
        const place = await this.placeOf(read, { workflowId, runId });
        const pin =
          place?.override === buildId
            ? await findPin(this.connections, read, { workflowId, runId }).catch(unlessGone)
            : undefined;
        if (!place || !pin) return;
        if (pin.inherited) firstInherited = Math.min(firstInherited, startedAt);
        const state = stateOf(place, pin);
        const group = groups.get(`${state} ${pin.from}`) ?? [];
        if (group.length < MOST_LISTED) group.push({ workflowId, runId, from: pin.from, state });
        groups.set(`${state} ${pin.from}`, group);
        totals.set(pin.from, (totals.get(pin.from) ?? 0) + 1);
      };
      await Promise.all(page.map(look));
    }
    return {
      readAt,
      totals: [...totals].map(([from, runs]) => ({ from, runs })),
      runs: sortedBy([...groups.values()].flat(), ({ runId }) => runId),
      checkedUntil: Math.min(newest, firstInherited) - LAG,
    };
  }

  private async move(action: MoveAction, run: RunRef): Promise<MoveResult['outcome']> {
    const { from, to } = action;
    const place = await this.placeOf(action, run);
    // A pass that was killed may have left our pin on it, with the replay still to make.
    const isOurs = place?.override === to && (await findPin(this.connections, action, run))?.from === from;
    if (!isOurs && place?.pinned !== from) return 'skipped';
    try {
      if (!isOurs)
        await this.override(action, run, to, pinIdentity({ from, hadOverride: place?.override !== undefined }));
      if (await this.replays(action, run)) return await this.checkRecorded(action, run, place?.override);
    } catch (error) {
      if (isRecordMissing(error) && !(await this.placeOf(action, run))) return 'skipped';
      await this.unpin(action, run, true);
      throw error;
    }
    await this.unpin(action, run, true);
    return 'refused';
  }

  /** A server that leaves the identity out of the event would make our pins impossible to find again. */
  private async checkRecorded(action: MoveAction, run: RunRef, former: string | undefined): Promise<'moved'> {
    this.isPinRecorded ||= (await findPin(this.connections, action, run)) !== undefined;
    if (this.isPinRecorded) return 'moved';
    await this.override(action, run, former, UNPIN);
    throw new Error('This server does not record who pinned a workflow, so no run is moved. Upgrade it.');
  }

  private async replays(action: MoveAction, execution: RunRef): Promise<boolean> {
    const request = { namespace: action.namespace, execution, query: { queryType: REPLAY_QUERY } };
    try {
      await this.connections.call(action, (to) => to.workflowService.queryWorkflow(request));
      return true;
    } catch (error) {
      if (hasCode(error, status.INVALID_ARGUMENT)) return false;
      if (!hasCode(error, status.FAILED_PRECONDITION)) throw error;
      for (const end = performance.now() + TASK_PATIENCE; performance.now() < end; await sleep(250)) {
        const place = await this.placeOf(action, execution);
        if (!place || place.served === action.to) return true;
        if (place.attempt < FAILING_ATTEMPT) continue;
        if ((await findPin(this.connections, action, execution))?.failedSince) return false;
      }
      throw error;
    }
  }

  private async unpin(action: MoveAction, run: RunRef, back: boolean): Promise<MoveResult['outcome']> {
    const place = await this.placeOf(action, run);
    const pin = place?.override === action.to ? await findPin(this.connections, action, run) : undefined;
    if (!place || pin?.from !== action.from) return 'skipped';
    const hasArrived = place.served === action.to;
    if (!hasArrived && (!back || pin.inherited)) return 'skipped';
    await this.override(action, run, !hasArrived && pin.hadOverride ? pin.from : undefined, UNPIN).catch(unlessGone);
    return 'unpinned';
  }

  private async override(
    ref: DeploymentRef,
    workflowExecution: RunRef,
    buildId: string | undefined,
    identity: string,
  ): Promise<void> {
    const pinned = { behavior: PINNED, version: { deploymentName: ref.deployment, buildId: buildId ?? '' } };
    const request = {
      namespace: ref.namespace,
      workflowExecution,
      identity,
      workflowExecutionOptions: buildId === undefined ? {} : { versioningOverride: { pinned } },
      updateMask: { paths: ['versioning_override'] },
    };
    await this.connections.call(ref, (to) => to.workflowService.updateWorkflowExecutionOptions(request));
  }

  /** Undefined once it has closed. */
  private async placeOf(ref: DeploymentRef, run: RunRef): Promise<Place | undefined> {
    const answer = await describeRun(this.connections, ref, run);
    if (!answer || millis(answer.workflowExecutionInfo?.closeTime) !== undefined) return undefined;
    const info = answer.workflowExecutionInfo?.versioningInfo;
    const own = (version: Parameters<typeof buildOf>[0]) =>
      (version?.deploymentName === ref.deployment && version.buildId) || undefined;
    const [override, served] = [own(info?.versioningOverride?.pinned?.version), own(info?.deploymentVersion)];
    const isPinned = info?.behavior === proto.temporal.api.enums.v1.VersioningBehavior.VERSIONING_BEHAVIOR_PINNED;
    // An override has no effect while a run is on its way to another version.
    const pinned = info?.versionTransition
      ? undefined
      : info?.versioningOverride
        ? override
        : isPinned
          ? served
          : undefined;
    return { override, served, pinned, attempt: answer.pendingWorkflowTask?.attempt ?? 0 };
  }
}

function stateOf({ override, served, attempt }: Place, { inherited, failedSince }: Pin): MovedRun['state'] {
  if (served === override) return 'arrived';
  if (inherited) return 'starting';
  return attempt >= FAILING_ATTEMPT && failedSince ? 'failing' : 'waiting';
}
