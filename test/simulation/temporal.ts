import { MINUTE } from '../../src/core/duration.js';
import type { Strings } from '../../src/core/labels.js';
import { ConflictError } from '../../src/core/ports.js';
import type { Build, QueueRef, Version } from '../../src/kinds/worker/deployment/facts.js';
import { type Note, noteKey } from '../../src/kinds/worker/deployment/note-schema.js';
import type { WorkerAction } from '../../src/kinds/worker/types.js';

const POLLER_MEMORY = 5 * MINUTE;
const DRAINAGE_GRACE = 3 * MINUTE;

export type VersionRecord = { -readonly [K in keyof Version]: Version[K] } & {
  queues: QueueRef[];
  notes: Map<string, Note>;
  /** It is listed, but its own record is gone. */
  ghost?: boolean;
  /** The build that took over from it as Current, and when. */
  replacedBy?: { buildId: string; at: number };
};

/** Where a deployment's work went from one moment on. */
export interface Routing extends Pick<DeploymentRecord, 'current' | 'ramp'> {
  readonly at: number;
}

export interface DeploymentRecord {
  name: string;
  createdAt: number;
  token: number;
  manager?: string;
  changedBy?: string;
  current?: string;
  currentChangedAt?: number;
  ramp?: { buildId: string; percentage: number };
  rampChangedAt?: number;
  rampBuildChangedAt?: number;
  versions: VersionRecord[];
  /** Every routing that it has had, oldest first. No read shows this. */
  routings: Routing[];
}

/** A workflow or, on an activity queue, a task. */
export interface Run extends QueueRef {
  /** No worker has taken its first task yet. */
  queued: boolean;
  /** Since when, once time has passed. */
  queuedAt?: number;
  /** It pins itself to the build that takes that task. */
  pins?: boolean;
  pinned?: Build;
  takenBy?: Build;
  /** Where lists and counts still show it, just after its pin changed. */
  shownOn?: Build;
  /** The pinned count sees it. */
  counted?: boolean;
  /** No count sees it until a worker has taken its first task. */
  lagging?: boolean;
}

interface Probe {
  run: Run;
  type: string;
  status: 'running' | 'completed' | 'failed';
  startedAt: number;
}

export interface Poller {
  queue: string;
  /** Unset: unversioned. */
  build?: Build;
  lastSeenAt: number;
  alive: boolean;
}

export function isSame(a: Build | undefined, b: Build | undefined): boolean {
  return a?.deployment === b?.deployment && a?.buildId === b?.buildId;
}

export function versionIn(deployment: DeploymentRecord | undefined, buildId: string | undefined) {
  return deployment?.versions.find((version) => version.buildId === buildId);
}

/** The percentage of new work that a build gets. */
export function shareIn({ current, ramp }: Omit<Routing, 'at'>, buildId: string | undefined): number {
  return ramp && ramp.buildId === buildId ? ramp.percentage : current === buildId ? 100 - (ramp?.percentage ?? 0) : 0;
}

/** The build that was Current before the present one, leaving out any time with none. */
export function predecessorIn({ routings, current }: DeploymentRecord): string | undefined {
  return routings.findLast((one) => one.current !== current && one.current !== undefined)?.current;
}

export function newVersion(buildId: string, createdAt: number): VersionRecord {
  return { buildId, status: 'Inactive', createdAt, queues: [], notes: new Map() };
}

export function polls(version: VersionRecord | undefined, queue: string): boolean {
  return version?.queues.some((one) => one.queue === queue) ?? false;
}

