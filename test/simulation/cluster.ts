import { SECOND } from '../../src/core/duration.js';
import type { Build as BuildRef, QueueRef } from '../../src/kinds/worker/deployment/facts.js';
import type { ClusterAction, Crashes, OwnedObject } from '../../src/kinds/worker/pods/facts.js';
import type { Sunset } from '../../src/kinds/worker/versions/policy.js';
import { type Build, type Commit, HOME } from './git.js';
import type { WorkerSetup } from './history.js';
import { isSame, type Namespace, shareIn, versionIn } from './temporal.js';

const CONTROLLER = 'temporal-worker-controller/system';
const SHUTDOWN = 10 * SECOND;

/** Workers of one build: a Deployment of ours or the controller's, or processes outside the cluster. */
export interface Pods extends BuildRef {
  readonly runBy: 'managed' | 'controller' | 'external';
  readonly build: Build;
  readonly queues: readonly QueueRef[];
  replicas: number;
  ready: number;
  readyAt: number;
  killed?: boolean;
  /** They stay Ready, and poll nothing. */
  frozen?: boolean;
  crashedAt?: number;
  /** KEDA has stopped them. It does so only while no steady stream flows, so they are not down. */
  isAsleep?: boolean;
  /** Unset while they get work done. */
  downSince?: number;
}

export interface Copy extends BuildRef {
  readonly uid: string;
  readonly name: string;
  readonly role: OwnedObject['role'];
  readonly source: string;
  server: string;
  /** Its own pods or, for a scaler, those that it scales. */
  pods?: Pods;
  /** For a scaler. */
  sleeps?: WorkerSetup['sleeps'];
  isAwake?: boolean;
  goneAt?: number;
  /** The `TemporalSync` that made it, if that has been renamed since. */
  formerSync?: string;
}

export interface Resource {
  readonly uid: string;
  readonly name: string;
  readonly deployment: string;
  build: Build;
  manual: boolean;
  targetBuildId?: string;
  reconciled: boolean;
  terminating?: 'foreground' | 'background';
}

/** Kubernetes with its autoscalers and the worker controller, and the machines of external workers. */
export class Cluster {
  pods: Pods[] = [];
  copies: Copy[] = [];
  resources: Resource[] = [];
  /** The UID of the controller's Connection. */
  connection?: string;
  private made = 0;

  constructor(
    private readonly time: { now: number },
    private readonly delays: Pick<Sunset, 'scaledownDelay' | 'deleteDelay'>,
  ) {}

  /** Applies a commit's own resources. Nothing is ever pruned. */
  deploy({ workers, intent }: Commit): void {
    for (const { worker, setup, build, restored } of workers) {
      const ref = { deployment: worker.deploymentName, buildId: build.id };
      if (setup.kind === 'external') this.run('external', ref.deployment, build);
      if (worker.resource) {
        this.connection ??= `uid-${++this.made}`;
        const spec = { build, manual: worker.routing !== undefined };
        const live = this.resources.find(({ name }) => name === worker.key);
        if (!live) {
          const { deployment } = ref;
          this.resources.push({ uid: `uid-${++this.made}`, name: worker.key, deployment, reconciled: false, ...spec });
        } else if (live.build !== build || live.manual !== spec.manual)
          Object.assign(live, spec, { reconciled: false });
      }
      const copy = (role: Copy['role'], source: string, buildId = build.id): Copy => {
        const name = `${worker.key}.${source}.${buildId}.${role}`;
        const server = intent.connections[0].hostPort;
        const live = this.copies.find((one) => one.name === name);
        if (live) return Object.assign(live, { server, formerSync: undefined });
        this.copies.push({ uid: `uid-${++this.made}`, name, role, source, server, ...ref, buildId });
        return this.copies.at(-1) as Copy;
      };
      for (const { source, replicas } of worker.pods?.deployments ?? []) {
        const own = copy('pods', source);
        const queues = build.queues.filter(({ queue }) => queue === source);
        own.pods ??= this.start('managed', ref.deployment, build, queues);
        if (replicas === undefined) Object.assign(copy('scaler', source), { pods: own.pods, sleeps: setup.sleeps });
        else if (own.goneAt === undefined) this.scale(own.pods, replicas);
      }
      if (worker.pods && !setup.scaler) copy('attachment', 'settings');
      for (const old of restored.filter((one) => one !== build)) {
        const { autoscaled } = worker.pods?.restored?.find(({ buildId }) => buildId === old.id) ?? {};
        for (const queue of old.queues) {
          const own = copy('pods', queue.queue, old.id);
          own.pods ??= this.start('managed', ref.deployment, old, [queue]);
          if (autoscaled) copy('scaler', queue.queue, old.id).pods = own.pods;
        }
      }
    }
  }

