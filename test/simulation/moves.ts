import { DAY } from '../../src/core/duration.js';
import type { Build, RunRef } from '../../src/kinds/worker/deployment/facts.js';
import type { MoveAction, MoveResult, MoveRuns, RunsAction } from '../../src/kinds/worker/moves/facts.js';
import type { MoveFields, RunSetup } from './move-history.js';
import { isSame, type Run, versionIn } from './temporal.js';
import type { World } from './world.js';

export const WORKFLOW_TYPE = 'long';

/** A pin of ours, as the run's history shows it. */
export interface Pin {
  readonly from: string;
  readonly hadOverride: boolean;
  readonly inherited?: boolean;
  /** The ledger was lost or put back while it stood. */
  forgotten?: boolean;
}

/** A long-lived run, which a move may take. */
export interface LongRun extends RunSetup {
  readonly runId: string;
  readonly run: Run & { pinned: Build };
  readonly startedAt: number;
  /** The build that it began on, which can always run it. */
  readonly home: string;
  /** The build that completed its last task. */
  served?: string;
  /** Every build that has completed a task of it. */
  used: string[];
  override?: string;
  /** Our pins, the one in force last. Each was set on top of the one before. */
  pins: Pin[];
  /** It has had a pin of ours, and it has completed a task on another build than its first. */
  wasPinned?: boolean;
  hasLeft?: boolean;
  hasTask?: boolean;
  isFailing?: boolean;
  starts?: MoveFields['starts'];
}

/** What a version has done to the runs that were moved to it. */
interface Harm {
  readonly failed: (RunRef & { readonly at: number; isListed?: boolean })[];
  /** What its metadata says. */
  noted: readonly RunRef[];
}

/** Makes one call to the server, which a fault may cut. */
export type Call = (label: string, effect: () => void) => void;

/** The long-lived runs and their tasks, and the writes of a move as its backend makes them. */
export class Moves {
  private all: LongRun[] = [];
  /** The builds whose workers run a long activity. */
  private activities: Build[] = [];
  private made = 0;
  /** By the version's record, so that it goes with that. */
  private readonly harms = new Map<object | undefined, Harm>();

  constructor(private readonly world: World) {}

  get open(): LongRun[] {
    if (this.all.length > 0) this.all = this.all.filter(({ run }) => this.world.home?.runs.includes(run));
    return this.all;
  }

  start(pinned: Build, queue: string, setup: RunSetup): LongRun {
    const run = { queue, queueType: 'workflow', queued: false, counted: true, pinned, takenBy: pinned } as const;
    const { buildId } = pinned;
    const place = { home: buildId, served: buildId, used: [buildId], override: setup.overridden && buildId, pins: [] };
    const made: LongRun = { ...setup, ...place, runId: `run-${++this.made}`, run, startedAt: ++this.world.now };
    this.world.home?.runs.push(run);
    this.all.push(made);
    return made;
  }

  wake(starts?: MoveFields['starts']): void {
    for (const one of this.open) one.hasTask = true;
    const parent = this.open.find(({ pins, breaks }) => pins.length > 0 && !breaks);
    if (parent) parent.starts = starts;
  }

  /** Visibility catches up, and workers run the tasks that wait for them. */
  tick(): void {
    for (const { failed } of this.harms.values())
      for (const one of failed) one.isListed = this.world.now < one.at + DAY;
    for (const one of [...this.open]) {
      const { pinned } = one.run;
      one.run.shownOn = undefined;
      if (!(one.hasTask || one.busy) || !this.isServed(pinned)) continue;
      if (this.failsNow(one)) continue;
      one.isFailing = one.breaks !== undefined && pinned.buildId !== one.home;
      one.hasTask = one.isFailing;
      if (one.isFailing) continue;
      one.served = pinned.buildId;
      if (!one.used.includes(one.served)) one.used.push(one.served);
      one.hasLeft ||= one.served !== one.home;
      if (one.starts) this.startNext(one);
    }
    this.activities = this.activities.filter((build) => this.isServed(build));
  }

  startActivity(build: Build): void {
    if (this.isServed(build)) this.activities.push(build);
  }

  endActivities(): void {
    this.activities = [];
  }

  busySlots(build: Build): number {
    return this.activities.filter((one) => isSame(one, build)).length;
  }

  /** Adds what became of each run to `results`, which last as long as the process. */
  write(action: MoveAction, call: Call, results: MoveResult[]): void {
    if (action.type === 'note-failures') {
      const harm = this.harmOf({ ...action, buildId: action.to });
      call(`note the failures on ${action.to}`, () => Object.assign(harm, { noted: action.runs }));
      return;
    }
    const { from, to } = action;
    const isBack = action.type === 'unpin-runs' && action.back;
    if (isBack && !this.exists({ ...action, buildId: from })) throw new Error('no such version');
    let failed = 0;
    for (const run of action.runs) {
      const one = this.open.find((each) => each.runId === run.runId);
      let outcome: MoveResult['outcome'] = 'skipped';
      if (one && action.type === 'unpin-runs') outcome = this.unpin(action, one, call, isBack);
      else if (one && action.type === 'move-runs')
        outcome = failed < action.mayFail ? this.move(action, one, call, results) : 'deferred';
      if (outcome === 'failed') failed++;
      this.world.count(`run ${outcome}`);
      results.push({ ...run, from, to, outcome, type: WORKFLOW_TYPE });
    }
  }

