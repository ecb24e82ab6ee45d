import { MINUTE } from '../../src/core/duration.js';
import type { Report } from '../../src/kinds/index.js';
import type { Build } from '../../src/kinds/worker/deployment/facts.js';
import type { Commit, InGit } from './git.js';
import { isRecent, type Wrong } from './safety.js';
import { isSame, type Run, type VersionRecord, versionIn } from './temporal.js';
import type { World } from './world.js';

/** Longer than an autoscaler may take to start a pod. */
const SURELY_WAITING = 6 * MINUTE;

/** After a sound pass: work that waits with nobody to do it is never Healthy, on any version, and the cleanup knows where work is. */
export function checkStranded(world: World, commit: Commit, report: Report): Wrong {
  for (const inGit of commit.workers) {
    const deployment = inGit.worker.deploymentName;
    for (const version of world.home?.deployments.get(deployment)?.versions ?? []) {
      const how = howStranded(world, inGit, { deployment, buildId: version.buildId }, version);
      if (isForgotten(world, { deployment, buildId: version.buildId }))
        return 'the ledger does not tell the cleanup of a Deployment that has work';
      if (!how) continue;
      world.count(`work that is stranded ${how}`);
      if (report.health.status === 'Healthy') return `Healthy is reported while work is stranded ${how}`;
    }
  }
  return undefined;
}

/** Whether a build that Git no longer names has lost its pods from under its work, as one does with its cluster. */
export function hasLostPods({ home, cluster, git }: World): boolean {
  return git.commit().workers.some(({ worker }) => {
    const isLost = ({ pinned }: Run) =>
      pinned?.deployment === worker.deploymentName && !cluster.pods.some((pods) => isSame(pods, pinned));
    return home?.runs.some(isLost);
  });
}

function isForgotten({ home, cluster, ledger }: World, build: Build): boolean {
  const version = versionIn(home?.deployments.get(build.deployment), build.buildId);
  const hasWork = version?.status === 'Draining' && !version.isUnrouted && home?.pinnedTo(build).length;
  if (!hasWork || version.ghost) return false;
  const entries = Object.values(ledger.workers).filter(({ deploymentName }) => deploymentName === build.deployment);
  const named = entries.flatMap(({ deployed = [] }) => deployed).filter(({ buildId }) => buildId === build.buildId);
  // Only the ledger ties a copy to an earlier address of its server.
  const servers = entries.flatMap(({ server, formerServers = [] }) => [server, ...formerServers]);
  return cluster.copies.some(
    (copy) =>
      copy.role === 'pods' &&
      (entries.length === 0 || servers.includes(copy.server)) &&
      isSame(copy, build) &&
      !copy.formerSync &&
      !named.some(({ source }) => source === copy.source),
  );
}

function howStranded(world: World, { worker, build: target }: InGit, build: Build, version: VersionRecord) {
  const { home, cluster, now } = world;
  if (!home || version.ghost || build.buildId.includes('\n') || isRecent(world, home, build)) return undefined;
  const probes = [...home.probes.values()].map(({ run }) => run);
  const work = home.pinnedTo(build).filter((run) => !probes.includes(run) && !run.shownOn);
  const hasPods = cluster.copies.some((copy) => copy.role === 'pods' && isSame(copy, build));
  if (worker.pods && !worker.follower && build.buildId !== target.id && !hasPods && work.some((run) => run.counted))
    return 'with no Deployment';
  // A version that takes no work is only counted. A backlog on a queue that takes new work may be another version's.
  const isSeen = (run: Run) =>
    ['Current', 'Ramping'].includes(version.status)
      ? home.routeOf(run.queue).current?.deployment === build.deployment &&
        !worker.routing?.rollout.retiredQueues.includes(run.queue)
      : run.counted || (version.status === 'Draining' && !version.isUnrouted);
  const waits = (run: Run) =>
    run.queued &&
    now - (run.queuedAt ?? now) >= SURELY_WAITING &&
    version.queues.some(({ queue, queueType }) => queue === run.queue && queueType === 'workflow');
  return work.some((run) => waits(run) && isSeen(run)) && 'with no live worker';
}
