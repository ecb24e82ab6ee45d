import { MINUTE } from '../../src/core/duration.js';
import { InputError } from '../../src/core/problem.js';
import { SWEEP_INTERVAL } from './git.js';
import type { Event } from './history.js';
import type { Player } from './play.js';
import { hasLostPods } from './stranded.js';
import { World } from './world.js';

// What befalls a cluster and its ledger, and a second cluster beside it.

/** The cluster is lost, and Argo CD syncs the same commit into a new one. */
export async function rebuild(player: Player): Promise<void> {
  const { world } = player;
  if (world.teardown) return;
  let before = world.cron === world.live ? await player.sweep() : undefined;
  // Workers that have just died still look alive, and a server that has just restarted hides stuck routing.
  if (world.cluster.pods.some(({ killed, frozen }) => killed || frozen) || world.home?.stuck.size) before = undefined;
  world.cluster.lose();
  world.watcher.remove();
  world.loseLedger();
  world.count('a rebuilt cluster');
  [world.live, world.cron, world.intentUid] = [undefined, undefined, world.intentUid + 1];
  await player.sync();
  const isAsInGit = world.git
    .commit()
    .workers.every(
      ({ worker, build }) => !build.flaw && world.home?.deployments.get(worker.deploymentName)?.current === build.id,
    );
  if (before?.health.status !== 'Healthy' || before.outcome === 'failed' || !isAsInGit) return;
  if (!world.cron) return world.violate('the first sync of a rebuilt cluster fails');
  await player.elapse(MINUTE);
  const after = await player.sweep();
  if (hasLostPods(world)) return;
  if (after?.health.status !== 'Healthy') world.violate(`a rebuilt cluster is not Healthy: ${after?.health.message}`);
}

/** Another package, which declares nothing, is applied with our ledger. */
export async function shareLedger(player: Player): Promise<void> {
  const { ledger } = player.world;
  const other = otherPackage(player);
  other.world.ledger = ledger;
  // What a teardown leaves of a worker whose namespace it deleted stands for nothing, and such a ledger is anybody's.
  const holdsWorkers = Object.values(ledger.workers).some((entry) => !(ledger.teardown && entry.namespaceDeleted));
  if (holdsWorkers) await mustRefuse(other, () => other.sync());
}

/** Another package's ledger is copied over ours, until a person deletes it. */
export async function copyLedger(player: Player): Promise<void> {
  const { world } = player;
  if (!world.cron) return;
  const other = otherPackage(player);
  other.world.git.namespaces.set('theirs', 'delete');
  await other.sync();
  world.ledger = other.world.ledger;
  await mustRefuse(player, () => player.sweep());
  world.server.namespaces.delete('theirs');
  world.loseLedger();
}

function otherPackage(player: Player): Player {
  const { server, setup } = player.world;
  const world = new World(server, { a: setup.a }, 'other');
  world.git.slotOf({}).present = false;
  server.worlds.pop();
  return player.beside(world);
}

async function mustRefuse({ world, jobs }: Player, run: () => Promise<unknown>): Promise<void> {
  const { writes } = jobs;
  const error = await run().catch((thrown: unknown) => thrown);
  if (!(error instanceof InputError) || jobs.writes > writes) world.violate('another package’s ledger is used');
  world.count('another package’s ledger');
}

/** One commit gets a field of a worker wrong, and is reverted. */
export async function slipField(player: Player, { field, minutes = 0, ...event }: Event): Promise<void> {
  const { world } = player;
  const slot = world.git.slotOf(event);
  if (world.teardown || !field) return;
  // Only an external worker's build ID is Git's to state.
  slot.slip = field === 'buildId' && slot.setup.kind !== 'external' ? 'follower' : field;
  if (slot.setup.kind === 'controller') slot.slip = slot.setup.strategy && 'strategy';
  world.count(`a slip in ${slot.slip}`);
  await player.sync();
  await player.elapse(minutes * MINUTE);
  await player.sweep();
  slot.slip = undefined;
  await player.sync();
}

/** A second cluster syncs a package that has our identity. */
export async function openRival(player: Player, { role, copied }: Event): Promise<Player> {
  const { server, setup, git } = player.world;
  const ours = git.slotOf({});
  const kind = setup.a.kind === 'external' ? 'external' : 'managed';
  const { noDelays, cap, deleteAfter } = setup;
  const world = new World(server, { a: { kind, scaler: setup.a.scaler }, noDelays, cap, deleteAfter }, 'rival');
  const slot = world.git.slotOf({});
  const isRouted = ours.setup.strategy ? ours.setup.strategy !== 'Manual' : ours.setup.kind !== 'controller';
  slot.present = role === 'follower' || (role === undefined && isRouted);
  slot.key = ours.key;
  if (role === 'follower') [slot.leader, slot.build] = [ours, ours.build];
  world.sharedIdentity = role !== 'follower' || copied === true;
  player.world.sharedIdentity ||= world.sharedIdentity;
  player.world.hasHadRival = world.hasHadRival = true;
  if (copied) world.restoreFrom(player.world);
  const rival = player.beside(world);
  await rival.sync();
  return rival;
}

/** Both clusters sweep on time. From the second round on, each must say what both declare. */
export async function sideBySide(first: Player, rival: Player, rounds = 1): Promise<void> {
  const { server } = first.world;
  for (let round = 0; round < rounds; round++) {
    server.advance(SWEEP_INTERVAL);
    const isLive = [first, rival].every(({ world }) => world.cron && !world.teardown);
    for (const [one, other] of [
      [first, rival],
      [rival, first],
    ]) {
      const report = await one.sweep();
      if (report && isLive && round > 0) one.world.violate(server.tenures.checkBothSay(one.world, other.world, report));
    }
  }
}

/** The first cluster is lost while the second contests what it holds. It is down for long, and must still get it all back. */
export async function rebuildBeside(first: Player, rival: Player): Promise<void> {
  const { world } = first;
  const { tenures } = world.server;
  await sideBySide(first, rival, 2);
  const isLive = () => world.cron === world.live && rival.world.cron && !world.teardown && !rival.world.teardown;
  const contested = isLive() ? tenures.contested(world, rival.world) : [];
  if (contested.length === 0) return;
  world.count('a contested cluster is rebuilt');
  // This sweep answers the claims.
  await first.sweep();
  for (let round = 0; round < 3; round++) {
    world.server.advance(2 * SWEEP_INTERVAL);
    await rival.sweep();
  }
  // Git may have moved on meanwhile. The rebuilt cluster then waits for the second one to ask again.
  const hasMovedOn = world.git.owned.isUsed;
  if (hasMovedOn) world.git.owned.maxDeletes++;
  await rebuild(first);
  // Single rounds, because a new installation need not know of its rival before its claim has been answered.
  for (let round = 0; round < (hasMovedOn ? 8 : 5); round++) await sideBySide(rival, first);
  const [, taken] = contested.find(([held]) => tenures.isAnothers(world, held)) ?? [];
  world.violate(taken && `a second environment takes over from a lost cluster: ${taken}`);
  const [, awaited] = contested.find(([held]) => isLive() && world.awaits(held)) ?? [];
  world.violate(awaited && `a rebuilt cluster loses to a second environment: ${awaited}`);
}
