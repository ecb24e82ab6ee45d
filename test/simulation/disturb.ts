import { HOME } from './git.js';
import type { Event } from './history.js';
import { STRANGER } from './server.js';
import { isSame, newVersion, versionIn } from './temporal.js';
import type { World } from './world.js';

/** What clients, operators and the server do between passes. */
export function disturb(world: World, event: Event): void {
  const { home, cluster } = world;
  const slot = world.git.slotOf(event);
  const deployment = home?.deployments.get(`shop/${slot.key}`);
  const version = deployment?.versions.at(-1 - (event.back ?? 0)) ?? deployment?.versions[0];
  const build = deployment && version && { deployment: deployment.name, buildId: version.buildId };
  const pods = cluster.pods.filter((one) => build && isSame(one, build));
  const isUsable = version?.queues.length && !version.ghost && !version.buildId.includes('\n');
  const named = world.server.namespaces.get(event.namespace ?? HOME);
  switch (event.do) {
    case 'start-pinned':
    case 'start-auto':
      home?.runs.push({
        ...slot.queues[event.side ? 1 : 0],
        queued: true,
        pins: event.do === 'start-pinned',
        lagging: event.queued,
      });
      world.server.advance(1000);
      break;
    case 'long-runs': {
      const pinned = deployment?.current && { deployment: deployment.name, buildId: deployment.current };
      if (pinned && world.moves.isServed(pinned))
        for (const run of event.runs ?? []) world.moves.start(pinned, slot.queues[0].queue, run);
      break;
    }
    case 'wake':
      world.moves.wake(event.starts);
      world.server.advance(1000);
      break;
    case 'activity':
      for (const { buildId } of deployment?.versions ?? [])
        world.moves.startActivity({ deployment: `shop/${slot.key}`, buildId });
      break;
    case 'override':
      if (build) world.server.pin(build, event.queued);
      break;
    case 'finish':
      home?.end(({ queued }) => !queued);
      break;
    case 'kill':
      for (const one of pods) [one.killed, one.ready] = [true, 0];
      break;
    case 'freeze':
      for (const one of pods) one.frozen = true;
      break;
    case 'revive':
      for (const one of cluster.pods) one.killed = one.frozen = false;
      break;
    case 'prometheus':
      world.evidence.prometheus = event.prometheus;
      world.rollouts.forgetLooks();
      break;
    case 'load':
      for (const one of pods) if (one.runBy === 'managed' && slot.setup.scaler) cluster.scale(one, 3);
      break;
    case 'scale-to-zero':
      for (const one of pods) if (one.runBy === 'managed') cluster.scale(one, 0);
      break;
    case 'unversioned':
      world.server.unversioned = [...world.server.unversioned, slot.queues[0]];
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
      world.evidence.traffic = event.traffic;
      world.rollouts.forgetLooks();
      break;
    case 'ghost':
      // A build that polled once, long ago.
      if (home && deployment && deployment.versions.length < world.server.cap && !versionIn(deployment, 'ghost'))
        deployment.versions.unshift({ ...newVersion('ghost', 1), ghost: true });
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
      named?.noteClosed('theirs');
      world.server.advance(1000);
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
    case 'restore-ledger':
      // Once such a server has deleted the namespace, nothing but the ledger can tell why it does not answer.
      if (world.setup.refusesDeleted && world.teardown && !home) break;
      world.loseLedger(event.do === 'restore-ledger' ? (event.back ?? 1) : undefined);
      break;
    case 'hold':
      if (deployment) home?.setManager(deployment, STRANGER);
      break;
    case 'unhold':
      if (deployment?.manager === STRANGER) home?.setManager(deployment, undefined);
      break;
    case 'namesake':
      world.server.namesake(event);
      if (world.home !== home) world.rollouts.noteNamesake();
      break;
    default:
      world.server.owned.disturb(event);
  }
}

function isDeclared(commit: World['live'], name: string): boolean {
  return commit?.workers.some(({ worker }) => worker.deploymentName === name) ?? false;
}
