import type { Connections } from '../../../clients/temporal/connections.js';
import { isRecordMissing, unlessGone } from '../../../clients/temporal/errors.js';
import type { DeploymentRef, Read } from '../../../core/facts.js';
import type { MoveAction } from '../actions.js';
import type { MovedRuns, MoveReads, MoveResult, RunRef } from '../facts.js';
import { afterTask, tryRun } from './move-trial.js';
import { movedRuns } from './moved-runs.js';
import { movableRuns } from './pinned-runs.js';
import type { Pin } from './pins.js';
import { originOf, pinIdentity, pinnedTo, UNPIN } from './pins.js';
import type { Place } from './places.js';
import { placeOf } from './places.js';

/** One run with no answer must not hold up the others. This many in a row mean that the build does not answer. */
const MOST_UNANSWERED = 3;

type Outcome = MoveResult['outcome'];

/** Moves runs between the builds of a deployment, and remembers what became of each. */
export class Mover {
  private readonly results = new Map<string, MoveResult[]>();
  /** For each build, the workflows that it has not answered for since it last did. */
  private readonly unanswered = new Map<string, Set<string>>();
  /** The connections whose server was seen to record who set a pin. */
  private readonly recording = new Set<string>();

  constructor(
    private readonly connections: Connections,
    private readonly now: () => number,
  ) {}

  resultsFor(ref: DeploymentRef): MoveResult[] {
    const results = this.results.get(keyOf(ref)) ?? [];
    this.results.set(keyOf(ref), results);
    return results;
  }

  async read(read: Read<keyof MoveReads>): Promise<MoveReads[keyof MoveReads]['gives']> {
    switch (read.type) {
      case 'movable':
        return movableRuns(this.connections, read);
      case 'moved':
        return this.moved(read);
      case 'move-results':
        return [...this.resultsFor(read)];
    }
  }

  moved(read: Read<'moved'>): Promise<MovedRuns> {
    return movedRuns(this.connections, read, this.now());
  }

  /** A run gets no result if a call fails. The ledger then goes on naming it, so it is looked at again. */
  write(action: MoveAction): Promise<void> {
    return action.type === 'move-runs' ? this.moveAll(action) : this.unpinAll(action, action.back);
  }

  private async moveAll(action: MoveAction): Promise<void> {
    const { from, to } = action;
    const inARow = this.unanswered.get(keyOf(action, to)) ?? new Set();
    this.unanswered.set(keyOf(action, to), inARow);
    const passedOver: string[] = [];
    for (const run of action.runs) {
      const outcome = await this.move(action, run);
      if (outcome === 'unanswered') {
        if (inARow.add(run.workflowId).size >= MOST_UNANSWERED) throw noAnswer(action, [...inARow]);
        passedOver.push(run.workflowId);
      } else if (outcome !== 'skipped') inARow.clear();
      const result = { runId: run.runId, from, to, outcome: outcome === 'unanswered' ? 'skipped' : outcome } as const;
      this.resultsFor(action).push(result);
    }
    if (passedOver.length > 0) throw noAnswer(action, passedOver);
  }

  private async unpinAll(action: MoveAction, back: boolean): Promise<void> {
    const { from, to, namespace, deployment: deploymentName } = action;
    if (back) {
      // This throws if the version has gone, since a run that went back to it would be stranded.
      const request = { namespace, deploymentVersion: { deploymentName, buildId: from } };
      await this.connections.call(
        action,
        ({ workflowService }) => workflowService.describeWorkerDeploymentVersion(request),
        'deployments',
      );
    }
    for (const run of action.runs)
      this.resultsFor(action).push({ runId: run.runId, from, to, outcome: await this.unpin(action, run, back) });
  }

  private async move(action: MoveAction, run: RunRef): Promise<Outcome | 'unanswered'> {
    const place = await placeOf(this.connections, action, run);
    if (place?.override === action.to) return this.resume(action, run);
    if (place?.pinned !== action.from) return 'skipped';
    const pin = { from: action.from, hadOverride: place.override !== undefined };
    return this.prove(action, run, place, pin, () => this.override(action, run, action.to, pinIdentity(pin)));
  }

