import { DAY, HOUR } from '../../src/core/duration.js';
import type { Resource } from './cluster.js';
import { type Commit, HOME, type Slot } from './git.js';
import { checkLeftovers } from './leftovers.js';
import { calmOwned, dropsAnothersRetain, ownedLeftOver } from './owned-rules.js';
import type { Player } from './play.js';
import { isEmergencyHold, type Wrong } from './safety.js';
import { STRANGER } from './server.js';
import { maySleep } from './sizes.js';
import {
  type DeploymentRecord,
  isIdle,
  isSame,
  type Namespace,
  type Run,
  type VersionRecord,
  versionIn,
  wasRolledBackFrom,
} from './temporal.js';
import { holderIn, tenureIn } from './tenures.js';
import type { World } from './world.js';

/** Sweeps an hour apart, and then a day apart. The longest way is a ramp, then a retirement's drainage, delays, pollers and finalizer. */
const MOST_ROUNDS = 16;
const MOST_MOVE_ROUNDS = 8;

/** Ends every disturbance, and gives what is still wrong once the passes have had their time. */
export async function settle(player: Player): Promise<string | undefined> {
  const { world, jobs } = player;
  world.log(() => 'things go quiet');
  let mended = await calm(player);
  let wrong = await settleMoves(player, mended);
  if (wrong) return wrong;
  mended = endWork(world) || mended;
  for (let round = 0; round < MOST_ROUNDS && world.server.violations.length === 0; round++) {
    // A fault of a watcher that was still running may have started more.
    if (round === 1) endWork(world);
    actByHand(world);
    const before = jobs.writes;
    await player.elapse(round < 2 ? HOUR : DAY + HOUR);
    const unsynced = (mended && round === 0) || world.cron !== world.live || isOutOfSync(world);
    if (world.teardown) await player.tearDown();
    else if (unsynced) await player.sync();
    else await player.sweep();
    // The CronJob goes on while a sync fails, and may be what makes room for it.
    if (!world.teardown && world.cron !== world.live) await player.sweep();
    if (world.teardown === 'finished') return leftOver(world, undefined);
    const untied = world.cluster.copies.some(({ deployment }) => isUntied(world, deployment));
    // Pods that are retained, or that a lost ledger left behind, keep their namespace.
    const isPolled = world.cluster.pods.some(
      ({ deployment }) => isRetained(world, deployment) || !isOursToRetire(world, deployment),
    );
    // Such a server never answers for a worker that came into Git only after its namespace was deleted.
    const isUnknowable =
      world.setup.refusesDeleted &&
      !world.home &&
      world.live?.workers.some(({ worker }) => !world.recorded.has(worker.deploymentName));
    if (world.teardown)
      wrong = untied || isPolled || isUnknowable ? leftOver(world, undefined) : 'the teardown never finishes';
    else if (jobs.writes > before) wrong = 'passes never stop writing';
    else if (world.cron === world.live) wrong = leftOver(world, world.live);
    else wrong = untied && isCapFull(jobs.lastReport) ? undefined : 'the sync never succeeds';
    wrong ||= checkLeftovers(world, jobs.lastReport) || (!world.teardown && world.watcher.checkIdle());
    if (!wrong) break;
  }
  return wrong;
}

/** The long-lived runs stay open for some passes: first as they are, and then with a task each. */
async function settleMoves(player: Player, mended: boolean): Promise<string | undefined> {
  const { world } = player;
  if (!world.moves.open.some(({ wasPinned }) => wasPinned)) return undefined;
  let unsynced = mended;
  for (const hasTasks of [false, true]) {
    if (hasTasks) world.moves.wake();
    let wrong: Wrong = 'not looked at yet';
    for (let round = 0; wrong && round < MOST_MOVE_ROUNDS; round++) {
      await player.elapse(HOUR);
      if (world.teardown) await player.tearDown();
      else if (unsynced || world.cron !== world.live) await player.sync();
      else await player.sweep();
      unsynced = false;
      wrong = world.moveRules.unsettled();
      // An old version loses its pods in one pass and its record in the next, so idle runs wait for both.
      if (!hasTasks && round === 0)
        wrong ||= world.moves.open.some(({ pins }) => pins.length > 0) && 'too early to say';
    }
    // Open runs can fill the version cap, and no run is moved until a sync has succeeded.
    if (wrong && (world.teardown || world.cron === world.live)) return wrong;
  }
  return undefined;
}

