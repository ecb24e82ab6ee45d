import { MINUTE, SECOND } from '../../src/core/duration.js';
import { type Fact, known } from '../../src/core/facts.js';
import type { Read } from '../../src/kinds/index.js';
import { CONNECTION, HOME } from './git.js';
import type { Fault } from './history.js';
import { answerMoves } from './move-answers.js';
import { type DeploymentRecord, isSame, type Namespace, type Run, versionIn } from './temporal.js';
import type { World } from './world.js';

const ABSENT = { state: 'absent' } as const;
const FAILED = { state: 'failed', error: 'It is unavailable.' } as const;
const IN_CLUSTER = ['copies', 'resource', 'replicas', 'crashes', 'claims'];

/** The answer to a read, as the fault that is in force makes it. */
export function answer(world: World, read: Read, fault?: Fault): Fact<unknown> {
  const truth = trueAnswer(world, read);
  // A version's notes come with its description.
  const call = read.type === 'notes' ? 'version' : read.type;
  const isAsked = fault?.read ? fault.read === call : !IN_CLUSTER.includes(read.type) && read.type !== 'clock';
  let given = truth;
  if (fault?.type === 'unreadable' && isAsked) given = FAILED;
  if (fault?.type === 'not-found' && isAsked && truth.state === 'known' && mayHide(world, read, fault)) {
    given = fault.late ? { state: 'absent', namespace: true } : ABSENT;
  }
  if (fault?.type === 'omit' && truth.state === 'known') given = omitting(world, read, truth, fault);
  if (given !== truth) world.count(`${fault?.type} answers`);
  else if ((read.type === 'samples' || read.type === 'metrics') && truth.state === 'known')
    world.rollouts.noteLook(read);
  return given;
}

/**
 * A wrong NOT_FOUND passes: it does not last for two readings two minutes apart, which would mean gone. The exception is
 * a describe, while the counts show work that must keep the deployment safe for any length of time.
 */
function mayHide(world: World, read: Read, fault: Fault, buildId?: string): boolean {
  const now = world.now + (world.setup.skew ?? 0) * MINUTE;
  const { workers, namespaces, schedules, nexusEndpoints } = world.ledger;
  const entries = [workers, namespaces, schedules, nexusEndpoints].flatMap((table) => Object.values(table ?? {}));
  const firstReadings = entries.flatMap((entry) =>
    [entry.missingSince ?? [], (entry.unregistered ?? []).map(({ since }) => since)].flat(),
  );
  if (firstReadings.every((since) => now - since < MINUTE)) return true;
  const hasWork = ({ pinned, counted, queued }: Run) =>
    counted && !queued && pinned?.deployment === read.deployment && (buildId ?? pinned.buildId) === pinned.buildId;
  return (fault.type === 'omit' || fault.read === 'deployment') && (world.home?.runs.some(hasWork) ?? false);
}

/** A description leaves out its oldest version, and the list leaves out one of our deployments and repeats the others. Only one pass of a history meets an incomplete description. */
function omitting(world: World, read: Read, truth, fault: Fault): Fact<unknown> {
  if (read.type === 'deployments') {
    const dropped = truth.value.find((name) => name.startsWith('shop/'));
    return known(truth.value.filter((name) => name !== dropped).flatMap((name) => [name, name]));
  }
  const buildId = world.home?.deployments.get(read.deployment)?.versions[0]?.buildId;
  world.omission ??= fault;
  if (buildId === undefined || world.omission !== fault || !mayHide(world, read, fault, buildId)) return truth;
  if (read.type === 'deployment') return known({ ...truth.value, versions: truth.value.versions.slice(1) });
  return (read.type === 'version' || read.type === 'notes') && read.buildId === buildId && fault.late ? ABSENT : truth;
}

function trueAnswer(world: World, read: Read): Fact<unknown> {
  const { cluster } = world;
  switch (read.type) {
    case 'copies':
      return known(cluster.owned());
    case 'namespace-list':
      return known([...world.server.namespaces.keys()]);
    case 'crashes':
      return known(cluster.crashes(read, (world.setup.skew ?? 0) * MINUTE));
    case 'metrics':
      return world.evidence.prometheus === 'down' ? FAILED : known(world.evidence.metrics(read));
    case 'replicas':
    case 'pod-trouble':
      return ABSENT;
    case 'nexus-endpoint': {
      const live = world.server.owned.endpoints().find(({ name }) => name === read.name);
      return live ? known(live) : ABSENT;
    }
    case 'claims':
      return known(
        cluster.resources.map(({ name, deployment }) => ({
          kind: 'WorkerDeployment',
          name,
          deploymentName: deployment,
          connection: CONNECTION,
        })),
      );
    case 'resource': {
      if (read.kind === CONNECTION.kind)
        return cluster.connection ? known({ uid: cluster.connection, ours: true }) : ABSENT;
      const live = cluster.resources.find(({ name }) => name === read.name);
      if (!live) return ABSENT;
      const { uid, manual, targetBuildId, reconciled, terminating } = live;
      return known({ uid, ours: true, manual, targetBuildId, statusIsCurrent: reconciled, terminating: !!terminating });
    }
    default: {
      const namespace = world.server.namespaces.get(read.namespace);
      if (world.server.refused.has(read.namespace) && 'deployment' in read) return FAILED;
      if (!namespace) return { state: 'absent', namespace: true };
      const value = fromTemporal(world, namespace, read);
      return value === undefined ? ABSENT : known(value);
    }
  }
}

