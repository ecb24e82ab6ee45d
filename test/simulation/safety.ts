import { SECOND } from '../../src/core/duration.js';
import type { Action } from '../../src/kinds/index.js';
import type { Build } from '../../src/kinds/worker/deployment/facts.js';
import { PARKED } from '../../src/kinds/worker/deployment/state.js';
import type { ClusterAction } from '../../src/kinds/worker/pods/facts.js';
import type { WorkerAction } from '../../src/kinds/worker/types.js';
import { IDENTITY } from './git.js';
import type { Job } from './jobs.js';
import { isRestored } from './restores.js';
import { isCommand } from './rollout-history.js';
import { STRANGER } from './server.js';
import { checkResize, isShrinking, maySleep } from './sizes.js';
import {
  type DeploymentRecord,
  isIdle,
  isSame,
  type Namespace,
  successorOf,
  versionIn,
  wasRolledBackFrom,
} from './temporal.js';
import { checkFallback } from './ways-back.js';
import type { World } from './world.js';

const RECENT = 90 * SECOND;

/** Each rule gives what is wrong with a write, judged by the world's truth and never by what the pass read. */
export type Wrong = string | false | undefined;

export function isEmergencyHold(manager: string | undefined): boolean {
  return manager?.startsWith('temporal-gitops-emergency') ?? false;
}

export function isHeld({ manager }: DeploymentRecord): boolean {
  return manager === STRANGER || isEmergencyHold(manager);
}

/** Whether we route it, and no other installation holds it. */
export function isOurs(world: World, deployment: DeploymentRecord | undefined): boolean {
  return (
    deployment?.manager === IDENTITY && !world.awaits(deployment) && !world.server.tenures.isAnothers(world, deployment)
  );
}

/** Whether another deployment or unversioned workers take a queue's new work. */
export function isHandedOver(world: World, deployment: string, queue: string): boolean {
  const home = world.home as Namespace;
  return (
    (home.routeOf(queue).current?.deployment ?? deployment) !== deployment || isRecent(world, home, undefined, queue)
  );
}

/** Before a write is sent. */
export function checkWrite(world: World, job: Job, action: Action): Wrong {
  if ('object' in action) return checkCluster(world, job, action);
  return 'deployment' in action && checkTemporal(world, job, action);
}

export function isTearingDown({ phase }: Job): boolean {
  return phase === 'teardown';
}

function declared(job: Job, deployment: string) {
  return isTearingDown(job) ? undefined : job.commit.workers.find(({ worker }) => worker.deploymentName === deployment);
}

function checkRight(world: World, job: Job, deployment: string): Wrong {
  if (job.command || declared(job, deployment)) return undefined;
  if (!job.removals && !isTearingDown(job)) return 'a Job of a half-failed sync acts on a removal';
  // An orphans rule takes what no pass has ever seen to be retained.
  const wasSeen = world.retained.get(deployment) === (world.home?.deployments.get(deployment)?.createdAt ?? 0);
  const wasAlways = world.setup[deployment.startsWith('shop/b') ? 'b' : 'a']?.retain && !world.setup.orphans;
  return (wasSeen || wasAlways) && 'a retained worker is touched';
}

