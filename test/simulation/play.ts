import { MINUTE, SECOND } from '../../src/core/duration.js';
import { disturb } from './disturb.js';
import { isSameIntent } from './git.js';
import type { Event, Fault } from './history.js';
import { Jobs } from './jobs.js';
import { copyLedger, openRival, rebuild, rebuildBeside, shareLedger, sideBySide, slipField } from './mishaps.js';
import { noteLeavers } from './owned-rules.js';
import { restore } from './restores.js';
import type { Command } from './rollout-history.js';
import { isHeldAtZero } from './safety.js';
import type { World } from './world.js';

/** Plays the parts of Git, Argo CD, the application's clients and its operators. */
export class Player {
  readonly jobs: Jobs;
  private rival?: Player;

  constructor(readonly world: World) {
    this.jobs = new Jobs(world);
  }

  /** The player of another installation on the same server. */
  beside(world: World): Player {
    return new Player(world);
  }

  /** Lets time pass, in which the watcher does its work. */
  elapse(milliseconds: number): Promise<void> {
    return this.jobs.watching.elapse(milliseconds);
  }

  async play({ rival, ...event }: Event): Promise<void> {
    if (rival) return this.rival?.play(event);
    await this.act(event);
    await this.jobs.watching.busy;
  }

  private async act(event: Event): Promise<void> {
    const { world } = this;
    world.log(() => JSON.stringify(event));
    if (event.do === 'slip-field') return slipField(this, event);
    await this.elapse((event.minutes ?? 0) * MINUTE);
    if (event.racing && world.watcher.isUp) {
      world.server.advance(15 * SECOND);
      void this.jobs.watching.wake();
      await this.someTurns();
      // The watcher may have made its reads already, so its report need not show what happens next.
      this.jobs.begun++;
      world.count('an event beside the watcher');
    }
    const slot = world.git.slotOf(event);
    switch (event.do) {
      case 'sweep':
        return void (await this.sweep(event.fault));
      case 'watcher':
        if (world.watcher.isUp) world.count('the watcher is killed');
        this.jobs.watching.fault = event.fault;
        return world.watcher.restart(event.watcher);
      case 'teardown':
        return this.tearDown(event);
      case 'rebuild':
        return rebuild(this);
      case 'restore':
        return restore(this, event);
      case 'share-ledger':
        return shareLedger(this);
      case 'copy-ledger':
        return copyLedger(this);
      case 'open-rival':
        this.rival = await openRival(this, event);
        return;
      case 'side-by-side':
        return this.rival && sideBySide(this, this.rival, event.rounds);
      case 'rebuild-beside':
        return this.rival && rebuildBeside(this, this.rival);
      case 'rollback': {
        if (event.sweep) await this.elapse(60 * MINUTE);
        const sweep = event.sweep && this.sweep();
        for (let turns = 0; sweep && turns < 2000 && !this.jobs.lease.holder; turns++) await undefined;
        const to = event.back === 2 ? slot.builds[0].id : undefined;
        world.laptopRaces = Boolean(event.laptop && sweep);
        const how = world.laptopRaces ? { laptop: event.laptop } : event;
        await Promise.all([sweep, this.emergency({ type: 'rollback', to, workers: [slot.key] }, how)]);
        const isStopped = world.laptopRaces && isHeldAtZero(world);
        world.laptopRaces = false;
        // A laptop cannot see that the pods have just been stopped, nor start them.
        if (isStopped) await this.sweep();
        return world.violate(isStopped && isHeldAtZero(world) && 'a sweep leaves the build of a rollback with no pods');
      }
      case 'release': {
        const isMended = event.mended && !world.teardown && world.git.edit({ ...event, do: 'revert' });
        const applied = event.laptop ? undefined : world.live?.intent.workers.find(({ key }) => key === slot.key);
        await this.emergency({ type: 'release', applied, workers: [slot.key] }, event);
        return isMended ? this.sync() : undefined;
      }
      case 'promote':
      case 'pause':
      case 'resume':
      case 'abort':
        return this.steer(event.do, event);
      case 'slip':
        return this.slip(event);
      case 'lost-description':
        // Temporal answers NOT_FOUND for a deployment with pinned work, in two sweeps that are minutes apart.
        disturb(this.world, { ...event, do: 'start-pinned' });
        for (const minutes of [1, 6])
          await this.play({ do: 'sweep', minutes, fault: { type: 'not-found', at: 0, read: 'deployment' } });
        return;
      case 'other-package':
        // Git names, by mistake, a namespace that another package has.
        if (world.teardown) return;
        world.server.namesake({ namespace: 'extra', marked: true });
        await this.play({ do: 'declare', namespace: 'extra', policy: 'delete' });
        return event.namespace && this.play({ do: 'undeclare', namespace: 'extra' });
      default:
        // Nothing syncs an Application that is being deleted.
        if (world.teardown !== 'begun' && world.git.edit(event)) return this.sync(event);
        disturb(this.world, event);
    }
  }

