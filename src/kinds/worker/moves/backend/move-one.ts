import type { Connections } from '../../../../clients/temporal/connections.js';
import { isRecordMissing, unlessGone } from '../../../../clients/temporal/errors.js';
import { pinnedTo } from '../../deployment/backend/runs.js';
import type { DeploymentRef } from '../../deployment/refs.js';
import type { MoveRuns, RunsAction } from '../actions.js';
import type { RunRef } from '../facts.js';
import { afterTask, tryRun } from './move-trial.js';
import type { WakeReader } from './move-waking.js';
import { originOf, type Pin, pinIdentity, UNPIN } from './pins.js';
import { type Place, placeOf } from './places.js';

type Moved = 'moved' | 'untested' | 'refused' | 'skipped' | 'deferred' | 'unanswered';

/** Sets and removes our pin on one run. */
export class Pinner {
  /** The connections whose server was seen to record who set a pin. */
  private readonly recording = new Set<string>();

  constructor(
    private readonly connections: Connections,
    private readonly wakes: WakeReader,
  ) {}

  /** Without `mayRisk`, a run that may get no trial, or is about to wake, is left alone. */
  async move(action: MoveRuns, run: RunRef, mayRisk: boolean): Promise<Moved> {
    const place = await placeOf(this.connections, action, run);
    if (place?.override === action.to) return this.resume(action, run);
    if (place?.pinned !== action.from) return 'skipped';
    const source = { ...action, buildId: action.from };
    const isWaking = action.soon !== undefined && (await this.wakes(source, run, place, action.soon)) !== undefined;
    if ((place.attempt > 1 || isWaking) && !mayRisk) return 'deferred';
    const pin = { from: action.from, hadOverride: place.override !== undefined };
    const moved = await this.prove(action, run, place, pin, () =>
      this.override(action, run, action.to, pinIdentity(pin)),
    );
    return moved === 'moved' && isWaking ? 'untested' : moved;
  }

  /** A pass that was killed may have left our pin on a run that it had not tried. */
  private async resume(action: RunsAction, run: RunRef): Promise<Moved> {
    const place = await afterTask(this.connections, action, run);
    if (place?.override !== action.to) return 'skipped';
    const origin = await originOf(this.connections, action, run, action.to);
    if (origin.by === 'unknown') {
      // Its task keeps failing on the old build, so its next attempt is its trial.
      if (place.attempt > 1) return 'untested';
      throw new Error(
        `A worker is busy with ${run.workflowId}, so its history does not show yet who pinned it. The next sweep checks it again.`,
      );
    }
    return origin.by === 'us' && origin.from === action.from ? this.prove(action, run, place, origin) : 'skipped';
  }

  /** Leaves the pin on only if the new build can run the workflow, or if the old one cannot either. */
  private async prove(
    action: RunsAction,
    run: RunRef,
    place: Place,
    pin: Pin,
    setPin?: () => Promise<void>,
  ): Promise<Moved> {
    let outcome: 'refused' | 'unanswered';
    try {
      await setPin?.();
      const trial = await tryRun(this.connections, action, run, place);
      if (trial === 'passed') await this.checkRecorded(action, run);
      if (trial === 'passed' || trial === 'stuck') return trial === 'passed' ? 'moved' : 'untested';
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
  private async checkRecorded(action: RunsAction, run: RunRef): Promise<void> {
    if (this.recording.has(action.connection)) return;
    const { by } = await originOf(this.connections, action, run, action.to);
    if (by === 'us') this.recording.add(action.connection);
    if (by === 'others')
      throw new Error(
        'This server does not record who pinned a workflow, so no workflow is moved. Upgrade the server.',
      );
  }

  async unpin(action: RunsAction, run: RunRef, back: boolean): Promise<'unpinned' | 'skipped'> {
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
  private async undo(action: RunsAction, run: RunRef, pin: Pin): Promise<'back' | 'arrived' | 'elsewhere'> {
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
