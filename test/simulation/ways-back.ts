// The rules for going back: by a revert in Git, and by `rollback`.
import type { Build } from '../../src/kinds/worker/deployment/facts.js';
import { buildIn, type InGit, rolloutOf } from './git.js';
import type { Job } from './jobs.js';
import { isHeld, isOurs, isRecent, type Wrong } from './safety.js';
import { type DeploymentRecord, isSame, polls, predecessorIn, successorOf, versionIn } from './temporal.js';
import type { World } from './world.js';

/** Whether a build could take all the work just now: it has every queue of Current, and as many workers on each. */
export function canTakeOver(world: World, build: Build): boolean {
  const { home, cluster, evidence, git } = world;
  const deployment = home?.deployments.get(build.deployment);
  const [version, current] = [build.buildId, deployment?.current].map((id) => versionIn(deployment, id));
  if (!home || !version?.queues.length || !current || version.ghost || evidence.downSince(build) !== undefined)
    return false;
  const podsOf = (buildId: string) => cluster.pods.filter((pods) => isSame(pods, { ...build, buildId }));
  const most = Math.max(
    git.setupOf(build.deployment).scaler ? 1 : 2,
    ...podsOf(current.buildId).map(({ replicas }) => replicas),
  );
  const isSteady = podsOf(build.buildId).every(
    ({ runBy, ready, build: { flaw } }) => flaw !== 'crashes' && (runBy !== 'managed' || ready >= most),
  );
  const queues = [...version.queues, ...current.queues];
  return isSteady && queues.every(({ queue }) => polls(version, queue) && isRecent(world, home, build, queue));
}

/** The build that Current replaced, if that was Current's first time and no rollback. Its version may have gone since. */
function previousGood(world: World, deployment: DeploymentRecord): string | undefined {
  const { routings, current } = deployment;
  const previous = predecessorIn(deployment);
  const first = routings.findIndex((one) => one.current === current || one.ramp?.buildId === current);
  const isForward = routings.findIndex((one) => one.current === previous) < first;
  const isFirstTime = routings
    .slice(routings.findIndex((one) => one.current === current))
    .every((one) => one.current === current);
  // After a time with no Current, nothing shows that no version between the two has been deleted.
  const isStraight = routings.findLast((one) => one.current !== current)?.current === previous;
  const isSound = previous !== undefined && !world.evidence.flawOf({ deployment: deployment.name, buildId: previous });
  const wasDoubted = world.git.slotFor(deployment.name).hadProbation;
  return current !== undefined &&
    isForward &&
    isFirstTime &&
    isStraight &&
    isSound &&
    !wasDoubted &&
    !world.setup.oldServer &&
    /^v/.test(previous)
    ? previous
    : undefined;
}

/** Before a `rollback` with no `--to` places its hold on a build. */
export function checkFallback(world: World, deployment: DeploymentRecord, buildId: string | undefined): Wrong {
  const previous = previousGood(world, deployment);
  if (previous === undefined || deployment.ramp || isHeld(deployment)) return undefined;
  // The command saw a ramp to undo, which a sweep that it cannot lock out has cleared since.
  if (world.laptopRaces && buildId === deployment.current && deployment.routings.at(-2)?.ramp) return undefined;
  return buildId !== previous && 'a rollback passes over the previous Current';
}

/** As a job starts, gives the check of what it must have done by its first sleep or, for a `rollback`, by its end. */
export function oweWaysBack(world: World, job: Job): { beforeSleep: () => Wrong; byEnd: () => Wrong } {
  const isSound = !job.fault && job.phase === 'sync' && !world.teardown;
  const reverts = isSound && !job.command ? job.commit.workers.filter((inGit) => isRevert(world, inGit)) : [];
  const restarts = isSound ? job.commit.workers.flatMap((inGit) => restartFor(world, job, inGit) ?? []) : [];
  if (reverts.length > 0) world.count(`a revert${world.watcher.isOn ? ' beside the watcher' : ''}`);
  const isDone = ({ deployment, buildId }: Build) => {
    const { current, ramp } = world.home?.deployments.get(deployment) ?? {};
    return current === buildId && !ramp;
  };
  const beforeSleep = () => !reverts.splice(0).map(buildIn).every(isDone) && 'a revert is delayed';
  const byEnd = () => beforeSleep() || (!restarts.every(isDone) && 'a rollback does not reach the previous Current');
  return { beforeSleep, byEnd };
}

/** Whether Git names Current beside another build's ramp, or the build before Current while that can serve. */
function isRevert(world: World, inGit: InGit): boolean {
  const { worker, build } = inGit;
  const deployment = world.home?.deployments.get(worker.deploymentName);
  const isRouted = (rolloutOf(inGit)?.strategy ?? 'Manual') !== 'Manual' && !worker.resource;
  if (!deployment || !isRouted || !isOurs(world, deployment)) return false;
  if (deployment.current === build.id) return deployment.ramp !== undefined && !world.trials.mayGoBack(deployment);
  const version = versionIn(deployment, build.id);
  const isPrevious = version && successorOf(deployment, version) && previousGood(world, deployment) === build.id;
  const isAtOnce = worker.routing?.rollback.strategy === 'AllAtOnce';
  return Boolean(isPrevious && isAtOnce) && !world.rollouts.wasStopped(inGit) && canTakeOver(world, buildIn(inGit));
}

/** The previous Current, if this job is a `rollback` that must start its pods. */
function restartFor(world: World, { command, laptop }: Job, { worker, build }: InGit): Build | undefined {
  const deployment = world.home?.deployments.get(worker.deploymentName);
  if (command?.type !== 'rollback' || command.to || laptop || !command.workers?.includes(worker.key)) return undefined;
  if (deployment?.current !== build.id || deployment.ramp || !isOurs(world, deployment) || worker.follower)
    return undefined;
  const previous = { deployment: deployment.name, buildId: previousGood(world, deployment) } as Build;
  const version = versionIn(deployment, previous.buildId);
  // The server has evicted its record, and its pods have made a new one.
  if (version?.status === 'Inactive') return undefined;
  const copies = world.cluster.copies.filter((copy) => copy.role === 'pods' && isSame(copy, previous));
  const isAtZero = ({ pods, goneAt }) => pods.replicas === 0 && !pods.killed && !pods.frozen && goneAt === undefined;
  const hasQueues = versionIn(deployment, build.id)?.queues.every(({ queue }) => polls(version, queue));
  const isWhole = copies.length === version?.queues.length && copies.every(isAtZero) && !world.git.readdressed;
  if (!version || !hasQueues || !isWhole || worker.suspend?.includes(previous.buildId)) return undefined;
  world.count('a rollback to a build at zero');
  return previous;
}