/** The last runs end, and Git drops its moves, suspensions and restored versions. Says whether that needs a sync. */
function endWork({ home, git }: World): boolean {
  const probes = home ? runningProbes(home) : [];
  home?.end((run) => !probes.includes(run));
  const slots = [...git.slots.values()].filter(({ moves, suspend, restored }) => moves || suspend || restored);
  for (const slot of slots) slot.moves = slot.suspend = slot.restored = undefined;
  return slots.length > 0;
}

function runningProbes({ probes }: Namespace): Run[] {
  return [...probes.values()].filter(({ status }) => status === 'running').map(({ run }) => run);
}

/** All work but the long-lived runs ends, holds are lifted, and Git gets what the failures ask for. Says whether that needs a sync. */
async function calm(player: Player): Promise<boolean> {
  const { world } = player;
  const { home, git, cluster } = world;
  world.server.unversioned = [];
  // A second cluster is switched off, with no teardown.
  world.server.worlds = [world];
  world.evidence.traffic = world.evidence.prometheus = undefined;
  player.jobs.watching.fault = undefined;
  for (const pods of cluster.pods) pods.killed = pods.frozen = false;
  for (const namespace of world.server.namespaces.values()) {
    Object.assign(namespace, { scheduled: [], standaloneActivities: 0, hasOtherWorkers: false });
    namespace.stuck.clear();
    // A person deletes what we may not, as the warnings ask.
    for (const deployment of namespace.deployments.values()) {
      const { name, versions } = deployment;
      deployment.versions = versions.filter(({ ghost, buildId }) => !ghost && !buildId.includes('\n'));
      // One that we never routed may already have been handed back, because those versions were not ours.
      if (deployment.versions.length < versions.length && !world.routed.has(name)) world.recorded.delete(name);
    }
  }
  if (home) home.runs = [...runningProbes(home), ...world.moves.open.map(({ run }) => run)];
  world.moves.endActivities();
  for (const deployment of home?.deployments.values() ?? []) {
    const worker = deployment.name.slice('shop/'.length);
    if (isEmergencyHold(deployment.manager))
      await player.emergency({ type: 'release', workers: [worker] }, { laptop: true });
    // `release` reaches only the workers in Git.
    if (deployment.manager === STRANGER || isEmergencyHold(deployment.manager)) home?.setManager(deployment, undefined);
  }
  const flawed = [...git.slots.values()].filter(
    (slot) => (slot.build.flaw && slot.build.flaw !== 'slow') || mayLoseQueue(world, slot),
  );
  for (const slot of flawed) git.newBuild(slot, {});
  // A new attempt leaves pauses and aborts behind.
  const steered = [...git.slots.values()].filter(({ policy }) => policy);
  for (const slot of steered) [slot.attempt, slot.approved] = [slot.attempt + 1, slot.build.id];
  git.retiresQueues = true;
  git.bothAddresses = git.readdressed;
  // Current, a ramp and a controller's own target hold three slots for good, so `cap-full` asks for a fourth.
  const cramped = world.server.cap === 3 && cluster.resources.some(({ manual }) => manual);
  if (cramped) world.server.cap = git.maxVersions = 4;
  const crowded = world.server.namespaces.size > 1;
  if (crowded) git.maxDeletes = 2;
  const homeless = !home && !git.namespaces.has(HOME);
  if (homeless && (git.commit().workers.length > 0 || world.setup.orphans)) world.server.createNamespace(HOME);
  if (world.teardown && world.live) world.live = withAddresses(world.live, git.commit());
  const dropped = [...git.slots.values()].some(({ builds }) => builds.some(({ queues }) => queues.length > 1));
  if (world.setup.orphans) world.server.tenures.releaseOrphans(world);
  git.takesBack = world.server.tenures.awaitsHeir(world) || dropsAnothersRetain(world);
  const isMended = flawed.length > 0 || steered.length > 0 || dropped || git.readdressed || cramped || crowded;
  return calmOwned(world) || isMended || git.takesBack;
}

