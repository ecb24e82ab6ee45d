import { MINUTE } from '../../src/core/duration.js';
import type { Read } from '../../src/core/facts.js';
import type { MoveAction } from '../../src/kinds/worker/actions.js';
import type { Build, MovedRun, MovedRuns, MoveResult } from '../../src/kinds/worker/facts.js';
import type { MoveFields, RunSetup } from './move-history.js';
import { isSame, type Run, versionIn } from './temporal.js';
import type { World } from './world.js';

/** A pin of ours, as the run's history shows it. */
export interface Pin {
  readonly from: string;
  readonly to: string;
  readonly hadOverride: boolean;
  readonly inherited?: boolean;
  /** The ledger that knew of it was lost, and no pass has had a move in Git since. */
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

/** Makes one call to the server, which a fault may cut. */
export type Call = (label: string, effect: () => void) => void;

/** The long-lived runs and their tasks, and the reads and writes of a move as `backend/moves.ts` makes them. */
export class Moves {
  private all: LongRun[] = [];
  /** The builds whose workers run a long activity. */
  private activities: Build[] = [];
  private made = 0;

  constructor(private readonly world: World) {}

  get open(): LongRun[] {
    if (this.all.length > 0) this.all = this.all.filter(({ run }) => this.world.home?.runs.includes(run));
    return this.all;
  }

  start(pinned: Build, queue: string, setup: RunSetup): LongRun {
    const run = { queue, queueType: 'workflow', queued: false, counted: true, pinned, takenBy: pinned } as const;
    const { buildId } = pinned;
    const place = { home: buildId, served: buildId, override: setup.overridden && buildId, pins: [] };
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
    for (const one of [...this.open]) {
      const { pinned } = one.run;
      one.run.shownOn = undefined;
      if (!(one.hasTask || one.busy) || !this.isServed(pinned)) continue;
      one.isFailing = one.breaks !== undefined && pinned.buildId !== one.home;
      one.hasTask = one.isFailing;
      if (one.isFailing) continue;
      one.served = pinned.buildId;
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

  movable(read: Read<'movable'>) {
    const runs = this.listedOn(read)
      .filter(({ run }) => read.queues.includes(run.queue))
      .map(({ runId, startedAt }) => ({ workflowId: runId, runId, startedAt }));
    return { total: runs.length, runs };
  }

  moved(read: Read<'moved'>): MovedRuns {
    const { skipAfter = 0, skipUntil = 0 } = read;
    const listed = this.listedOn(read).filter(({ startedAt }) => startedAt <= skipAfter || startedAt > skipUntil);
    const pinned = listed.filter(({ override, pins }) => override === read.buildId && pins.length > 0);
    const runs = pinned.map((one) => ({
      workflowId: one.runId,
      runId: one.runId,
      from: pinOf(one).from,
      state: stateOf(one),
    }));
    const newest = Math.max(0, ...listed.map(({ startedAt }) => startedAt));
    const heirs = pinned.filter((one) => pinOf(one).inherited).map(({ startedAt }) => startedAt);
    return {
      readAt: this.world.now + (this.world.setup.skew ?? 0) * MINUTE,
      totals: [...new Set(runs.map(({ from }) => from))].map((from) => ({
        from,
        runs: runs.filter((run) => run.from === from).length,
      })),
      runs,
      checkedUntil: Math.min(newest, ...heirs) - MINUTE,
    };
  }

  /** Adds what became of each run to `results`, which last as long as the process. */
  write(action: MoveAction, call: Call, results: MoveResult[]): void {
    const { from, to } = action;
    const isBack = action.type === 'unpin-runs' && action.back;
    if (isBack && !this.exists({ ...action, buildId: from })) throw new Error('no such version');
    for (const { runId } of action.runs) {
      const one = this.open.find((each) => each.runId === runId);
      const outcome = !one
        ? 'skipped'
        : action.type === 'move-runs'
          ? this.move(action, one, call)
          : this.unpin(action, one, call, isBack);
      this.world.count(`run ${outcome}`);
      results.push({ runId, from, to, outcome });
    }
  }

  exists({ deployment, buildId }: Build): boolean {
    return versionIn(this.world.home?.deployments.get(deployment), buildId) !== undefined;
  }

  isServed(build: Build): boolean {
    return this.world.home?.pollers.some((poller) => poller.alive && isSame(poller.build, build)) ?? false;
  }

  private move(action: MoveAction, one: LongRun, call: Call): MoveResult['outcome'] {
    const { from, to, deployment } = action;
    const isOurs = hasPinOf(action, one);
    if (!isOurs && one.run.pinned.buildId !== from) return 'skipped';
    try {
      if (!isOurs) {
        call(`pin ${one.runId} to ${to}`, () => {
          if (!this.exists({ deployment, buildId: to })) throw new Error('no such version');
          one.pins.push({ from, to, hadOverride: one.override !== undefined });
          one.wasPinned = true;
          this.override(one, to);
        });
      }
      call(`replay ${one.runId}`, () => {
        if (!this.isServed({ deployment, buildId: to })) throw new Error('no poller');
      });
      if (one.breaks !== 'replay' || to === one.home) return 'moved';
    } catch (error) {
      this.unpin(action, one, call, true);
      throw error;
    }
    this.unpin(action, one, call, true);
    return 'refused';
  }

  private unpin(action: MoveAction, one: LongRun, call: Call, back: boolean): MoveResult['outcome'] {
    if (!hasPinOf(action, one)) return 'skipped';
    const { inherited, hadOverride, from } = pinOf(one);
    const hasArrived = one.served === action.to;
    if (!hasArrived && (!back || inherited)) return 'skipped';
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
    run.pinned = { deployment: run.pinned.deployment, buildId: buildId ?? (one.served as string) };
    [one.override, one.isFailing] = [buildId, false];
  }

  /** A child or a continue-as-new inherits the override, and has had no task yet. */
  private startNext(parent: LongRun): void {
    const next = this.start(parent.run.pinned, parent.run.queue, {});
    const pins = parent.pins.slice(-1).map((pin) => ({ ...pin, inherited: true }));
    if (pins.length > 0) {
      Object.assign(next, { served: undefined, override: parent.override, pins, hasTask: true });
      this.world.count('a pin is inherited');
    }
    if (parent.starts === 'continue-as-new') this.world.home?.end((run) => run === parent.run);
    parent.starts = undefined;
  }

  private listedOn(build: Build): LongRun[] {
    return this.open.filter(({ run }) => isSame(run.shownOn ?? run.pinned, build));
  }
}

export function pinOf({ pins }: LongRun): Pin {
  return pins.at(-1) as Pin;
}

function hasPinOf({ from, to }: MoveAction, one: LongRun): boolean {
  return one.override === to && pinOf(one)?.from === from;
}

function stateOf(one: LongRun): MovedRun['state'] {
  if (one.served === one.override) return 'arrived';
  if (pinOf(one).inherited) return 'starting';
  return one.isFailing ? 'failing' : 'waiting';
}