/** A Temporal namespace. It refuses only what the real server refuses, and so guards very little. */
export class Namespace {
  readonly deployments = new Map<string, DeploymentRecord>();
  readonly probes = new Map<string, Probe>();
  runs: Run[] = [];
  pollers: Poller[] = [];
  /** When a workflow last closed, by queue. */
  readonly closedAt = new Map<string, number>();
  /** The gates and checks that have ever passed, by workflow ID. */
  readonly passed = new Set<string>();
  /** The queues that go on routing to a build, whatever its deployment says. */
  readonly stuck = new Map<string, Build>();
  /** The queues that an unpaused Schedule feeds. */
  scheduled: string[] = [];
  standaloneActivities = 0;
  /** Another team's worker polls. */
  hasOtherWorkers = false;
  /** No read shows this. */
  madeBy: 'us' | 'person' | 'package' = 'person';
  isDisowned?: boolean;
  marks: Strings = {};
  /** When a workflow last closed. */
  latestWork?: number;
  spec = {};
  attributes = {};

  constructor(
    readonly id: string,
    private readonly server: { now: number; cap: number; evicts: boolean },
  ) {}

  /** Where a queue's new work goes. With `erratic`, some of it goes to unversioned workers all the same. */
  routeOf(queue: string): { current?: Build; ramp?: Build; erratic: boolean } {
    if (this.stuck.has(queue)) return { current: this.stuck.get(queue), erratic: false };
    let winner: DeploymentRecord | undefined;
    let ramp: Build | undefined;
    let unsetAt = 0;
    for (const one of this.deployments.values()) {
      const changedAt = one.currentChangedAt ?? 0;
      if (one.ramp && polls(versionIn(one, one.ramp.buildId), queue))
        ramp = { deployment: one.name, buildId: one.ramp.buildId };
      if (one.current === undefined) {
        if (one.versions.some((version) => polls(version, queue))) unsetAt = Math.max(unsetAt, changedAt);
      } else if (polls(versionIn(one, one.current), queue) && changedAt > (winner?.currentChangedAt ?? 0)) winner = one;
    }
    const current = winner && { deployment: winner.name, buildId: winner.current as string };
    return { current, ramp, erratic: winner !== undefined && unsetAt > (winner.currentChangedAt ?? 0) };
  }

  listed(queue?: string): Poller[] {
    return this.pollers.filter(
      (one) => (queue ?? one.queue) === one.queue && this.server.now - one.lastSeenAt <= POLLER_MEMORY,
    );
  }

  isPolled(build: Build): boolean {
    return this.listed().some((poller) => isSame(poller.build, build));
  }

  pinnedTo(build: Build): Run[] {
    return this.runs.filter(({ pinned }) => isSame(pinned, build));
  }

  poll(queue: QueueRef, build?: Build): void {
    if (build) {
      const version = this.register(build);
      if (!version) return;
      version.ghost = false;
      if (!polls(version, queue.queue)) version.queues.push(queue);
    }
    const poller = this.pollers.find((one) => one.queue === queue.queue && isSame(one.build, build));
    if (poller) [poller.lastSeenAt, poller.alive] = [this.server.now, true];
    else this.pollers.push({ queue: queue.queue, build, lastSeenAt: this.server.now, alive: true });
  }

  /** Hands out tasks, ends gates and checks, and refreshes drainage. */
  tick(fails: (probe: string, build: Build) => boolean): void {
    const { now } = this.server;
    const serves = (queue: string, build?: Build) =>
      this.pollers.some((one) => one.alive && one.queue === queue && isSame(one.build, build));
    for (const run of this.runs) {
      if (!run.queued) continue;
      const { current, ramp } = this.routeOf(run.queue);
      const build = run.pinned ?? (ramp && serves(run.queue, ramp) ? ramp : current);
      run.queuedAt ??= now;
      if (!serves(run.queue, build)) continue;
      [run.queued, run.queuedAt, run.takenBy] = [false, undefined, build];
      if (run.pins) run.pinned = build;
      run.counted = run.pinned !== undefined;
    }
    this.runs = this.runs.filter(({ queued, queueType }) => queued || queueType === 'workflow');
    for (const [id, probe] of this.probes) {
      if (probe.status !== 'running' || probe.run.queued) continue;
      probe.status = fails(probe.type, probe.run.pinned as Build) ? 'failed' : 'completed';
      if (probe.status === 'completed') this.passed.add(id);
      this.end((run) => run === probe.run);
    }
    for (const { name, versions } of this.deployments.values()) {
      for (const version of versions) {
        if (version.status !== 'Draining' || now < (version.deactivatedAt ?? 0) + DRAINAGE_GRACE) continue;
        if (this.pinnedTo({ deployment: name, buildId: version.buildId }).some(({ counted }) => counted)) continue;
        [version.status, version.drainedAt] = ['Drained', now];
      }
    }
  }