/**
 * After a rename, the old name's controller may still promote a slow build, and so take the queue back. A Schedule then keeps
 * that worker serving, with a warning, until the new name's controller promotes another build.
 */
function mayLoseQueue({ cluster, git, home }: World, { key }: Slot): boolean {
  const isPending = ({ name, manual, deployment, build }: Resource) =>
    name !== key &&
    name[0] === key[0] &&
    !manual &&
    (home?.deployments.get(deployment)?.current !== build.id ||
      home.routeOf(key[0]).current?.deployment === deployment);
  return git.owned.isUsed && cluster.resources.some(isPending);
}

/** An object that was applied while it was being deleted is gone, and Argo CD applies it again. */
function isOutOfSync({ live, cluster }: World): boolean {
  return (live?.workers ?? []).some(({ worker, build }) => {
    if (worker.resource) return !cluster.resources.some(({ name }) => name === worker.key);
    const target = { deployment: worker.deploymentName, buildId: build.id };
    const applied = cluster.copies.filter((copy) => copy.role === 'pods' && isSame(copy, target));
    return applied.length < (worker.pods?.deployments.length ?? 0);
  });
}

function withAddresses(live: Commit, head: Commit): Commit {
  const [, other] = head.intent.connections;
  return other ? { ...live, intent: { ...live.intent, connections: [live.intent.connections[0], other] } } : live;
}

/** What is left to people: stopping external workers that are not needed, and `Manual` routing. */
function actByHand(world: World): void {
  const { home, cluster } = world;
  const wanted = world.teardown ? [] : world.git.commit().workers;
  cluster.pods = cluster.pods.filter(
    (pods) =>
      pods.runBy !== 'external' ||
      wanted.some(({ worker, build }) => worker.deploymentName === pods.deployment && build === pods.build),
  );
  for (const { worker, build } of wanted) {
    const deployment = home?.deployments.get(worker.deploymentName);
    if (deployment && !versionIn(deployment, build.id)) makeRoomByHand(world, deployment);
    if (worker.routing?.rollout.strategy !== 'Manual' || !deployment || !versionIn(deployment, build.id)) continue;
    home?.setCurrent(deployment, build.id);
    if (deployment.ramp) home?.setRamp(deployment, undefined);
  }
  // A gate whose build has no workers any more runs into its timeout.
  for (const probe of home?.probes.values() ?? []) {
    if (!home || probe.status !== 'running' || world.now < probe.startedAt + 3 * HOUR) continue;
    probe.status = 'failed';
    home.runs = home.runs.filter((run) => run !== probe.run);
    for (const slot of world.git.slots.values()) slot.attempt++;
    world.cron = undefined;
  }
}

/** A Worker Deployment that no installation has ever held may be other people's, so only they can make room in it. */
function makeRoomByHand({ server, home }: World, deployment: DeploymentRecord): void {
  const { name, manager, versions } = deployment;
  if (manager || holderIn(deployment) || versions.length < server.cap) return;
  const isUnused = ({ buildId }: VersionRecord) =>
    !home?.isPolled({ deployment: name, buildId }) && !home?.pinnedTo({ deployment: name, buildId }).length;
  const spare = versions.find((version) => isIdle(version) && isUnused(version));
  deployment.versions = versions.filter((version) => version !== spare);
}

