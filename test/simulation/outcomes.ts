import type { Report } from '../../src/kinds/index.js';
import type { QueueRef } from '../../src/kinds/worker/deployment/facts.js';
import type { Job } from './jobs.js';
import { checkDoubles } from './owned-rules.js';
import { isHandedOver, isHeld, isRecent, isTearingDown, type Wrong } from './safety.js';
import { checkSizes } from './sizes.js';
import { checkStranded } from './stranded.js';
import { isSame, polls, versionIn } from './temporal.js';
import type { World } from './world.js';

/** What is wrong with how a pass ended. `undisturbed`: nothing else happened while it ran. */
export function checkOutcome(world: World, job: Job, report: Report, undisturbed: boolean): Wrong {
  const items = report.workers.flatMap(({ items }) => items);
  if (!world.sharedIdentity && items.some(({ reason }) => reason === 'identity-shared'))
    return 'a lone installation is warned of another';
  if (world.isHeldByTeardown && !job.laptop && report.health.status === 'Healthy')
    return 'Healthy is reported while a teardown stands';
  if (report.notes.length > 0) return undefined;
  const unmade = report.namespaces.some(({ items }) => items.some(({ action }) => action !== undefined));
  if (job.phase !== 'sweep' && unmade && report.outcome !== 'failed') return 'a hook passes with a write still to make';
  if (job.fault || job.command || !undisturbed || isTearingDown(job)) return undefined;
  return job.phase === 'prepare'
    ? report.outcome !== 'failed' && checkRoom(world, job)
    : checkStranded(world, job.commit, report) ||
        checkSizes(world, job.commit, report) ||
        (job.removals && (checkLateWork(world, job) || checkDoubles(world, job)));
}

function checkRoom({ home, server: { cap } }: World, { commit }: Job): Wrong {
  const isShutOut = ({ worker, build }) => {
    const deployment = home?.deployments.get(worker.deploymentName);
    return (
      (worker.buildId !== undefined) === (worker.resource === undefined) &&
      !worker.follower &&
      deployment &&
      !versionIn(deployment, build.id) &&
      deployment.versions.length >= cap
    );
  };
  return commit.workers.some(isShutOut) && 'prepare passes though the new build does not fit';
}

/** Work that arrives after we unset a removed worker's Current must not be left waiting while its workers poll. */
function checkLateWork(world: World, { commit }: Job): Wrong {
  const { home } = world;
  for (const [name, { buildId, isOwed }] of world.unset) {
    const deployment = home?.deployments.get(name);
    const queues = versionIn(deployment, buildId)?.queues ?? [];
    const entry = Object.values(world.ledger.workers).find(({ deploymentName }) => deploymentName === name);
    const build = { deployment: name, buildId };
    if (!isOwed || !entry || entry.orphanSince || world.git.readdressed) continue;
    if (commit.workers.some(({ worker }) => worker.deploymentName === name)) continue;
    // In a namespace that someone has made anew, the version of that name has never served.
    if (versionIn(deployment, buildId)?.firstActivatedAt === undefined) continue;
    if (!home || !deployment || isHeld(deployment) || versionIn(deployment, deployment.current)?.queues.length)
      continue;
    if (queues.some(({ queue }) => isHandedOver(world, name, queue) || !isRecent(world, home, build, queue))) continue;
    if (world.cluster.pods.some((pods) => isSame(pods, build) && pods.ready === 0)) continue;
    // Another removed worker had the queue too, and is starting its pods to take the work.
    if (isBeingRescued(world, name, queues)) continue;
    // So had a worker that is back in Git, and waits for its old resource to go.
    const isTerminating = (key: string) => world.cluster.resources.some((one) => one.name === key && one.terminating);
    const heirs = commit.workers.filter(({ worker }) => isTerminating(worker.key)).flatMap((one) => one.build.queues);
    if (queues.every(({ queue }) => heirs.some((one) => one.queue === queue))) continue;
    const watched = queues.filter(({ queue }) => !entry.retiredQueues?.includes(queue));
    if (
      home.runs.some(
        (run) => run.queued && !run.pinned && !run.lagging && watched.some(({ queue }) => queue === run.queue),
      )
    )
      return 'work that arrived after a removal is stranded';
  }
  return undefined;
}

function isBeingRescued({ unset, cluster, home }: World, except: string, queues: readonly QueueRef[]): boolean {
  return cluster.pods.some(
    ({ deployment, buildId, replicas, ready }) =>
      deployment !== except &&
      unset.get(deployment)?.buildId === buildId &&
      replicas > ready &&
      queues.every(({ queue }) => polls(versionIn(home?.deployments.get(deployment), buildId), queue)),
  );
}
