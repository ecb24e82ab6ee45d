import { setTimeout as sleep } from 'node:timers/promises';
import proto from '@temporalio/proto';
import type { Connections } from '../../../../clients/temporal/connections.js';
import { millis } from '../../../../clients/temporal/time.js';
import { SECOND } from '../../../../core/duration.js';
import { describeRun } from '../../deployment/backend/runs.js';
import { MOST_FAILURES, type MoveRuns } from '../actions.js';
import type { RunRef } from '../facts.js';
import { failedByMove } from './move-failures.js';
import { ownBuild } from './places.js';

const { WorkflowExecutionStatus: Status } = proto.temporal.api.enums.v1;

/** A run can pass its first task on the new build and fail at the next, so it is watched for this long. */
const WATCH = 5 * SECOND;
const POLL = SECOND / 4;

/** Watches the runs that one write has set going on the new build, so that few are at risk while they may be failing. */
export class Watch {
  readonly failed: RunRef[] = [];
  private readonly watched = new Map<RunRef, number>();
  private checkedAt = 0;

  /** `hasPassed`: this process has seen a moved run do well on that build. */
  constructor(
    private readonly connections: Connections,
    private readonly action: MoveRuns,
    public hasPassed: boolean,
  ) {}

  async add(run: RunRef): Promise<void> {
    this.watched.set(run, performance.now() + WATCH);
    await this.check(run);
  }

  /** Waits until another run may be put at risk. False if none may. */
  async hasRoom(): Promise<boolean> {
    const room = () => this.action.mayFail - this.failed.length;
    await this.waitWhile(() => room() > 0 && this.watched.size >= room());
    return room() > 0;
  }

  /** Waits for what becomes of the last runs, unless the build has done well so far. */
  finish(): Promise<void> {
    return this.waitWhile(() => this.watched.size > 0);
  }

  private async waitWhile(isAtRisk: () => boolean): Promise<void> {
    const isInDoubt = () => !this.hasPassed || this.action.mayFail - this.failed.length < MOST_FAILURES;
    for (; ; await sleep(POLL)) {
      if (performance.now() >= this.checkedAt + POLL) {
        await Promise.all([...this.watched.keys()].map((run) => this.check(run)));
        this.checkedAt = performance.now();
      }
      if (!isInDoubt() || !isAtRisk()) return;
    }
  }

  private async check(run: RunRef): Promise<void> {
    const fate = await this.fateOf(run);
    if (fate === 'running' && performance.now() < (this.watched.get(run) ?? 0)) return;
    this.watched.delete(run);
    if (fate === 'failed') this.failed.push(run);
    else if (fate) this.hasPassed = true;
  }

  /** Undefined for a run that says nothing of the build: it has run no task there, or a person ended it. */
  private async fateOf(run: RunRef): Promise<'running' | 'completed' | 'failed' | undefined> {
    const { connections, action } = this;
    const infoOf = async (runId: string) =>
      (await describeRun(connections, action, { ...run, runId }))?.workflowExecutionInfo;
    const own = await infoOf(run.runId);
    const isContinued = own?.status === Status.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW;
    const info = isContinued ? await infoOf('') : own;
    if (!info) return undefined;
    const hasArrived = ownBuild(action, own?.versioningInfo?.deploymentVersion) === action.to;
    if (millis(info.closeTime) === undefined) return hasArrived ? 'running' : undefined;
    if (info.status === Status.WORKFLOW_EXECUTION_STATUS_COMPLETED) return hasArrived ? 'completed' : undefined;
    const last = { ...run, runId: info.execution?.runId ?? run.runId };
    return (await failedByMove(connections, action, last, action.to)) ? 'failed' : undefined;
  }
}