  /** Everything in it goes at once, and no finalizer runs. */
  lose(): void {
    this.pods = this.pods.filter(({ runBy }) => runBy === 'external');
    [this.copies, this.resources, this.connection] = [[], [], undefined];
  }

  scale(pods: Pods, replicas: number): void {
    if (replicas > pods.replicas) pods.readyAt = this.time.now + startUp(pods.build);
    if (replicas > 0) pods.isAsleep = false;
    pods.replicas = replicas;
    pods.ready = Math.min(pods.ready, replicas);
  }

  apply(action: ClusterAction): void {
    const { uid } = action.object;
    const copy = this.copies.find((one) => one.uid === uid);
    const resource = this.resources.find((one) => one.uid === uid);
    if (action.type === 'scale') {
      if (copy?.pods) this.scale(copy.pods, action.replicas);
    } else if (action.type === 'keep-awake') {
      if (copy) copy.isAwake = action.isAwake;
    } else if (action.type === 'pause-controller') {
      if (resource) Object.assign(resource, { manual: true, reconciled: false });
    } else if (resource) resource.terminating ??= action.foreground ? 'foreground' : 'background';
    else if (copy?.role === 'pods') copy.goneAt ??= this.time.now + SHUTDOWN;
    else if (copy) this.copies = this.copies.filter((one) => one !== copy);
    else if (uid === this.connection) this.connection = undefined;
  }

  tick(temporal: Namespace | undefined): void {
    const { now } = this.time;
    for (const copy of this.copies) {
      if (copy.role === 'scaler') this.autoscale(copy, temporal);
      if (copy.goneAt === undefined || now < copy.goneAt) continue;
      this.copies = this.copies.filter((one) => one !== copy);
      this.pods = this.pods.filter((one) => one !== copy.pods);
    }
    for (const resource of this.resources) {
      if (resource.terminating) this.finalize(resource, temporal);
      else if (this.connection) this.reconcile(resource, temporal);
    }
    for (const pods of this.pods) {
      const deployment = temporal?.deployments.get(pods.deployment);
      const crashes = pods.build.flaw === 'crashes' && deployment && shareIn(deployment, pods.buildId) > 0;
      // A pod that crashes at its first task is restarted, and is Ready and polls for a moment. A mere process stays dead.
      if (pods.killed || (crashes && pods.runBy === 'external')) pods.ready = 0;
      else if (now >= pods.readyAt) pods.ready = pods.replicas;
      if (crashes) pods.crashedAt = now;
      const isSilent = pods.ready === 0 || pods.frozen;
      pods.downSince = (isSilent || crashes) && !pods.isAsleep ? (pods.downSince ?? now) : undefined;
      if (isSilent) continue;
      for (const queue of pods.queues) temporal?.poll(queue, { deployment: pods.deployment, buildId: pods.buildId });
    }
  }

  /** The cluster's answer to `copies`. */
  owned(): OwnedObject[] {
    return this.copies.map(
      ({ uid, name, role, source, server, deployment, buildId, pods, goneAt, formerSync, sleeps, isAwake }) => ({
        apiVersion: 'v1',
        kind: role,
        name,
        uid,
        role,
        server,
        temporalNamespace: HOME,
        deploymentName: deployment,
        buildId,
        source,
        formerSync,
        scales: source,
        sleep: sleeps && (isAwake ? 'prevented' : 'allowed'),
        terminating: goneAt !== undefined,
        replicas: role === 'pods' ? (pods as Pods).replicas : 0,
        readyReplicas: role === 'pods' ? (pods as Pods).ready : 0,
      }),
    );
  }

  /** The cluster's answer to `crashes`, for a Deployment of ours or for the controller's pods of a build. */
  crashes({ name, selector }: { name?: string; selector?: string }, skew: number): Crashes {
    const isSelected = ({ runBy, deployment, buildId }: Pods) =>
      runBy === 'controller' &&
      selector?.includes(`=${deployment.slice('shop/'.length)},`) &&
      selector.endsWith(`=${buildId}`);
    const pods = selector ? this.pods.find(isSelected) : this.copies.find((copy) => copy.name === name)?.pods;
    const { replicas = 0, crashedAt: at } = pods ?? {};
    return {
      pods: replicas,
      loops: at ? Array.from({ length: replicas }, () => ({ at: at + skew, cause: 'it exits with 1' })) : [],
    };
  }