  end(isOver: (run: Run) => boolean): void {
    for (const { queue } of this.runs.filter(isOver)) this.noteClosed(queue);
    this.runs = this.runs.filter((run) => !isOver(run));
  }

  noteClosed(queue: string): void {
    this.closedAt.set(queue, this.server.now);
    this.latestWork = this.server.now;
  }

  /** Throws the server's refusal, if there is one. */
  admit(action: WorkerAction): void {
    if (action.type === 'create-version') return;
    const deployment = this.deployments.get(action.deployment);
    if (!deployment) {
      if (action.type.startsWith('delete-')) return;
      throw new Error('no such deployment');
    }
    if ('conflictToken' in action && action.conflictToken !== String(deployment.token))
      throw new ConflictError('conflict token mismatch');
    const managed = !['set-manager', 'start-workflow', 'end-probe', 'delete-deployment', 'write-notes'].includes(
      action.type,
    );
    if (managed && deployment.manager && deployment.manager !== action.identity) throw new Error('not the manager');
    if (action.type === 'delete-deployment' && deployment.versions.length > 0) throw new Error('it has versions');
    for (const { buildId } of action.type === 'write-notes' ? action.notes : []) {
      const noted = versionIn(deployment, buildId);
      if (!noted || noted.ghost) throw new Error('no such version');
    }
    if (!('buildId' in action)) return;
    const version = versionIn(deployment, action.buildId);
    if (version?.ghost) throw new Error('something went wrong');
    if (action.type === 'delete-version') {
      if (version && (!isIdle(version) || this.isPolled(action))) throw new Error('it is in use or has pollers');
    } else if (!version && !(action.type === 'park-current' && this.register(action))) {
      throw new Error('no such version, and no room for it');
    } else if (action.type === 'set-ramp' && deployment.current === action.buildId) throw new Error('it is Current');
  }

  /** Carries out an action that was admitted. */
  apply(action: WorkerAction): void {
    if (action.type === 'create-version') this.register(action);
    const deployment = this.deployments.get(action.deployment);
    if (!deployment) return;
    switch (action.type) {
      case 'delete-version':
        deployment.versions = deployment.versions.filter(({ buildId }) => buildId !== action.buildId);
        break;
      case 'delete-deployment':
        this.deployments.delete(action.deployment);
        break;
      case 'set-manager':
        this.setManager(deployment, action.manager || undefined);
        break;
      case 'reclaim-queues':
        this.setCurrent(deployment, undefined);
        this.setCurrent(deployment, action.buildId);
        break;
      case 'set-current':
      case 'park-current':
        this.setCurrent(deployment, action.buildId);
        break;
      case 'unset-current':
        this.setCurrent(deployment, undefined);
        break;
      case 'set-ramp':
        this.setRamp(deployment, { buildId: action.buildId, percentage: action.percentage });
        break;
      case 'clear-ramp':
        this.setRamp(deployment, undefined);
        break;
      case 'write-notes':
        for (const { buildId, note } of action.notes)
          versionIn(deployment, buildId)?.notes.set(noteKey(note), JSON.parse(JSON.stringify(note)));
        return;
      case 'end-probe': {
        const probe = this.probes.get(action.workflowId);
        if (probe?.status !== 'running') return;
        this.probes.delete(action.workflowId);
        this.end((run) => run === probe.run);
        return;
      }
      case 'start-workflow': {
        if (this.probes.get(action.workflowId)?.status === 'running') return;
        const pinned = { deployment: action.deployment, buildId: action.buildId };
        const run: Run = { queue: action.queue, queueType: 'workflow', queued: true, pinned, counted: true };
        this.runs.push(run);
        const startedAt = ++this.server.now;
        this.probes.set(action.workflowId, { run, type: action.workflowType, status: 'running', startedAt });
        return;
      }
    }
    deployment.changedBy = action.identity;
  }

