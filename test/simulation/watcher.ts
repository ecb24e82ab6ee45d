import { SECOND } from '../../src/core/duration.js';
import type { Watcher } from '../../src/core/ports.js';
import type { Report } from '../../src/kinds/index.js';
import { hasWatcher } from '../../src/kinds/registry.js';
import type { WorkerAction } from '../../src/kinds/worker/types.js';
import { type Commit, type InGit, isSameIntent } from './git.js';
import type { Event } from './history.js';
import type { Job } from './jobs.js';
import type { Wrong } from './safety.js';
import type { World } from './world.js';

const START_UP = 10 * SECOND;
const LONGEST_UNWATCHED = 15 * SECOND;

export function namesNoWatcher({ notes }: Pick<Report, 'notes'>): boolean {
  return notes.some(({ reason }) => reason === 'no-watcher');
}

interface Owed {
  readonly began: number;
  lookedAt: number;
  /** Until the first look: the pod that was running when the trial began, and how many ledgers had been lost by then. */
  toldIn?: { readonly pod: number; readonly ledgers: number };
}

/** The watcher's Deployment, and the rules for what it must look after. `watching.ts` runs its process. */
export class WatcherDeployment {
  flaw: Event['watcher'];
  /** Unset while it is not in the cluster. */
  private replicas?: number;
  private startedAt = 0;
  /** When it was last killed while it was up. */
  private killedAt?: number;
  /** Counts its pods, since a new one remembers nothing. */
  pod = 0;
  /** By deployment: the trial that we have begun or seen, with no report that it goes unwatched, and the last look at it. */
  private readonly owed = new Map<string, Owed>();

  constructor(private readonly world: World) {}

  get isOn(): boolean {
    return this.replicas === 1;
  }

  get isUp(): boolean {
    return this.isOn && !this.flaw && this.world.now >= this.startedAt + START_UP;
  }

  /** It is rendered with no `replicas`, so a new one has a pod. */
  deploy({ intent }: Commit): void {
    if (!this.world.setup.watcher || !hasWatcher(intent)) this.remove();
    else if (this.replicas === undefined) this.scale(1);
  }

  remove(): void {
    this.replicas = undefined;
    this.owed.clear();
  }

  /** Its pod is replaced. What cannot start is excused until a pass has had the chance to say so. */
  restart(flaw: Event['watcher']): void {
    [this.flaw, this.killedAt] = [flaw, this.isUp && !flaw ? this.world.now : undefined];
    this.scale(this.replicas);
    if (flaw) this.owed.clear();
  }

  /** What a job may do with it, if the job follows the cluster's intent. */
  portFor(job: Job): Watcher | undefined {
    const { world } = this;
    if (!this.serves(job) && !job.watching) return undefined;
    const reach = () => {
      if (this.replicas === undefined || this.flaw === 'forbidden') throw new Error('It cannot be reached.');
    };
    return {
      name: 'the watcher',
      state: async () => {
        reach();
        return this.isUp ? 'up' : this.isOn ? 'on' : 'off';
      },
      switchTo: async (state) => {
        reach();
        world.trials.noteWrite(job);
        this.scale(state === 'on' ? 1 : 0);
        world.log(() => `    ${job.watching ? 'watcher' : job.phase}: the watcher is switched ${state}`);
        world.count(`the watcher is switched ${state}${job.watching ? ' by itself' : ''}`);
      },
      trouble: async () => 'its image cannot be pulled',
    };
  }

  /** Before a write that gives Git's build more traffic. A person gets the write that they ask for, and a sweep can stay. */
  checkRise(job: Job, inGit: InGit, action: WorkerAction): Wrong {
    const isTrial = action.type === 'set-ramp' || inGit.worker.routing?.rollout.analysis?.bake;
    const isHook = job.phase === 'sync' && !job.command && this.serves(job);
    const isReachable = this.replicas !== undefined && this.flaw !== 'forbidden';
    // A hook that has seen it up does not see it restart.
    const isUp = this.isUp || (this.isOn && this.killedAt >= job.beganAt);
    return Boolean(isTrial && isHook && isReachable && !isUp) && 'a hook starts a trial that nothing watches';
  }

  /** After any write, and with `isSeen` for the trials that the job has begun or reported. */
  noteTrials(isSeen: (inGit: InGit) => boolean = () => false): void {
    const { live, now, trials, losses } = this.world;
    const underWay = (live?.workers ?? []).map((inGit) => [inGit, trials.beganAt(inGit)] as const);
    for (const [name, { began }] of this.owed)
      if (!underWay.some(([{ worker }, at]) => worker.deploymentName === name && at === began)) this.owed.delete(name);
    for (const [inGit, began] of underWay) {
      const name = inGit.worker.deploymentName;
      if (began !== undefined && !this.owed.has(name) && isSeen(inGit))
        this.owed.set(name, {
          began,
          lookedAt: now,
          toldIn: this.isUp ? { pod: this.pod, ledgers: losses } : undefined,
        });
    }
  }

  /** After a sound pass that ran alone. */
  checkEnd(job: Job, report: Report): Wrong {
    if (!this.serves(job)) return undefined;
    if (namesNoWatcher(report)) {
      this.owed.clear();
      return this.isUp && 'a watcher that runs is reported as missing';
    }
    const isReported = ({ worker }: InGit) => report.workers.some(({ key }) => key === worker.key);
    // A person's command does not wait to see it start.
    if (!job.command || !this.flaw) this.noteTrials(isReported);
    return this.owed.size > 0 && !(this.isOn && !this.flaw) && 'a trial has no watcher, and the report does not say so';
  }

  noteLook(deployment: string): void {
    const trial = this.owed.get(deployment);
    if (trial) [trial.lookedAt, trial.toldIn] = [this.world.now, undefined];
  }

  /** After its process has had a turn, or would have had one if it ran. */
  checkLooks(): Wrong {
    this.noteTrials();
    const { now, ledger, losses } = this.world;
    // An old ledger may bring a teardown back, which only the next sweep can call off.
    if (ledger.teardown) this.owed.clear();
    // A pod that runs hears of a trial from the ledger, within two seconds. If that is restored first, the next sweep tells it.
    for (const [name, { toldIn }] of this.owed)
      if (toldIn?.pod === this.pod && toldIn.ledgers < losses) this.owed.delete(name);
    const isStarting = this.isOn && now < this.startedAt + START_UP;
    const isMissed = [...this.owed.values()].some(({ lookedAt }) => now - lookedAt > LONGEST_UNWATCHED);
    return isMissed && !isStarting && 'a trial goes unwatched';
  }

  /** Once things are quiet. One that we may not switch stays as it is. */
  checkIdle(): Wrong {
    return this.isOn && this.flaw !== 'forbidden' && 'the watcher never goes back to zero';
  }

  private serves({ commit, phase, laptop }: Job): boolean {
    const { setup, live } = this.world;
    if (!setup.watcher || !live || laptop || phase === 'prepare' || !hasWatcher(commit.intent)) return false;
    return isSameIntent(commit, live);
  }

  private scale(replicas: number | undefined): void {
    [this.replicas, this.startedAt] = [replicas, this.world.now];
    this.pod++;
  }
}