function checkTemporal(world: World, job: Job, action: WorkerAction): Wrong {
  const { home } = world;
  const deployment = home?.deployments.get(action.deployment);
  if (!home || !deployment) return undefined;
  const inGit = job.commit.workers.find(({ worker }) => worker.deploymentName === action.deployment);
  const { leader, key } = world.git.slotOf({});
  if (inGit?.worker.follower || (leader && action.deployment === `shop/${key}`)) return 'a follower writes to Temporal';
  if (action.type === 'write-notes') return undefined;
  // A command that steers a rollout is bound by every rule that binds a sweep.
  const overridesGit = job.command && !isCommand(job.command.type);
  if (!overridesGit && isHeld(deployment)) return !world.laptopRaces && 'a write is made under a hold';
  // A ledger from before its first promotion hands it back, which takes nothing from it.
  if (action.type === 'set-manager' && action.manager === '' && world.losses > 0 && !overridesGit) return undefined;
  const wrong = checkRight(world, job, action.deployment);
  if (wrong) return wrong;
  if (action.type === 'delete-version' && isRestored(job, action)) return 'a version is deleted from under Git';
  if (action.type === 'delete-version')
    return checkSpent(world, job, action, 'deleted') || checkKeep(world, job, deployment, action);
  if (action.type === 'unset-current' || action.type === 'park-current') return checkRetirement(world, job, deployment);
  if (action.type === 'set-manager') return overridesGit && checkEmergency(world, job, deployment, action.manager);
  const isOnItsWay = inGit && !isTearingDown(job) && deployment.ramp?.buildId === inGit.build.id;
  if (action.type === 'clear-ramp') return isOnItsWay && !overridesGit && world.trials.checkClearing(job, inGit);
  if (action.type !== 'set-current' && action.type !== 'set-ramp' && action.type !== 'reclaim-queues') return undefined;

  const { ramp } = deployment;
  if (action.type === 'set-ramp' && ramp?.buildId === action.buildId && action.percentage < ramp.percentage)
    return undefined;
  if (!isRecent(world, home, action)) return 'traffic goes to an unpolled build';
  const pods = world.cluster.pods.filter((one) => one.runBy === 'managed' && isSame(one, action));
  if (!job.laptop && pods.some(({ ready }) => ready === 0)) return 'traffic goes to a build with no Ready pod';
  if (overridesGit) return undefined;
  if (isTearingDown(job)) return 'a teardown is undone';
  // The Current that a removal unset may come back, also after a revert of that removal if nothing else serves yet.
  const isUnserved = deployment.current === undefined || deployment.current === PARKED;
  if ((!inGit || isUnserved) && world.unset.get(action.deployment)?.buildId === action.buildId) return undefined;
  if (inGit && inGit.build.id !== action.buildId && action.type === 'set-current')
    return world.server.worlds[0].trials.checkWayBack(deployment, action);
  if (inGit?.build.id !== action.buildId) return 'traffic goes to a build that Git does not name';
  if ((inGit.worker.routing?.rollout.strategy ?? 'Manual') === 'Manual')
    return 'a worker is routed that Git leaves to others';
  if (action.type === 'reclaim-queues') return undefined;
  return world.rollouts.checkRise(inGit, deployment, action) || world.trials.checkRise(job, inGit, deployment, action);
}

export function isRecent({ now }: World, home: Namespace, build: Build | undefined, queue?: string): boolean {
  return home.listed(queue).some((poller) => isSame(poller.build, build) && now - poller.lastSeenAt <= RECENT);
}

/** A version may lose its pods or its record only if nothing needs it. */
function checkSpent(world: World, job: Job, build: Build, fate: string): Wrong {
  const version = versionIn(world.home?.deployments.get(build.deployment), build.buildId);
  // Nothing shows a pinned run that has had no task, once the server itself has deleted its version at the cap.
  const isEvicted = !version && world.evicts && world.setup.cap;
  if (world.home?.pinnedTo(build).some(({ counted }) => counted || !isEvicted))
    return `a version with live work is ${fate}`;
  const inGit = declared(job, build.deployment);
  if (inGit?.build.id === build.buildId && (inGit.worker.buildId ?? inGit.worker.resource))
    return `Git's target is ${fate}`;
  if (!version || version.queues.length === 0) return undefined;
  const routed = version.queues.filter(({ queue }) => isSame(world.home?.stuck.get(queue), build));
  if (routed.some(({ queue }) => !isRetired(world, job, build.deployment, queue)))
    return `a version that a queue routes to is ${fate}`;
  if (!isIdle(version)) return `a ${version.status} version is ${fate}`;
  const early = version.drainedAt !== undefined && world.now < version.drainedAt + world.git.delays.scaledownDelay;
  return early && !isTearingDown(job) && `a version is ${fate} before scaledownDelay`;
}

function isRetired({ ledger }: World, { commit }: Job, deployment: string, queue: string): boolean {
  const stored = Object.values(ledger.workers).filter(({ deploymentName }) => deploymentName === deployment);
  const lists = [...commit.intent.workers.map(({ routing }) => routing?.rollout), ...stored];
  return lists.some((one) => one?.retiredQueues?.includes(queue));
}