  /** The waves in order: the intent, `prepare`, the package's resources, `sync`, the CronJob. A failed hook ends it. */
  async sync({ stopsAfter, sweep, fault, prepareFault }: Partial<Event> = {}): Promise<void> {
    const { world, jobs } = this;
    const commit = world.git.commit();
    const sweeps = [sweep === 'before' && this.sweep()];
    if (sweep === 'before') await this.someTurns();
    if (world.teardown === 'finished') world.intentUid++;
    if (world.teardown === 'by-hand') world.count('a deploy after a failed teardown');
    [world.teardown, world.isHeldByTeardown] = [undefined, false];
    // A worker that came back in a commit whose hooks never ran cannot be known to have left a second time.
    for (const { worker } of world.live?.workers ?? [])
      if (world.ranHooks || !world.leftAt.has(worker.deploymentName))
        world.leftAt.set(worker.deploymentName, world.now);
    // Once a worker has been back in Git, what takes its Current away next need not be us.
    for (const { worker } of commit.workers) {
      const unset = world.unset.get(worker.deploymentName);
      if (unset) unset.isOwed = false;
    }
    noteLeavers(world);
    world.ranHooks = stopsAfter !== 'intent';
    world.live = commit;
    const passes = async (phase: 'prepare' | 'sync', fault?: Fault) =>
      (await jobs.run({ phase, commit, removals: true, fault })).outcome !== 'failed';
    if (stopsAfter !== 'intent' && (await passes('prepare', prepareFault)) && stopsAfter !== 'prepare') {
      world.cluster.deploy(commit);
      world.watcher.deploy(commit);
      sweeps.push(sweep === 'beside' && this.sweep());
      if (stopsAfter !== 'resources' && (await passes('sync', fault))) world.cron = commit;
    }
    await Promise.all(sweeps);
  }

  async sweep(fault?: Fault, staysFor?: number) {
    const { live, cron } = this.world;
    if (!live || !cron) return undefined;
    // The command tells that from the times of the hooks' Jobs.
    const callsOffTeardown = !this.world.teardown;
    return this.jobs.run({
      phase: 'sweep',
      commit: live,
      removals: isSameIntent(live, cron),
      fault,
      staysFor,
      callsOffTeardown,
    });
  }

  /** A person runs a command on the live intent, perhaps just as the pause ends for a sweep that waits in the ramp. */
  private async steer(type: Command, { full, fault, whileWaiting, ...event }: Event): Promise<void> {
    const { world, jobs } = this;
    const { key } = world.git.slotOf(event);
    const inGit = world.live?.workers.find(({ worker }) => worker.key === key);
    if (!world.live || !inGit || world.teardown) return;
    let sweep: Promise<unknown> | undefined;
    if (whileWaiting !== undefined) {
      const ramp = world.home?.deployments.get(inGit.worker.deploymentName);
      world.server.advance(Math.max(0, (ramp?.rampChangedAt ?? 0) + 110 * SECOND - world.now));
      sweep = this.sweep(undefined, MINUTE);
      await Promise.race([sweep, jobs.nextWaking()]);
      for (let turns = whileWaiting; turns > 0; turns--) await undefined;
    }
    await Promise.all([sweep, jobs.steer(world.live, inGit, { type, full, by: 'ann@laptop' }, fault)]);
  }

  /** Lets a pass that has just started get some of the way. */
  private async someTurns(): Promise<void> {
    for (let turns = this.world.server.random.below(300); turns > 0; turns--) await undefined;
  }

  /** A commit that drops every worker and namespace, some work, and its revert. */
  private async slip(event: Event): Promise<void> {
    const { git, teardown } = this.world;
    if (teardown) return;
    const [present, namespaces] = [[...git.slots.values()].filter((slot) => slot.present), [...git.namespaces]];
    for (const slot of present) slot.present = false;
    git.namespaces.clear();
    await this.sync();
    await this.elapse((event.minutes ?? 0) * MINUTE);
    if (event.side) this.world.home?.noteClosed(git.slotOf(event).queues[0].queue);
    await this.sweep();
    disturb(this.world, { do: 'start-auto' });
    await this.sweep();
    for (const slot of present) slot.present = true;
    for (const [name, policy] of namespaces) git.namespaces.set(name, policy);
    await this.sync();
  }

  async tearDown({ fault, byHand }: Partial<Event> = {}): Promise<void> {
    const { world } = this;
    if (!world.live) return;
    world.teardown = byHand && world.teardown !== 'begun' ? 'by-hand' : 'begun';
    const { outcome } = await this.jobs.run({ phase: 'teardown', commit: world.live, removals: true, fault });
    if (outcome === 'failed') return;
    [world.teardown, world.live, world.cron] = ['finished', undefined, undefined];
    world.watcher.remove();
  }

  async emergency(command, { laptop, fault }: Partial<Event> = {}): Promise<void> {
    await this.jobs.run({ phase: 'sync', commit: this.world.git.commit(), removals: true, command, laptop, fault });
  }
}