  harmOf({ deployment, buildId }: Build): Harm {
    const version = versionIn(this.world.home?.deployments.get(deployment), buildId);
    const harm = this.harms.get(version) ?? { failed: [], noted: [] };
    this.harms.set(version, harm);
    return harm;
  }

  /** The failures on a build that the server can tell of. */
  failuresOn(build: Build): RunRef[] {
    const { failed, noted } = this.harmOf(build);
    const isKnown = ({ runId, isListed }: Harm['failed'][number]) =>
      isListed || noted.some((one) => one.runId === runId);
    return failed.filter(isKnown).map(({ workflowId, runId }) => ({ workflowId, runId }));
  }

  exists({ deployment, buildId }: Build): boolean {
    return versionIn(this.world.home?.deployments.get(deployment), buildId) !== undefined;
  }

  isServed(build: Build): boolean {
    return this.world.home?.pollers.some((poller) => poller.alive && isSame(poller.build, build)) ?? false;
  }

  /** Runs the pending task of a run that its build fails, if it is one. */
  private failsNow(one: LongRun): boolean {
    const { runId, run, breaks, home, hasTask, busy } = one;
    if (breaks !== 'run' || run.pinned.buildId === home || !(hasTask || busy)) return false;
    this.harmOf(run.pinned).failed.push({ workflowId: runId, runId, at: this.world.now });
    this.world.home?.end((each) => each === run);
    this.world.count('a moved run fails');
    return true;
  }

  private move(action: MoveRuns, one: LongRun, call: Call, results: readonly MoveResult[]): MoveResult['outcome'] {
    const { from, to, deployment } = action;
    const isOurs = hasPinOf(action, one);
    if (!isOurs && one.run.pinned.buildId !== from) return 'skipped';
    try {
      if (!isOurs) {
        this.world.moveRules.checkPin(action, results);
        call(`pin ${one.runId} to ${to}`, () => {
          if (!this.exists({ deployment, buildId: to })) throw new Error('no such version');
          one.pins.push({ from, hadOverride: one.override !== undefined });
          one.wasPinned = true;
          this.override(one, to);
        });
      }
      call(`replay ${one.runId}`, () => {
        if (!this.isServed({ deployment, buildId: to })) throw new Error('no poller');
      });
      if (this.failsNow(one)) return 'failed';
      if (one.breaks !== 'replay' || to === one.home) return 'moved';
    } catch (error) {
      this.unpin(action, one, call, true);
      throw error;
    }
    this.unpin(action, one, call, true);
    return 'refused';
  }

  private unpin(action: RunsAction, one: LongRun, call: Call, back: boolean): MoveResult['outcome'] {
    if (!hasPinOf(action, one)) return 'skipped';
    const { inherited, hadOverride, from } = pinOf(one);
    const hasArrived = one.served === action.to || inherited;
    if (!hasArrived && !back) return 'skipped';
    call(`unpin ${one.runId}`, () => {
      const restored = !hasArrived && hadOverride ? from : undefined;
      one.pins = restored ? one.pins.slice(0, -1) : [];
      this.override(one, restored);
    });
    return 'unpinned';
  }

  private override(one: LongRun, buildId: string | undefined): void {
    const { run } = one;
    run.shownOn ??= run.pinned;
    // A run that has had no task yet has also inherited its parent's version.
    run.pinned = { ...run.pinned, buildId: buildId ?? one.served ?? run.pinned.buildId };
    [one.override, one.isFailing] = [buildId, false];
  }

  /** A child or a continue-as-new inherits the override, and has had no task yet. */
  private startNext(parent: LongRun): void {
    const next = this.start(parent.run.pinned, parent.run.queue, {});
    const pins = parent.pins.slice(-1).map((pin) => ({ ...pin, inherited: true }));
    if (pins.length > 0) {
      Object.assign(next, { served: undefined, used: [], override: parent.override, pins, hasTask: true });
      this.world.count('a pin is inherited');
    }
    if (parent.starts === 'continue-as-new') this.world.home?.end((run) => run === parent.run);
    parent.starts = undefined;
  }
}

export function pinOf({ pins }: LongRun): Pin {
  return pins.at(-1) as Pin;
}

function hasPinOf({ from, to }: RunsAction, one: LongRun): boolean {
  return one.override === to && pinOf(one)?.from === from;
}