/** `keep` spares the build that Current replaced going forward. The cap may override that. */
function checkKeep(world: World, job: Job, deployment: DeploymentRecord, { buildId }: Build): Wrong {
  const version = versionIn(deployment, buildId);
  const next = version && successorOf(deployment, version);
  if (!next || !declared(job, deployment.name)?.setup.keep || world.setup.cap || job.fault) return undefined;
  const isFirstTime = next.status === 'Current' && next.firstActivatedAt > version.firstActivatedAt;
  const rejected = [...(world.home?.probes.values() ?? [])].some(
    ({ status, run }) => status === 'failed' && run.pinned?.buildId === buildId,
  );
  return isFirstTime && version.queues.length > 0 && !rejected && 'the build to roll back to is deleted';
}

/** A removed worker serves for as long as there is time to revert, and while a Schedule feeds it. */
function checkRetirement(world: World, job: Job, deployment: DeploymentRecord): Wrong {
  const { name, current } = deployment;
  const home = world.home as Namespace;
  const all = (versionIn(deployment, current)?.queues ?? []).map(({ queue }) => queue);
  const own = all.filter((queue) => !isHandedOver(world, name, queue));
  // A ledger that goes just before this write takes with it which build was Current, as one that goes later does.
  const isOwed = !job.fault?.type.endsWith('-ledger');
  if (all.length > 0) world.unset.set(name, { buildId: current as string, isOwed });
  if (own.length < all.length) world.unset.delete(name);
  const watched = isTearingDown(job) ? [] : own.filter((queue) => !isRetired(world, job, name, queue));
  if (watched.some((queue) => home.scheduled.includes(queue))) return 'a worker that a Schedule feeds stops serving';
  const lastUse = Math.max(
    ...watched.map((queue) => Math.max(world.leftAt.get(name) ?? 0, home.closedAt.get(queue) ?? 0)),
  );
  return (
    world.now < lastUse + world.git.delays.scaledownDelay &&
    'a removed worker stops serving while there is time to revert'
  );
}

function checkEmergency(
  world: World,
  { command, laptop, commit }: Job,
  deployment: DeploymentRecord,
  manager: string,
): Wrong {
  const buildOf = (hold: string | undefined) => new URLSearchParams(hold?.split('?')[1]).get('buildId') ?? undefined;
  if (command?.type === 'rollback') {
    const version = versionIn(deployment, buildOf(manager));
    const isChosen = command.to === undefined && deployment.current !== undefined && version !== undefined;
    if (!isChosen || world.setup.oldServer) return undefined;
    if (wasRolledBackFrom(deployment, version)) return 'a rollback picks an abandoned build';
    return checkFallback(world, deployment, version.buildId);
  }
  const [applied, checkout] = [world.live, commit].map((one) =>
    one?.workers.find(({ worker }) => worker.deploymentName === deployment.name),
  );
  const next = applied?.setup.strategy === 'Manual' ? undefined : applied?.worker.buildId;
  const isStale = next !== undefined && next !== checkout?.build.id && next !== buildOf(deployment.manager);
  return !laptop && isStale && 'a release hands routing to a build that Git has left';
}

/** A worker that has left Git keeps the list that it last had. */
function isSuspended(world: World, job: Job, { deployment, buildId }: Build): boolean {
  const inGit = declared(job, deployment);
  return inGit ? (inGit.worker.suspend?.includes(buildId) ?? false) : world.git.wasSuspended(deployment, buildId);
}