const isCapFull = (report) => report.workers.some(({ items }) => items.some(({ reason }) => reason === 'cap-full'));

/** Only the ledger ties a copy to a server whose address has changed. Without that, its pods hold their version. */
function isUntied(world: World, name: string): boolean {
  const { git, cluster, recorded, ledger } = world;
  const servers = Object.values(ledger.workers).flatMap((entry) =>
    entry.deploymentName === name ? [entry.server, ...(entry.formerServers ?? [])] : [],
  );
  // A retained worker's entry for the old address is dropped if nothing shows that the two addresses are one server.
  const isTied = (server: string) =>
    isRetained(world, name) ? servers.includes(server) : recorded.get(name)?.has(server);
  return git.readdressed && cluster.copies.some(({ deployment, server }) => deployment === name && !isTied(server));
}

/** A Worker Deployment that others route, and we never did, is handed back. */
function isOursToRetire(world: World, name: string): boolean {
  const deployment = world.home?.deployments.get(name);
  const { current, ramp, versions = [] } = deployment ?? {};
  const hasOnlyOurPods =
    !current &&
    !ramp &&
    versions.every(({ buildId }) => world.cluster.copies.some((copy) => isSame(copy, { deployment: name, buildId })));
  // Our manager identity is no sign that we routed it, where the other versions are a second installation's.
  const isUnused = world.hasHadRival && versions.every(({ firstActivatedAt }) => firstActivatedAt === undefined);
  const isRouted = world.routed.has(name) && !isUnused;
  // A teardown cannot wait to see whether another installation that has asked for it is alive.
  const claimant = world.teardown && deployment && tenureIn(deployment).claim?.installation;
  const isWanted = claimant && claimant !== world.ledger.installation;
  // A lost cluster may leave only its manager identity. If the worker leaves Git while the new one waits, that never held it.
  const isUnheld =
    world.losses > 0 &&
    deployment &&
    !tenureIn(deployment).holder &&
    versions.every(({ firstActivatedAt }) => firstActivatedAt === undefined);
  const wasOurs = !world.awaits(deployment) && !isUnheld;
  return world.recorded.has(name) && wasOurs && !isWanted && (isRouted || hasOnlyOurPods);
}

function isRetained({ git }: World, name: string): boolean {
  return [...git.slots].some(([key, { setup }]) => setup.retain && name.startsWith(`shop/${key}`));
}

