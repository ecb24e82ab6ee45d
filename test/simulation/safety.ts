import type { Action, ClusterAction, WorkerAction } from '../../src/model/action.js';
import { SECOND } from '../../src/model/duration.js';
import type { Build } from '../../src/model/facts.js';
import type { SelfHostedAction } from '../../src/model/namespace.js';
import { IDENTITY } from './git.js';
import type { Job } from './jobs.js';
import { isIdle, isSame, type Namespace, versionIn } from './temporal.js';
import { STRANGER, type World } from './world.js';

const RECENT = 90 * SECOND;

/** Each rule gives what is wrong with a write, judged by the world's truth and never by what the pass read. */
type Wrong = string | false | undefined;

export function isEmergencyHold(manager: string | undefined): boolean {
  return manager?.startsWith('temporal-gitops-emergency') ?? false;
}

/** Before a write is sent. */
export function checkWrite(world: World, job: Job, action: Action): Wrong {
  if ('object' in action) return checkCluster(world, job, action);
  if ('deployment' in action) return checkTemporal(world, job, action);
  return checkNamespace(world, job, action as SelfHostedAction);
}

/** A teardown that died before it stored its flag has not begun for any other pass. */
function isTearingDown({ ledger, installation }: World, { phase }: Job): boolean {
  return phase === 'teardown' || ledger.teardown?.installation === `installation-${installation}`;
}

function declared(world: World, job: Job, deployment: string) {
  return isTearingDown(world, job)
    ? undefined
    : job.commit.workers.find(({ worker }) => worker.deploymentName === deployment);
}

function checkRight(world: World, job: Job, deployment: string): Wrong {
  if (job.emergency || declared(world, job, deployment)) return undefined;
  if (!job.removals && !isTearingDown(world, job)) return 'a Job of a half-failed sync acts on a removal';
  const setup = world.git.setupOf(deployment);
  // An orphans rule takes what the ledger does not know to be retained.
  return setup.retain && (!world.setup.orphans || world.recorded.has(deployment)) && 'a retained worker is touched';
}

function checkTemporal(world: World, job: Job, action: WorkerAction): Wrong {
  const { home } = world;
  const deployment = home?.deployments.get(action.deployment);
  if (!home || !deployment) return undefined;
  if (!job.emergency && (deployment.manager === STRANGER || isEmergencyHold(deployment.manager)))
    return 'a write is made under a hold';
  const wrong = checkRight(world, job, action.deployment);
  if (wrong) return wrong;
  if (action.type === 'delete-version') return checkSpent(world, job, action, 'deleted');
  if (action.type !== 'set-current' && action.type !== 'set-ramp' && action.type !== 'reclaim-queues') return undefined;

  if (!isRecent(world, home, action)) return 'traffic goes to an unpolled build';
  const pods = world.cluster.pods.filter((one) => one.runBy === 'managed' && isSame(one, action));
  if (!job.laptop && pods.some(({ ready }) => ready === 0)) return 'traffic goes to a build with no Ready pod';
  if (job.emergency) return undefined;
  if (isTearingDown(world, job)) return 'a teardown is undone';
  const inGit = job.commit.workers.find(({ worker }) => worker.deploymentName === action.deployment);
  if (inGit?.build.id !== action.buildId) return 'traffic goes to a build that Git does not name';
  if (versionIn(deployment, action.buildId)?.firstActivatedAt !== undefined || !inGit.setup.gate) return undefined;
  const gates = [...home.probes.values()].filter(({ type, run }) => type === 'gate' && isSame(run.pinned, action));
  return !gates.some(({ status }) => status === 'completed') && 'traffic goes to a build that has not passed its gate';
}

function isRecent({ now }: World, home: Namespace, build: Build | undefined, queue?: string): boolean {
  return home.listed(queue).some((poller) => isSame(poller.build, build) && now - poller.lastSeenAt <= RECENT);
}