function checkCluster(world: World, job: Job, action: ClusterAction): Wrong {
  const { cluster, home } = world;
  const { uid } = action.object;
  if (uid === cluster.connection) return cluster.resources.length > 0 && 'a Connection in use is deleted';
  const copy = cluster.copies.find((one) => one.uid === uid);
  const resource = cluster.resources.find((one) => one.uid === uid);
  const name = (copy ?? resource)?.deployment;
  if (name === undefined) return undefined;
  const isRestart = copy && action.type === 'scale' && action.replicas > 0;
  // Even a retained worker gets pods for the runs that we took back.
  if (isRestart && world.moves.open.some(({ run, wasPinned }) => wasPinned && isSame(run.pinned, copy)))
    return undefined;
  const wrong = checkRight(world, job, name);
  if (wrong) return wrong;
  const deployment = home?.deployments.get(name);
  if (copy) {
    if (action.type === 'keep-awake') return undefined;
    if (copy.role === 'scaler' && isShrinking(world, copy)) return undefined;
    const stopsPods = action.type === 'scale' ? action.replicas === 0 : copy.role === 'scaler';
    // It comes to the same as if the write had gone first. The next sweep must start the pods again.
    if (stopsPods && world.laptopRaces && isEmergencyHold(deployment?.manager) && deployment?.current === copy.buildId)
      return undefined;
    if (stopsPods && isSuspended(world, job, copy))
      return [deployment?.current, deployment?.ramp?.buildId].includes(copy.buildId) && 'a serving build is suspended';
    if (action.type === 'delete-object' && isRestored(job, copy)) return 'an object is deleted from under Git';
    if (stopsPods && world.moves.busySlots(copy) > 0) return 'pods are stopped while they run an activity';
    if (action.type === 'scale')
      return action.replicas === 0
        ? checkSpent(world, job, copy, 'scaled to zero')
        : checkResize(world, job.commit, copy, action);
    if (copy.role !== 'scaler' && versionIn(deployment, copy.buildId)) return 'a copy is deleted before its record';
    return checkSpent(world, job, copy, 'stripped of its objects');
  }
  if (declared(job, name)) return 'the controller resource of a worker in Git is touched';
  if (action.type !== 'delete-object') return undefined;
  if (deployment?.current && versionIn(deployment, deployment.current)?.queues.length)
    return 'Current is left to the finalizer';
  // Nothing shows a run that has had no task, once the controller has deleted its version.
  const isShown = ({ pinned, counted }) => counted || versionIn(deployment, pinned.buildId);
  if (home?.runs.some((run) => run.pinned?.deployment === name && isShown(run)))
    return 'live work is left to the finalizer';
  return deployment?.versions
    .map(({ buildId }) => checkSpent(world, job, { deployment: name, buildId }, 'left to the finalizer'))
    .find(Boolean);
}

/** Whether an emergency rollback has made a build Current whose pods are stopped. */
export function isHeldAtZero(world: World): boolean {
  const { home, cluster } = world;
  return cluster.copies.some(({ deployment, buildId, pods }) => {
    const record = home?.deployments.get(deployment);
    return (
      isEmergencyHold(record?.manager) &&
      record?.current === buildId &&
      pods?.replicas === 0 &&
      !maySleep(world, { pods })
    );
  });
}

/** Notes where each queue routes, and gives the check of what a write to Temporal then changed. */
export function watchRouting(world: World, home: Namespace, job: Job): () => Wrong {
  const queues = [...world.git.slots.values()].flatMap((slot) => slot.queues.map(({ queue }) => queue));
  const before = queues.map((queue) => home.routeOf(queue));
  const retired = job.commit.intent.workers.flatMap(({ routing }) => routing?.rollout.retiredQueues ?? []);
  const check = (queue: string, index: number): Wrong => {
    const [was, is] = [before[index], home.routeOf(queue)];
    if (is.erratic && !was.erratic && declared(job, is.current?.deployment ?? ''))
      return 'a queue is left routing to unversioned workers at random';
    if (retired.includes(queue) || !home.runs.some((run) => run.queue === queue && !run.pinned)) return undefined;
    // When our ramp is cleared, that of a worker which was retained in mid-ramp counts again.
    const isUncovered = was.ramp && is.ramp && !declared(job, is.ramp.deployment);
    const fresh = [
      ...(isSame(was.current, is.current) ? [] : [is.current]),
      ...(is.ramp && !isUncovered && !isSame(was.ramp, is.ramp) ? [is.ramp] : []),
      ...(is.erratic && !was.erratic ? [undefined] : []),
    ];
    return fresh.some((build) => !isRecent(world, home, build, queue)) && 'unpinned work is sent where nothing polls';
  };
  return () => queues.map(check).find(Boolean);
}
