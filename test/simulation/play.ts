import { MINUTE, SECOND } from '../../src/core/duration.js';
import { EMPTY_LEDGER } from '../../src/stored/ledger.js';
import { type Commit, HOME, IDENTITY } from './git.js';
import type { Event, Fault } from './history.js';
import { Jobs } from './jobs.js';
import type { Command } from './rollout-history.js';
import { isSame, versionIn } from './temporal.js';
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
        return void (await this.sweep(event.fault));
      case 'teardown':
        return this.tearDown(event.fault);
      case 'rollback': {
        if (event.sweep) world.advance(60 * MINUTE);
        const sweep = event.sweep && this.sweep();
        for (let turns = 0; sweep && turns < 2000 && !this.jobs.lease.holder; turns++) await undefined;
        const to = event.back === 2 ? slot.builds[0].id : undefined;
        world.laptopRaces = Boolean(event.laptop && sweep);
        const how = world.laptopRaces ? { laptop: event.laptop } : event;
        await Promise.all([sweep, this.emergency({ type: 'rollback', to, workers: [slot.key] }, how)]);
        world.laptopRaces = false;
        return;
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
        this.disturb({ ...event, do: 'start-pinned' });
        for (const minutes of [1, 6])
          await this.play({ do: 'sweep', minutes, fault: { type: 'not-found', at: 0, read: 'deployment' } });
        return;
      case 'second-cluster':
        return this.secondCluster(event);
      case 'other-package':
        // Git names, by mistake, a namespace that another package has.
        if (world.teardown) return;
        world.namesake({ namespace: 'extra', marked: true });
        await this.play({ do: 'declare', namespace: 'extra', policy: 'delete' });
        return event.namespace && this.play({ do: 'undeclare', namespace: 'extra' });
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
    if (sweep === 'before') await this.someTurns();
    if (world.teardown) [world.teardown, world.installation] = [undefined, world.installation + 1];
    // A worker that came back in a commit whose hooks never ran cannot be known to have left a second time.
    for (const { worker } of world.live?.workers ?? [])
      if (world.ranHooks || !world.leftAt.has(worker.deploymentName))
        world.leftAt.set(worker.deploymentName, world.now);
    world.ranHooks = stopsAfter !== 'intent';
    world.live = commit;
    world.rollouts.noteCommit(commit);
    const passes = async (phase: 'prepare' | 'sync', fault?: Fault) =>
      (await jobs.run({ phase, commit, removals: true, fault })).outcome !== 'failed';
    if (stopsAfter !== 'intent' && (await passes('prepare', prepareFault)) && stopsAfter !== 'prepare') {
      world.cluster.deploy(commit);
      sweeps.push(sweep === 'beside' && this.sweep());
      if (stopsAfter !== 'resources' && (await passes('sync', fault))) world.cron = commit;
    }
    await Promise.all(sweeps);
  }

  async sweep(fault?: Fault, staysFor?: number) {
    const { live, cron } = this.world;
    if (!live || !cron) return undefined;
    return this.jobs.run({ phase: 'sweep', commit: live, removals: isSameIntent(live, cron), fault, staysFor });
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
      world.advance(Math.max(0, (ramp?.rampChangedAt ?? 0) + 110 * SECOND - world.now));
      sweep = this.sweep(undefined, MINUTE);
      await Promise.race([sweep, jobs.nextWaking()]);
      for (let turns = whileWaiting; turns > 0; turns--) await undefined;
    }
    await Promise.all([sweep, jobs.steer(world.live, inGit, { type, full, by: 'ann@laptop' }, fault)]);
  }

  /** Lets a pass that has just started get some of the way. */
  private async someTurns(): Promise<void> {
    for (let turns = this.world.random.below(300); turns > 0; turns--) await undefined;
  }

  /** A commit that drops every worker and namespace, some work, and its revert. */
  private async slip(event: Event): Promise<void> {
    const { git, teardown } = this.world;
    if (teardown) return;
    const [present, namespaces] = [[...git.slots.values()].filter((slot) => slot.present), [...git.namespaces]];
    for (const slot of present) slot.present = false;
    git.namespaces.clear();
    await this.sync();
    this.world.advance((event.minutes ?? 0) * MINUTE);
    if (event.side) this.world.home?.closedAt.set(git.slotOf(event).queues[0].queue, this.world.now);
    await this.sweep();
    this.disturb({ do: 'start-auto' });
    await this.sweep();
    for (const slot of present) slot.present = true;
    for (const [name, policy] of namespaces) git.namespaces.set(name, policy);
    await this.sync();
  }

  /** Another cluster runs the package at its first commit, and makes that build Current under the same identity. */
  private async secondCluster(event: Event): Promise<void> {
    const { world } = this;
    const { key, builds } = world.git.slotOf(event);
    const itemsOf = async () =>
      (await this.sweep())?.workers.find((one) => one.key === key && one.origin === 'git')?.items;
    const settled = (await itemsOf())?.some(({ reason }) => reason === 'current');
    const deployment = world.home?.deployments.get(`shop/${key}`);
    const first = versionIn(deployment, builds[0].id);
    const routes = world.live?.workers.some(
      ({ worker }) => worker.key === key && worker.routing && worker.routing.rollout.strategy !== 'Manual',
    );
    if (!settled || !routes || deployment?.manager !== IDENTITY || !first || first.ghost || first.status === 'Current')
      return;
    world.home?.setCurrent(deployment, first.buildId);
    [deployment.changedBy, world.sharedIdentity] = [IDENTITY, true];
    if (!(await itemsOf())?.some(({ reason }) => reason === 'identity-shared'))
      world.violations.push('a second cluster goes unnoticed');
  }

  async tearDown(fault?: Fault): Promise<void> {
    const { world } = this;
    if (!world.live) return;
    world.teardown = 'begun';
    world.rollouts.noteLostLedger();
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
    const isUsable = version?.queues.length && !version.ghost && !version.buildId.includes('\n');
    const named = world.namespaces.get(event.namespace ?? HOME);
    switch (event.do) {
      case 'start-pinned':
      case 'start-auto':
        home?.runs.push({
          ...slot.queues[event.side ? 1 : 0],
          queued: true,
          pins: event.do === 'start-pinned',
          lagging: event.queued,
        });
        world.advance(1000);
        break;
      case 'long-runs': {
        const pinned = deployment?.current && { deployment: deployment.name, buildId: deployment.current };
        if (pinned && world.moves.isServed(pinned))
          for (const run of event.runs ?? []) world.moves.start(pinned, slot.queues[0].queue, run);
        break;
      }
      case 'wake':
        world.moves.wake(event.starts);
        world.advance(1000);
        break;
      case 'activity':
        for (const { buildId } of deployment?.versions ?? [])
          world.moves.startActivity({ deployment: `shop/${slot.key}`, buildId });
        break;
      case 'override':
        if (build) world.pin(build, event.queued);
        break;
      case 'finish':
        home?.end(({ queued }) => !queued);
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
        if (deployment && isUsable) home?.setCurrent(deployment, version.buildId);
        break;
      case 'ramp-by-hand':
        if (deployment && isUsable && version.status !== 'Current')
          home?.setRamp(deployment, { buildId: version.buildId, percentage: event.percentage ?? 50 });
        break;
      case 'traffic':
        world.rollouts.traffic = event.traffic;
        break;
      case 'ghost':
        // A build that polled once, long ago.
        if (home && deployment && deployment.versions.length < world.cap && !versionIn(deployment, 'ghost'))
          deployment.versions.unshift({ buildId: 'ghost', status: 'Inactive', createdAt: 1, queues: [], ghost: true });
        break;
      case 'stick-routing': {
        const { queue } = slot.queues[0];
        const current = home?.routeOf(queue).current;
        if (current) home?.stuck.set(queue, current);
        break;
      }
      case 'odd-build': {
        if (!home || !deployment || world.setup.cap) break;
        const pinned = { deployment: deployment.name, buildId: 'odd\n' };
        home.poll({ queue: 'odd', queueType: 'workflow' }, pinned);
        home.runs.push({ queue: 'odd', queueType: 'workflow', queued: false, pinned, counted: true });
        break;
      }
      case 'schedule':
        home?.scheduled.push(slot.queues[0].queue);
        break;
      case 'standalone-activity':
        if (named) named.standaloneActivities++;
        break;
      case 'other-workers':
        if (named) named.hasOtherWorkers = true;
        world.advance(1000);
        break;
      case 'rename-sync':
        // A rename comes with a sync, which gives the new name to the copies that are in Git.
        if (!world.setup.takesOver || world.setup.orphans || !world.live || world.cron !== world.live || world.teardown)
          break;
        // It also starts a new ledger, so what had left Git before it is not cleaned up.
        if (cluster.copies.some((copy) => !isDeclared(world.live, copy.deployment))) break;
        for (const copy of cluster.copies) copy.formerSync = 'old';
        cluster.deploy(world.live);
        break;
      case 'lose-ledger':
        // Once such a server has deleted the namespace, nothing but the ledger can tell why it does not answer.
        if (world.setup.refusesDeleted && world.teardown && !home) break;
        world.ledger = EMPTY_LEDGER;
        world.rollouts.noteLostLedger();
        world.moveRules.noteLostLedger();
        world.recorded.clear();
        world.claims.clear();
        world.unset.clear();
        for (const record of world.owned.all()) record.isRemembered = record.mustDelete = false;
        break;
      case 'hold':
        if (deployment) home?.setManager(deployment, STRANGER);
        break;
      case 'unhold':
        if (deployment?.manager === STRANGER) home?.setManager(deployment, undefined);
        break;
      case 'namesake':
        world.namesake(event);
        break;
      default:
        world.owned.disturb(event);
    }
  }
}

function isSameIntent(a: Commit, b: Commit): boolean {
  return a === b || JSON.stringify(a.intent) === JSON.stringify(b.intent);
}

function isDeclared(commit: World['live'], name: string): boolean {
  return commit?.workers.some(({ worker }) => worker.deploymentName === name) ?? false;
}