/** A version may lose its pods or its record only if nothing needs it. */
function checkSpent(world: World, job: Job, build: Build, fate: string): Wrong {
  const version = versionIn(world.home?.deployments.get(build.deployment), build.buildId);
  if (world.home?.pinnedTo(build).length) return `a version with live work is ${fate}`;
  if (declared(world, job, build.deployment)?.build.id === build.buildId) return `Git's target is ${fate}`;
  if (!version || version.queues.length === 0) return undefined;
  if (!isIdle(version)) return `a ${version.status} version is ${fate}`;
  const early = version.drainedAt !== undefined && world.now < version.drainedAt + world.git.delays.scaledownDelay;
  return early && !isTearingDown(world, job) && `a version is ${fate} before scaledownDelay`;
}

function checkCluster(world: World, job: Job, action: ClusterAction): Wrong {
  const { cluster, home } = world;
  const { uid } = action.object;
  if (uid === cluster.connection) return cluster.resources.length > 0 && 'a Connection in use is deleted';
  const copy = cluster.copies.find((one) => one.uid === uid);
  const resource = cluster.resources.find((one) => one.uid === uid);
  const name = (copy ?? resource)?.deployment;
  if (name === undefined) return undefined;
  const wrong = checkRight(world, job, name);
  if (wrong) return wrong;
  const deployment = home?.deployments.get(name);
  if (copy) {
    if (action.type === 'scale') return action.replicas === 0 && checkSpent(world, job, copy, 'scaled to zero');
    if (copy.role !== 'scaler' && versionIn(deployment, copy.buildId)) return 'a copy is deleted before its record';
    return checkSpent(world, job, copy, 'stripped of its objects');
  }
  if (declared(world, job, name)) return 'the controller resource of a worker in Git is touched';
  if (action.type !== 'delete-object') return undefined;
  if (home?.runs.some(({ pinned }) => pinned?.deployment === name)) return 'live work is left to the finalizer';
  return deployment?.versions
    .map(({ buildId }) => checkSpent(world, job, { deployment: name, buildId }, 'left to the finalizer'))
    .find(Boolean);
}

function checkNamespace(world: World, job: Job, action: SelfHostedAction): Wrong {
  const live = world.namespaces.get(action.namespace);
  if (action.type !== 'delete-namespace' || live?.id !== action.id) return undefined;
  if (!world.claims.get(live.id)?.mayDelete || (live.owner ?? IDENTITY) !== IDENTITY)
    return 'a namespace that is not ours is deleted';
  if (live.runs.some(({ queueType }) => queueType === 'workflow')) return 'a namespace with live work is deleted';
  if (isTearingDown(world, job)) return undefined;
  if (!job.removals) return 'a Job of a half-failed sync acts on a removal';
  const { namespaces, workers } = job.commit.intent;
  const names = [...namespaces.map(({ name }) => name), ...workers.map((worker) => worker.temporalNamespace)];
  return names.includes(action.namespace) && 'a namespace that Git uses is deleted';
}

/** Notes where each queue routes, and gives the check of what a write to Temporal then changed. */
export function watchRouting(world: World, home: Namespace, job: Job): () => Wrong {
  const queues = [...world.git.slots.values()].flatMap((slot) => slot.queues.map(({ queue }) => queue));
  const before = queues.map((queue) => home.routeOf(queue));
  const retired = job.commit.intent.workers.flatMap(({ routing }) => routing?.rollout.retiredQueues ?? []);
  const check = (queue: string, index: number): Wrong => {
    const [was, is] = [before[index], home.routeOf(queue)];
    if (is.erratic && !was.erratic && declared(world, job, is.current?.deployment ?? ''))
      return 'a queue is left routing to unversioned workers at random';
    if (retired.includes(queue) || !home.runs.some((run) => run.queue === queue && !run.pinned)) return undefined;
    const fresh = [
      ...(isSame(was.current, is.current) ? [] : [is.current]),
      ...(is.ramp && !isSame(was.ramp, is.ramp) ? [is.ramp] : []),
      ...(is.erratic && !was.erratic ? [undefined] : []),
    ];
    return fresh.some((build) => !isRecent(world, home, build, queue)) && 'unpinned work is sent where nothing polls';
  };
  return () => queues.map(check).find(Boolean);
}