  private autoscale(scaler: Copy, temporal: Namespace | undefined): void {
    const pods = scaler.pods as Pods;
    const isWanted = !scaler.sleeps || isWantedByKeda(temporal, scaler);
    pods.isAsleep = isWanted === false;
    if (isWanted) this.scale(pods, Math.max(1, pods.replicas));
    else if (isWanted === false) this.scale(pods, 0);
  }

  private start(runBy: Pods['runBy'], deployment: string, build: Build, queues = build.queues): Pods {
    const readyAt = this.time.now + startUp(build);
    const pods = {
      runBy,
      deployment,
      buildId: build.id,
      build,
      queues,
      replicas: 1,
      ready: 0,
      readyAt,
      downSince: this.time.now,
    };
    this.pods.push(pods);
    return pods;
  }

  private run(runBy: Pods['runBy'], deployment: string, build: Build): Pods {
    const pods = this.pods.find((one) => isSame(one, { deployment, buildId: build.id }));
    if (!pods) return this.start(runBy, deployment, build);
    this.scale(pods, 1);
    return pods;
  }

  private reconcile(resource: Resource, temporal: Namespace | undefined): void {
    const target = this.run('controller', resource.deployment, resource.build);
    Object.assign(resource, { targetBuildId: target.buildId, reconciled: true });
    const deployment = temporal?.deployments.get(resource.deployment);
    if (!temporal || !deployment) return;
    const mayRoute = !resource.manual && (deployment.manager ?? CONTROLLER) === CONTROLLER;
    if (mayRoute && target.ready > 0 && versionIn(deployment, target.buildId)) {
      if (!deployment.manager) temporal.setManager(deployment, CONTROLLER);
      temporal.setCurrent(deployment, target.buildId);
      if (deployment.ramp) temporal.setRamp(deployment, undefined);
    }
    const { scaledownDelay, deleteDelay } = this.delays;
    for (const pods of this.pods) {
      if (pods.deployment !== resource.deployment || pods === target) continue;
      const version = versionIn(deployment, pods.buildId);
      const drainedFor = this.time.now - (version?.drainedAt ?? Number.POSITIVE_INFINITY);
      this.scale(pods, version?.status === 'Inactive' || drainedFor >= scaledownDelay ? 0 : 1);
      if (!version || drainedFor >= scaledownDelay + deleteDelay) this.pods = this.pods.filter((one) => one !== pods);
    }
  }

  /** Unsets Current and deletes every version, drained or not. Pollers, a hold, or a lost Connection or namespace stop it. */
  private finalize(resource: Resource, temporal: Namespace | undefined): void {
    const others = this.pods.filter(({ deployment }) => deployment !== resource.deployment);
    if (resource.terminating === 'foreground') this.pods = others;
    if (!this.connection || !temporal) return;
    const deployment = temporal.deployments.get(resource.deployment);
    if (deployment) {
      if ((deployment.manager ?? CONTROLLER) !== CONTROLLER) return;
      if (deployment.ramp) temporal.setRamp(deployment, undefined);
      temporal.setCurrent(deployment, undefined);
      deployment.versions = deployment.versions.filter(({ buildId }) =>
        temporal.isPolled({ deployment: deployment.name, buildId }),
      );
      if (deployment.versions.length > 0) return;
      temporal.deployments.delete(deployment.name);
    }
    this.pods = others;
    this.resources = this.resources.filter((one) => one !== resource);
  }
}

/** As KEDA: it starts a pod for work that it sees, stops the pods when there is none, and can do neither for an unknown version. */
function isWantedByKeda(home: Namespace | undefined, scaler: Copy): boolean | undefined {
  if (scaler.isAwake) return true;
  if (!versionIn(home?.deployments.get(scaler.deployment), scaler.buildId)) return undefined;
  const waits = home?.runs.some(({ queued, queue, pinned }) => {
    return queued && queue === scaler.source && isSame(pinned ?? home.routeOf(queue).current, scaler);
  });
  return scaler.sleeps === 'until-work' && (waits ?? false);
}

function startUp({ flaw }: Build): number {
  if (flaw === 'never-ready') return Number.POSITIVE_INFINITY;
  return flaw === 'slow' ? 200 * SECOND : 10 * SECOND;
}