function describe({ setup }: World, { stuck }: Namespace, { routings: _, ...deployment }: DeploymentRecord) {
  const versions = deployment.versions.map(({ notes: _, ...version }) => ({
    ...version,
    ...(setup.oldServer && version.status !== 'Current' && { lastCurrentAt: undefined }),
    ...(setup.losesDrained &&
      version.status === 'Drained' &&
      !version.ghost && { status: 'Draining', drainedAt: undefined }),
  }));
  return { ...deployment, conflictToken: String(deployment.token), propagating: stuck.size > 0, versions };
}

function fromTemporal(world: World, namespace: Namespace, read: Read): unknown {
  const { runs, deployments } = namespace;
  const listed = versionIn(deployments.get(read.deployment), read.buildId);
  const version = listed?.ghost ? undefined : listed;
  const schedules = namespace === world.home ? world.server.owned.all('schedule') : [];
  const isVisible = ({ queueType, lagging, queued }: Run) => queueType === 'workflow' && !(lagging && queued);
  switch (read.type) {
    case 'namespace':
      return {
        fullName: read.namespace,
        id: namespace.id,
        state: 'Active',
        marks: namespace.marks,
        spec: namespace.spec,
      };
    case 'namespace-history':
      return { latest: namespace.latestWork };
    case 'namespace-attributes':
      return namespace.attributes;
    case 'namespace-work':
      return {
        runningWorkflows: runs.filter(({ queueType }) => queueType === 'workflow').length,
        schedules: namespace.scheduled.length + schedules.length,
      };
    case 'namespace-activities':
      return namespace.standaloneActivities;
    case 'deployments':
      return [...deployments.keys()];
    case 'deployment':
      return deployments.has(read.deployment)
        ? describe(world, namespace, deployments.get(read.deployment))
        : undefined;
    case 'version': {
      const backlogAge = world.evidence.waitedFor(read);
      return version?.queues.map(({ queue, queueType }) => {
        const waiting = runs.filter(
          (run) => run.queued && run.queue === queue && isSame(run.pinned ?? namespace.routeOf(queue).current, read),
        );
        const pinned = waiting.flatMap(({ pinned, queuedAt = world.now }) => (pinned ? world.now - queuedAt : []));
        const backlog = waiting.length + Math.ceil(backlogAge / SECOND);
        return { queue, queueType, backlog, backlogAge: Math.max(backlogAge, ...pinned), addRate: 0 };
      });
    }
    case 'notes':
      return version && [...version.notes.values()];
    case 'drainage':
      return version && { drainedAt: version.drainedAt };
    case 'queue': {
      const { current, ramp, erratic } = namespace.routeOf(read.queue);
      const pollers = namespace.listed(read.queue).map(({ build, lastSeenAt }) => ({ build, lastSeenAt }));
      return { pollers, ramp, current: erratic && world.server.random.chance(0.5) ? undefined : current };
    }
    case 'backlog':
      return runs.filter(({ queue, queued }) => queued && queue === read.queue).length;
    case 'pinned':
      return read.buildId.includes('\n')
        ? 0
        : runs.filter((run) => run.counted && isSame(run.shownOn ?? run.pinned, read)).length;
    case 'probes':
      return [...namespace.probes]
        .filter(([, { status, run }]) => status === 'running' && run.pinned?.deployment === read.deployment)
        .map(([workflowId, { run }]) => ({ workflowId, buildId: run.pinned?.buildId }));
    case 'unpinned':
      return runs.filter((run) => run.queue === read.queue && isVisible(run) && !run.counted).length;
    case 'running':
      return runs.filter(
        (run) => (run.counted ? run.pinned : read.pinnedOnly ? undefined : run.takenBy)?.deployment === read.deployment,
      ).length;
    case 'last-closed':
      return namespace.closedAt.get(read.queue) ?? 0;
    case 'schedules':
      return [
        ...namespace.scheduled.map((queue) => ({ name: 'nightly', queue })),
        ...schedules.filter(({ paused }) => !paused).map(({ name }) => ({ name, queue: 'a' })),
      ];
    case 'schedule-list':
      return [
        ...namespace.scheduled.map((_, at) => ({ name: `nightly-${at}`, workflowType: 'nightly', marks: {} })),
        ...schedules.map(({ name, target, marks }) => ({ name, workflowType: target, marks })),
      ];
    case 'schedule-queue':
      return { isPolled: true, hasServed: true };
    case 'schedule':
      return world.server.owned.schedule(read.name);
    case 'nexus-endpoints-to':
      return read.namespace === HOME ? world.server.owned.endpoints() : [];
    case 'samples':
      return world.evidence.samples(read);
    case 'idle-runs':
      return world.evidence.idleRuns(read);
    case 'traffic':
      return 'seen';
    case 'movable':
    case 'moved':
    case 'pin-leads':
    case 'moved-off':
    case 'failed-in-a-row':
    case 'move-failures':
      return answerMoves(world, read);
    case 'oldest':
      return world.moves.open.find(({ run }) => isSame(run.pinned, read))?.startedAt;
    case 'last-beats':
      return [];
    case 'busy-slots':
      return world.moves.busySlots(read);
    case 'clock':
      return -(world.setup.skew ?? 0) * MINUTE;
    case 'server-version':
      // An old server has the gaps of 1.29 in its records, but takes moves, so that those are played on it too.
      return world.setup.oldServer ? '1.30.6' : '1.31.0';
    case 'workflow': {
      const probe = namespace.probes.get(read.workflowId);
      return probe && { status: probe.status, startedAt: probe.startedAt };
    }
    default:
      throw new Error(`The simulation has no answer to ${read.type}.`);
  }
}
