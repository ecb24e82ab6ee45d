import { setTimeout as sleep } from 'node:timers/promises';
import proto from '@temporalio/proto';
import { millis } from '../../../../clients/temporal/time.js';
import { SECOND } from '../../../../core/duration.js';
import { describeRun } from '../../deployment/backend/runs.js';
import { MOST_FAILURES, type MoveRuns } from '../facts.js';
import { failedByMove } from './failures.js';
import { POLL } from './pinner.js';
import { Run } from './run.js';

const { WorkflowExecutionStatus: Status } = proto.temporal.api.enums.v1;

/** A run can pass its first task on the new build and fail at the next, so it is watched for this long. */
const WATCH = 5 * SECOND;

/** Watches the runs that one write has set going on the new build, so that few are at risk while they may be failing. */
export class Watch {
  /** Their run IDs. */
  readonly failed = new Set<string>();
  private readonly watched = new Map<Run, number>();
  private checkedAt = 0;

  constructor(
    private readonly action: MoveRuns,
    /** Whether this process has seen a moved run do well on that build. It outlasts the write. */
    private readonly build: { hasPassed: boolean },
  ) {}

  async add(run: Run): Promise<void> {
    this.watched.set(run, performance.now() + WATCH);
    await this.check(run);
  }

  /** How many more may fail. */
  get room(): number {
    return this.action.mayFail - this.failed.size;
  }

  /** Waits until another run may be put at risk. False if none may. */
  async hasRoom(): Promise<boolean> {
    await this.waitWhile(() => this.room > 0 && this.watched.size >= this.room);
    return this.room > 0;
  }

  /** Waits for what becomes of the last runs, unless the build has done well so far. */
  finish(): Promise<void> {
    return this.waitWhile(() => this.watched.size > 0);
  }

  private async waitWhile(isAtRisk: () => boolean): Promise<void> {
    for (; ; await sleep(POLL)) {
      if (performance.now() >= this.checkedAt + POLL) {
        await Promise.all([...this.watched.keys()].map((run) => this.check(run)));
        this.checkedAt = performance.now();
      }
      if ((this.build.hasPassed && this.room >= MOST_FAILURES) || !isAtRisk()) return;
    }
  }

  private async check(run: Run): Promise<void> {
    const fate = await fateOf(run, this.action.to);
    if (fate === 'running' && performance.now() < (this.watched.get(run) ?? 0)) return;
    this.watched.delete(run);
    if (fate === 'failed') this.failed.add(run.id.runId);
    else if (fate) this.build.hasPassed = true;
  }
}

/** Undefined for a run that says nothing of the build: it has run no task there, or a person ended it. */
async function fateOf(run: Run, to: string): Promise<'running' | 'completed' | 'failed' | undefined> {
  const { connections, ref, id } = run;
  const infoOf = async (runId: string) =>
    (await describeRun(connections, ref, { ...id, runId }))?.workflowExecutionInfo;
  const own = await infoOf(id.runId);
  const info = own?.status === Status.WORKFLOW_EXECUTION_STATUS_CONTINUED_AS_NEW ? await infoOf('') : own;
  if (!info) return undefined;
  const hasArrived = run.buildOf(own?.versioningInfo?.deploymentVersion) === to;
  if (millis(info.closeTime) === undefined) return hasArrived ? 'running' : undefined;
  if (info.status === Status.WORKFLOW_EXECUTION_STATUS_COMPLETED) return hasArrived ? 'completed' : undefined;
  const last = new Run(connections, ref, { ...id, runId: info.execution?.runId ?? id.runId });
  return (await failedByMove(last, to)) ? 'failed' : undefined;
}
