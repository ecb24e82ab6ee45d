import { MINUTE } from '../../src/core/duration.js';
import type { Build as BuildRef } from '../../src/kinds/worker/deployment/facts.js';
import type { Event } from './history.js';
import type { Job } from './jobs.js';
import type { Player } from './play.js';
import { isSame } from './temporal.js';

/** A person runs `restore`, and commits. Every version that it names must then get pods for its work. */
export async function restore(player: Player, event: Event): Promise<void> {
  const { world } = player;
  const slot = world.git.slotOf(event);
  const deployment = world.home?.deployments.get(`shop/${slot.key}`);
  if (world.teardown || !deployment || !slot.present || slot.setup.kind !== 'managed') return;
  const refOf = ({ id }) => ({ deployment: deployment.name, buildId: id });
  const hasWork = (build) => world.home?.pinnedTo(refOf(build)).some(({ counted }) => counted);
  const isListed = ({ id }) => deployment.versions.some(({ buildId }) => buildId === id);
  const wanted = [...new Set(slot.builds)].filter(
    (build) => build !== slot.build && isListed(build) && (hasWork(build) || build.id === deployment.current),
  );
  slot.restored = { key: slot.key, builds: wanted };
  await player.sync();
  await player.elapse(5 * MINUTE);
  await player.sweep();
  if (world.cron !== world.live) return;
  for (const build of wanted.filter((one) => hasWork(one) && one.id !== slot.suspend)) {
    world.count('a version with pinned work is restored');
    const isRunning = world.cluster.pods.some(
      (pods) => isSame(pods, refOf(build)) && (pods.replicas > 0 || pods.isAsleep),
    );
    world.violate(!isRunning && 'a restored version has no pods for its work');
  }
}

/** Whether the commit that a pass acts on has the build as a `TemporalWorkerVersion`. */
export function isRestored({ commit, phase }: Job, { deployment, buildId }: BuildRef): boolean {
  const inGit = commit.workers.find(({ worker }) => worker.deploymentName === deployment);
  return phase !== 'teardown' && (inGit?.restored ?? []).some(({ id }) => id === buildId);
}
