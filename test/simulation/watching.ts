import { MINUTE, SECOND } from '../../src/core/duration.js';
import type { PassOptions } from '../../src/engine/options.js';
import { watch } from '../../src/engine/watch.js';
import { Superseded } from '../../src/engine/write-lock.js';
import type { Report } from '../../src/kinds/index.js';
import type { Fault } from './history.js';
import type { Job, Jobs } from './jobs.js';
import type { World } from './world.js';

/** A sleep may last longer than was asked, so in a long wait the watcher wakes after each of these, and then at the end. */
const NAPS = [15 * SECOND, 45 * SECOND, MINUTE, MINUTE, 2 * MINUTE, 10 * MINUTE];
const TURN = 10 * MINUTE;
const FAULTY_TURN = MINUTE;
const MOST_TICKS = 12;

interface Turn {
  readonly job: Job;
  readonly stop: AbortController;
  readonly endsAt: number;
  resume?: () => void;
  isOver?: boolean;
  report?: Report;
}

/** Everything here runs on promises alone, so by the loop's next turn it has all got as far as it can. */
const drained = () => new Promise(setImmediate);

/** Runs the real watcher in its pod, as `runWatcher` does, between passes and beside them. */
export class Watching {
  /** It befalls the next turn. */
  fault?: Fault;
  /** Set while it is awake. */
  busy?: Promise<void>;
  private turn?: Turn;
  private pod = 0;
  private rows?: ReadonlySet<string>;

  constructor(
    private readonly world: World,
    private readonly jobs: Jobs,
  ) {}

  get isIdle(): boolean {
    return !this.turn && !this.world.watcher.isOn;
  }

  async elapse(milliseconds: number): Promise<void> {
    const { world } = this;
    for (let [index, rest] = [0, milliseconds]; rest > 0; index++) {
      const nap = this.isIdle ? rest : Math.min(rest, NAPS[index] ?? rest);
      rest -= nap;
      world.server.advance(nap);
      if (!this.isIdle) await this.wake();
      world.violate(world.watcher.checkLooks());
    }
  }

  /** Resolves when it sleeps again. */
  wake(): Promise<void> {
    this.busy ??= this.ticks().finally(() => {
      this.busy = undefined;
    });
    return this.busy;
  }

  /** It ticks every two seconds, so within one step of time it also acts on its own writes, and reports. */
  private async ticks(): Promise<void> {
    const { jobs } = this;
    const begun = jobs.begun;
    for (let [tick, isCalm] = [0, false]; !isCalm && tick < MOST_TICKS; tick++) {
      const { writes } = jobs;
      const isNew = await this.keepRunning();
      const { turn } = this;
      if (!turn) return;
      turn.report = undefined;
      if (!isNew) turn.resume?.();
      await drained();
      isCalm = tick > 0 && !isNew && !turn.isOver && jobs.writes === writes;
      const isAlone = jobs.begun === begun && jobs.areAsleep;
      if (turn.report) jobs.checkWatched(turn.job, turn.report, isCalm && isAlone);
    }
  }

  /** Ends the turn if its time or its pod has gone, and starts one if there is none. Says whether it started one. */
  private async keepRunning(): Promise<boolean> {
    const { watcher, now } = this.world;
    const { turn } = this;
    const hasPod = () => watcher.isUp && this.world.live !== undefined;
    if (turn && hasPod() && !turn.isOver && now < turn.endsAt && this.pod === watcher.pod) return false;
    if (turn) {
      turn.stop.abort(new Superseded());
      turn.resume?.();
      await drained();
      this.turn = undefined;
      const { reason } = turn.stop.signal;
      const isKilled = turn.job.fault?.type === 'crash' && !(reason instanceof Superseded);
      if (isKilled) watcher.restart(undefined);
      if (isKilled) this.world.count('the watcher is killed at a write');
    }
    if (this.pod !== watcher.pod) [this.pod, this.rows] = [watcher.pod, undefined];
    if (hasPod()) this.start();
    return true;
  }

  private start(): void {
    const { world, fault } = this;
    const job: Job = {
      phase: 'sweep',
      watching: true,
      commit: world.live,
      removals: false,
      fault,
      lossesBefore: world.losses,
    };
    const turn: Turn = {
      job,
      stop: new AbortController(),
      endsAt: world.now + (fault && !fault.of ? FAULTY_TURN : TURN),
    };
    const given = this.jobs.openWatcher(job, turn.stop);
    const sleep = (_: number, signal: AbortSignal) =>
      new Promise<void>((resume) => {
        turn.resume = resume;
        if (signal.aborted) resume();
      });
    const options: PassOptions = {
      ...given,
      clock: { ...given.clock, sleep },
      onProgress: async (report) => {
        turn.report = report;
      },
    };
    const stop = (error: unknown) => {
      const isExpected = turn.stop.signal.aborted || error instanceof Superseded || fault || world.teardown;
      if (!isExpected && world.losses === job.lossesBefore) world.violate(`the watcher broke: ${error}`);
      turn.stop.abort(error);
    };
    [this.turn, this.fault] = [turn, undefined];
    void watch(options, stop, this.rows).then((rows) => {
      [this.rows, turn.isOver] = [rows, true];
    });
  }
}