/** The first thing that differs from what Git asks for. With no commit, everything was torn down. */
function leftOver(world: World, commit: Commit | undefined): string | undefined {
  const { home, cluster } = world;
  const workers = commit?.workers ?? [];
  const inGit = (name: string) => workers.some(({ worker }) => worker.deploymentName === name);
  const abandoned = new Set<string>();
  for (const [key, { setup }] of world.git.slots) {
    for (const name of [`shop/${key}`, `shop/${key}2`]) {
      const exists = home?.deployments.has(name);
      if (inGit(name) || !world.holds(name)) continue;
      // Out of Git it may stay only if it is retained, or if neither the ledger nor an orphans rule leads to it.
      const claimed = cluster.resources.some(({ deployment }) => deployment === name);
      const isHandedBack = !world.routed.has(name) && cluster.copies.some(({ deployment }) => deployment === name);
      const orphan = commit && world.setup.orphans && exists && !claimed && !isHandedBack;
      if (!setup.retain && !isUntied(world, name) && (isOursToRetire(world, name) || orphan))
        return `a removed worker leaks: ${name}`;
      abandoned.add(name);
    }
  }

  for (const { worker, build } of workers) {
    const name = worker.deploymentName;
    const deployment = home?.deployments.get(name);
    if (!home || deployment?.current !== build.id || deployment.ramp) return `Current is not Git's target: ${name}`;
    for (const { queue } of worker.routing && worker.routing.rollout.strategy !== 'Manual' ? build.queues : []) {
      const { current, erratic } = home.routeOf(queue);
      const taken = [...abandoned].some((other) => other[5] === name[5]);
      if (!taken && (erratic || current?.deployment !== name)) return `a queue does not route to Current: ${queue}`;
    }
    if (isUntied(world, name)) continue;
    const kept = deployment.versions.filter(({ buildId }) => buildId !== build.id);
    // A ramp that a person or a controller ends by promoting a newer build looks as a former Current does on an old server.
    const mayHaveServed = ({ lastCurrentAt, firstActivatedAt }) =>
      lastCurrentAt !== undefined ||
      world.setup.oldServer ||
      (firstActivatedAt !== undefined && (worker.routing?.rollout.strategy ?? 'Manual') === 'Manual');
    if (kept.length > worker.sunset.keep || !kept.every(mayHaveServed))
      return `a version leaks: ${name} has ${kept.map(({ buildId }) => buildId)}`;
    if (!world.setup.oldServer && kept.some((version) => wasRolledBackFrom(deployment, version)))
      return `an abandoned build is kept: ${name}`;
    for (const copy of cluster.copies.filter((one) => one.deployment === name)) {
      const running = (copy.pods?.replicas ?? 0) > 0;
      if (isSame(copy, { deployment: name, buildId: build.id })) {
        if (copy.isAwake) return `Current is kept from sleeping: ${copy.name}`;
        if (copy.role === 'pods' && !running && !maySleep(world, copy)) return `Current has no pods: ${copy.name}`;
      } else if (running || copy.role === 'scaler' || !versionIn(deployment, copy.buildId)) {
        return `a copy leaks: ${copy.name}`;
      }
    }
    const deployed = Object.values(world.ledger.workers).flatMap(
      (one) => (one.deploymentName === name && one.deployed) || [],
    );
    if (deployed.some(({ buildId }) => buildId !== build.id))
      return `a version with no work may hold up the cleanup: ${name}`;
  }

  const declared = commit?.intent.namespaces.map(({ name }) => name) ?? [];
  const missing = declared.find((name) => !world.server.namespaces.has(name));
  if (missing) return `a declared namespace is missing: ${missing}`;
  for (const [name, namespace] of world.server.namespaces) {
    const used = declared.includes(name) || (name === HOME && workers.length > 0);
    const { borrowed, mustDelete } = world.fateOf(namespace);
    if (!declared.includes(name) && borrowed && namespace.marks.borrowers)
      return `a borrowed namespace keeps our mark: ${name}`;
    // Pods that were retained, or that a lost ledger left behind, count as another package's and keep their namespace.
    const isPolled = name === HOME && cluster.pods.some((pods) => pods.ready > 0);
    if (!used && !isPolled && mustDelete && !world.awaits(namespace)) return `a namespace leaks: ${name}`;
  }
  const unheld = commit && world.server.tenures.unheld(world);
  if (unheld) return unheld;
  // No pass has seen a ledger that was restored after the teardown.
  if (world.teardown === 'finished' && !world.ledger.teardown?.isFinished) return undefined;
  const stale = Object.values(world.ledger.workers).find(
    ({ deploymentName, deletionPolicy, namespaceDeleted, orphanSince }) =>
      !inGit(deploymentName) &&
      !(namespaceDeleted && !commit) &&
      // Every sweep fails until a person removes the orphans rule of a namespace that refuses them, and the entry goes with it.
      !(orphanSince !== undefined && world.setup.refusesDeleted && !world.home) &&
      !isUntied(world, deploymentName) &&
      // Our pods stay for as long as a worker that is not ours to retire needs them.
      !(abandoned.has(deploymentName) && cluster.copies.some(({ deployment }) => deployment === deploymentName)) &&
      !(deletionPolicy === 'retain' && (world.setup.orphans || !commit)),
  );
  return stale ? `a ledger entry leaks: ${stale.deploymentName}` : ownedLeftOver(world, commit);
}