  setManager(deployment: DeploymentRecord, manager: string | undefined): void {
    deployment.manager = manager;
    deployment.token = ++this.server.now;
  }

  setCurrent(deployment: DeploymentRecord, buildId: string | undefined): void {
    if (deployment.current === buildId) return;
    if (buildId !== undefined && deployment.ramp?.buildId === buildId) this.setRamp(deployment, undefined);
    this.shift(deployment, deployment.current, buildId, 'Current');
    const old = versionIn(deployment, deployment.current);
    if (old) old.replacedBy = buildId === undefined ? undefined : { buildId, at: this.server.now };
    [deployment.current, deployment.currentChangedAt] = [buildId, this.server.now];
    deployment.routings.push({ at: this.server.now, current: buildId, ramp: deployment.ramp });
  }

  setRamp(deployment: DeploymentRecord, ramp: DeploymentRecord['ramp']): void {
    this.shift(deployment, deployment.ramp?.buildId, ramp?.buildId, 'Ramping');
    if (deployment.ramp?.buildId !== ramp?.buildId) deployment.rampBuildChangedAt = this.server.now;
    [deployment.ramp, deployment.rampChangedAt] = [ramp, this.server.now];
    deployment.routings.push({ at: this.server.now, current: deployment.current, ramp });
  }

  private shift(deployment: DeploymentRecord, from?: string, to?: string, status?: 'Current' | 'Ramping'): void {
    const now = ++this.server.now;
    [deployment.token, deployment.changedBy] = [now, undefined];
    const [old, next] = [versionIn(deployment, from), versionIn(deployment, to)];
    if (old) [old.status, old.deactivatedAt] = ['Draining', now];
    if (!next) return;
    Object.assign(next, { status, deactivatedAt: undefined, drainedAt: undefined });
    next.firstActivatedAt ??= now;
    if (status === 'Current') next.lastCurrentAt = now;
  }

  private register({ deployment: name, buildId }: Build): VersionRecord | undefined {
    let deployment = this.deployments.get(name);
    if (!deployment) {
      deployment = { name, createdAt: ++this.server.now, token: this.server.now, versions: [], routings: [] };
      this.deployments.set(name, deployment);
    }
    const known = versionIn(deployment, buildId);
    if (known) return known;
    if (deployment.versions.length >= this.server.cap) {
      const oldest = deployment.versions.findIndex(
        (version) =>
          isIdle(version) && !version.ghost && !this.isPolled({ deployment: name, buildId: version.buildId }),
      );
      if (!this.server.evicts || oldest < 0) return undefined;
      deployment.versions.splice(oldest, 1);
    }
    const version = newVersion(buildId, ++this.server.now);
    deployment.versions.push(version);
    return version;
  }
}

export function isIdle({ status }: VersionRecord): boolean {
  return status === 'Drained' || status === 'Inactive';
}

/** The version that took over from this one as Current, for as long as Temporal's times still show that it did. */
export function successorOf(deployment: DeploymentRecord, { status, replacedBy, deactivatedAt }: VersionRecord) {
  const next = versionIn(deployment, replacedBy?.buildId);
  return status !== 'Current' && deactivatedAt === replacedBy?.at && next?.lastCurrentAt === deactivatedAt
    ? next
    : undefined;
}

export function wasRolledBackFrom(deployment: DeploymentRecord, version: VersionRecord): boolean {
  const next = successorOf(deployment, version);
  return next !== undefined && next.queues.length > 0 && next.firstActivatedAt < version.firstActivatedAt;
}
