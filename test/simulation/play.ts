import { MINUTE } from '../../src/model/duration.js';
import { EMPTY_LEDGER } from '../../src/model/ledger.js';
import type { Commit } from './git.js';
import type { Event, Fault } from './history.js';
import { Jobs } from './jobs.js';
import { isSame } from './temporal.js';
import { STRANGER, type World } from './world.js';

/** Plays the parts of Git, Argo CD, the application's clients and its operators. */
export class Player {
  readonly jobs: Jobs;

  constructor(readonly world: World) {
    this.jobs = new Jobs(world);
  }

  async play(event: Event): Promise<void> {
    const { world } = this;
    world.log(() => JSON.stringify(event));
    world.advance((event.minutes ?? 0) * MINUTE);
    const slot = world.git.slotOf(event);
    switch (event.do) {
      case 'sweep':
        return this.sweep(event.fault);
      case 'teardown':
        return this.tearDown(event.fault);
      case 'rollback':
      case 'release': {
        const to = event.back === 2 ? slot.builds[0].id : undefined;
        return this.emergency({ type: event.do, to, worker: slot.key }, event);
      }
      default:
        // Nothing syncs an Application that is being deleted.
        if (world.teardown !== 'begun' && world.git.edit(event)) return this.sync(event);
        this.disturb(event);
    }
  }

  /** The waves in order: the intent, `prepare`, the package's resources, `sync`, the CronJob. A failed hook ends it. */
  async sync({ stopsAfter, sweep, fault, prepareFault }: Partial<Event> = {}): Promise<void> {
    const { world, jobs } = this;
    const commit = world.git.commit();
    const sweeps = [sweep === 'before' && this.sweep()];
    if (sweep === 'before') for (let turns = world.random.below(120); turns > 0; turns--) await undefined;
    if (world.teardown) [world.teardown, world.installation] = [undefined, world.installation + 1];
    world.live = commit;
    const passes = async (phase: 'prepare' | 'sync', fault?: Fault) =>
      (await jobs.run({ phase, commit, removals: true, fault })).outcome !== 'failed';
    if (stopsAfter !== 'intent' && (await passes('prepare', prepareFault)) && stopsAfter !== 'prepare') {
      world.cluster.deploy(commit);
      sweeps.push(sweep === 'beside' && this.sweep());
      if (stopsAfter !== 'resources' && (await passes('sync', fault))) world.cron = commit;
    }
    await Promise.all(sweeps);
  }

  async sweep(fault?: Fault): Promise<void> {
    const { live, cron } = this.world;
    if (live && cron) await this.jobs.run({ phase: 'sweep', commit: live, removals: isSameIntent(live, cron), fault });
  }

  async tearDown(fault?: Fault): Promise<void> {
    const { world } = this;
    if (!world.live) return;
    world.teardown = 'begun';
    const { outcome } = await this.jobs.run({ phase: 'teardown', commit: world.live, removals: true, fault });
    if (outcome !== 'failed') [world.teardown, world.live, world.cron] = ['finished', undefined, undefined];
  }

  async emergency(emergency, { laptop, fault }: Partial<Event> = {}): Promise<void> {
    await this.jobs.run({ phase: 'sync', commit: this.world.git.commit(), removals: true, emergency, laptop, fault });
  }

  private disturb(event: Event): void {
    const { world } = this;
    const { home, cluster } = world;
    const slot = world.git.slotOf(event);
    const deployment = home?.deployments.get(`shop/${slot.key}`);
    const version = deployment?.versions.at(-1 - (event.back ?? 0)) ?? deployment?.versions[0];
    const build = deployment && version && { deployment: deployment.name, buildId: version.buildId };
    const pods = cluster.pods.filter((one) => build && isSame(one, build));
    switch (event.do) {
      case 'start-pinned':
      case 'start-auto':
        home?.runs.push({ ...slot.queues[event.side ? 1 : 0], queued: true, pins: event.do === 'start-pinned' });
        world.advance(1000);
        break;
      case 'override':
        if (build) world.pin(build, event.queued);
        break;
      case 'finish':
        if (home) home.runs = home.runs.filter(({ queued }) => queued);
        break;
      case 'kill':
        for (const one of pods) [one.killed, one.ready] = [true, 0];
        break;
      case 'load':
        for (const one of pods) if (one.runBy === 'managed' && slot.setup.scaler) cluster.scale(one, 3);
        break;
      case 'scale-to-zero':
        for (const one of pods) if (one.runBy === 'managed') cluster.scale(one, 0);
        break;
      case 'unversioned':
        world.unversioned = [...world.unversioned, slot.queues[0]];
        break;
      case 'restart-server':
        if (home) home.pollers = [];
        break;
      case 'route-by-hand':
        if (deployment && version?.queues.length) home?.setCurrent(deployment, version.buildId);
        break;
      case 'lose-ledger':
        world.ledger = EMPTY_LEDGER;
        world.recorded.clear();
        world.claims.clear();
        break;
      case 'hold':
        if (deployment) home?.setManager(deployment, STRANGER);
        break;
      case 'unhold':
        if (deployment?.manager === STRANGER) home?.setManager(deployment, undefined);
        break;
      case 'namesake':
        world.namesake(event);
    }
  }
}

function isSameIntent(a: Commit, b: Commit): boolean {
  return a === b || JSON.stringify(a.intent) === JSON.stringify(b.intent);
}
