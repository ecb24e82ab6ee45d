import { setTimeout as sleep } from 'node:timers/promises';
import { status } from '@grpc/grpc-js';
import { hasCode, isRecordMissing, unlessGone } from '../../../../clients/temporal/errors.js';
import { SECOND } from '../../../../core/duration.js';
import { queryForReplay } from '../../deployment/backend/runs.js';
import { originOf, type Pin, pinIdentity, UNPIN } from './pins.js';
import type { Run, Whereabouts } from './run.js';

/** A little longer than the default timeout of a workflow task. */
const TRIAL_TIMEOUT = 15 * SECOND;
export const POLL = SECOND / 4;
/** After this attempt Temporal lengthens a failing task's timeout, up to ten minutes. */
const LAST_SHORT_ATTEMPT = 3;

/**
 * What the new build made of a run that is pinned to it. `untested`: the old build still holds a task that keeps failing,
 * so the new one gets its turn only when that times out. `unanswered`: nothing was learnt. A run that has closed counts
 * as `moved` here, and the watch that follows says how it closed.
 */
type Trial = 'moved' | 'refused' | 'untested' | 'unanswered';

/** Sets and removes our pin on one run. */
export class Pinner {
  constructor(
    private readonly run: Run,
    private readonly builds: { readonly from: string; readonly to: string },
    /** Shared among the runs, so that the server is asked only until it has been seen to record who set a pin. */
    private readonly server = { recordsPins: false },
  ) {}

  /** Pins a run that is at `now`, and leaves the pin on only if the new build can run it, or if the old one cannot either. */
  async move(now: Whereabouts | undefined): Promise<Trial | 'skipped'> {
    const { from, to } = this.builds;
    if (now?.override === to) return this.resume();
    return now?.pinned === from ? this.prove(now, { from, hadOverride: now.override !== undefined }) : 'skipped';
  }

  async unpin(back: boolean): Promise<'unpinned' | 'skipped'> {
    const { from, to } = this.builds;
    const now = await this.run.locate();
    if (now?.override !== to) return 'skipped';
    const origin = await originOf(this.run, to);
    if (origin.by !== 'us' || origin.from !== from) return 'skipped';
    // A run that inherited the pin has no history on the old build, so it needs no task first. A short cron run would
    // never be seen open after one.
    if (now.served === to || origin.inherited) await this.run.override(undefined, UNPIN).catch(unlessGone);
    else if (back) await this.undo(origin);
    else return 'skipped';
    return 'unpinned';
  }

  /** A pass that was killed may have left our pin on a run that it had not tried. */
  private async resume(): Promise<Trial | 'skipped'> {
    const { from, to } = this.builds;
    const now = await this.afterTask();
    if (now?.override !== to) return 'skipped';
    const origin = await originOf(this.run, to);
    if (origin.by !== 'unknown')
      return origin.by === 'us' && origin.from === from ? this.prove(now, origin) : 'skipped';
    // Its task keeps failing on the old build, so its next attempt is its trial.
    if (now.attempt > 1) return 'untested';
    throw new Error(
      `A worker is busy with ${this.run.id.workflowId}, so its history does not show yet who pinned it. The next sweep checks it again.`,
    );
  }

  private async prove(now: Whereabouts, pin: Pin): Promise<Trial | 'skipped'> {
    let trial: Trial;
    try {
      if (now.override !== this.builds.to) await this.run.override(this.builds.to, pinIdentity(pin));
      trial = await this.tryOut(now);
      if (trial === 'moved' && !this.server.recordsPins) await this.checkRecorded();
      if (trial === 'moved' || trial === 'untested') return trial;
    } catch (error) {
      // A call that failed may still have set the pin.
      if ((await this.undo(pin)) === 'elsewhere' && isRecordMissing(error)) return 'skipped';
      throw error;
    }
    return (await this.undo(pin)) === 'arrived' ? 'moved' : trial;
  }

  /** Tries the run on the build that it is pinned to: by its own pending task if it has one, or else by a query. */
  private async tryOut(before: Whereabouts): Promise<Trial> {
    const end = performance.now() + TRIAL_TIMEOUT;
    for (let now: Whereabouts | undefined = before; ; await sleep(POLL)) {
      const replay = now.attempt === 0 ? await replayRun(this.run) : undefined;
      if (replay) return replay;
      now = await this.run.locate();
      if (!now || now.served === this.builds.to) return 'moved';
      const isOver = performance.now() >= end;
      if (now.attempt > 1) {
        const origin = await originOf(this.run, this.builds.to);
        // A refusal lasts, so a task that only timed out, as on a busy worker, is not enough for one.
        if (origin.by === 'us' && origin.trouble === 'failed') return 'refused';
        if (origin.by === 'unknown' && (isOver || now.attempt > LAST_SHORT_ATTEMPT)) return 'untested';
      }
      if (isOver) return 'unanswered';
    }
  }

  /** A server that leaves the identity out of the event would make our pins impossible to find again. */
  private async checkRecorded(): Promise<void> {
    const { by } = await originOf(this.run, this.builds.to);
    this.server.recordsPins = by === 'us';
    if (by !== 'others') return;
    throw new Error('This server does not record who pinned a workflow, so no workflow is moved. Upgrade the server.');
  }

  /**
   * Removes a pin that is known to be ours, without asking the history, which may not show it yet. A run that has
   * completed a task on the new build stays there, since the old one may not be able to replay that task.
   */
  private async undo(pin: Pin): Promise<'back' | 'arrived' | 'elsewhere'> {
    const { to } = this.builds;
    const now = await (pin.hadOverride ? this.afterTask() : this.run.locate());
    if (now?.override !== to) return 'elsewhere';
    let hasArrived = now.served === to;
    if (pin.hadOverride && !hasArrived) {
      await this.run.override(pin.from, UNPIN).catch(unlessGone);
      hasArrived = (await this.afterTask())?.served === to;
      if (!hasArrived) return 'back';
    }
    await this.run.override(undefined, UNPIN).catch(unlessGone);
    return hasArrived ? 'arrived' : 'back';
  }

  /** Waits a while for a worker to end its first attempt at the run's task. Gives where the run is then. */
  private async afterTask(): Promise<Whereabouts | undefined> {
    for (const end = performance.now() + TRIAL_TIMEOUT; ; await sleep(POLL)) {
      const now = await this.run.locate();
      if (!now?.isTaskTaken || now.attempt > 1 || performance.now() >= end) return now;
    }
  }
}

/** Undefined if the query timed out, or if a task of the run is in its way. */
async function replayRun({ connections, ref, id }: Run): Promise<Trial | undefined> {
  try {
    const answer = await queryForReplay(connections, ref, id);
    // Temporal rejects the query of a paused run, which no worker has then seen.
    return answer ? (answer.queryRejected ? 'unanswered' : 'moved') : undefined;
  } catch (error) {
    // A failed query carries the worker's own words, which may hold the user's data.
    if (hasCode(error, status.INVALID_ARGUMENT)) return 'refused';
    if (hasCode(error, status.UNKNOWN, status.INTERNAL))
      throw new Error(`The replay of ${id.workflowId} ended in an error (${status[error.code]}).`);
    if (!hasCode(error, status.FAILED_PRECONDITION) || !error.details.has('WorkflowNotReadyFailure')) throw error;
    // A run that waits for its first task, as a cron run does, has no history to replay.
    return /not scheduled/i.test(error.message) ? 'moved' : undefined;
  }
}