  /** A pass that was killed may have left our pin on a run that it had not tried. */
  private async resume(action: MoveAction, run: RunRef): Promise<Outcome | 'unanswered'> {
    const place = await afterTask(this.connections, action, run);
    if (place?.override !== action.to) return 'skipped';
    const origin = await originOf(this.connections, action, run, action.to);
    if (origin.by === 'unknown') {
      // Its task keeps failing on the old build, so its next attempt is its trial.
      if (place.attempt > 1) return 'moved';
      throw new Error(
        `A worker is busy with ${run.workflowId}, so its history does not show yet who pinned it. The next sweep checks it again.`,
      );
    }
    return origin.by === 'us' && origin.from === action.from ? this.prove(action, run, place, origin) : 'skipped';
  }

  /** Leaves the pin on only if the new build can run the workflow, or if the old one cannot either. */
  private async prove(
    action: MoveAction,
    run: RunRef,
    place: Place,
    pin: Pin,
    setPin?: () => Promise<void>,
  ): Promise<Outcome | 'unanswered'> {
    let outcome: 'refused' | 'unanswered';
    try {
      await setPin?.();
      const trial = await tryRun(this.connections, action, run, place);
      if (trial === 'passed') await this.checkRecorded(action, run);
      if (trial === 'passed' || trial === 'stuck') return 'moved';
      outcome = trial === 'failed' ? 'refused' : trial;
    } catch (error) {
      // A call that failed may still have set the pin.
      const undone = await this.undo(action, run, pin);
      if (undone === 'elsewhere' && isRecordMissing(error)) return 'skipped';
      throw error;
    }
    return (await this.undo(action, run, pin)) === 'arrived' ? 'moved' : outcome;
  }

  /** A server that leaves the identity out of the event would make our pins impossible to find again. */
  private async checkRecorded(action: MoveAction, run: RunRef): Promise<void> {
    if (this.recording.has(action.connection)) return;
    const { by } = await originOf(this.connections, action, run, action.to);
    if (by === 'us') this.recording.add(action.connection);
    if (by === 'others')
      throw new Error(
        'This server does not record who pinned a workflow, so no workflow is moved. Upgrade the server.',
      );
  }

  private async unpin(action: MoveAction, run: RunRef, back: boolean): Promise<Outcome> {
    const place = await placeOf(this.connections, action, run);
    if (place?.override !== action.to) return 'skipped';
    const origin = await originOf(this.connections, action, run, action.to);
    if (origin.by !== 'us' || origin.from !== action.from) return 'skipped';
    if (place.served === action.to) await this.override(action, run, undefined, UNPIN).catch(unlessGone);
    else if (back && !origin.inherited) await this.undo(action, run, origin);
    else return 'skipped';
    return 'unpinned';
  }

  /**
   * Removes a pin that is known to be ours, without asking the history, which may not show it yet. A run that has
   * completed a task on the new build stays there, since the old one may not be able to replay that task.
   */
  private async undo(action: MoveAction, run: RunRef, pin: Pin): Promise<'back' | 'arrived' | 'elsewhere'> {
    const place = await (pin.hadOverride ? afterTask : placeOf)(this.connections, action, run);
    if (place?.override !== action.to) return 'elsewhere';
    let hasArrived = place.served === action.to;
    if (pin.hadOverride && !hasArrived) {
      await this.override(action, run, pin.from, UNPIN).catch(unlessGone);
      hasArrived = (await afterTask(this.connections, action, run))?.served === action.to;
      if (!hasArrived) return 'back';
    }
    await this.override(action, run, undefined, UNPIN).catch(unlessGone);
    return hasArrived ? 'arrived' : 'back';
  }

  private async override(
    ref: DeploymentRef,
    workflowExecution: RunRef,
    buildId: string | undefined,
    identity: string,
  ): Promise<void> {
    const request = {
      namespace: ref.namespace,
      workflowExecution,
      identity,
      workflowExecutionOptions: buildId === undefined ? {} : { versioningOverride: pinnedTo(ref, buildId) },
      updateMask: { paths: ['versioning_override'] },
    };
    await this.connections.call(ref, (to) => to.workflowService.updateWorkflowExecutionOptions(request));
  }
}

function keyOf({ connection, namespace, deployment }: DeploymentRef, buildId = ''): string {
  return JSON.stringify([connection, namespace, deployment, buildId]);
}

function noAnswer({ from, to }: MoveAction, workflowIds: readonly string[]): Error {
  return new Error(
    `No worker of ${to} replayed ${workflowIds.join(', ')} in time. Each stays on ${from}, and the next sweep tries it again. Check the workers of ${to}, and that the workflows are not paused.`,
  );
}
