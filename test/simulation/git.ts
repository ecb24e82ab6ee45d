import { DAY, MINUTE } from '../../src/core/duration.js';
import type { Intent } from '../../src/kinds/index.js';
import type { QueueRef } from '../../src/kinds/worker/deployment/facts.js';
import type { MoveRule } from '../../src/kinds/worker/moves/policy.js';
import type { Worker } from '../../src/kinds/worker/types.js';
import type { Event, Setup, WorkerSetup } from './history.js';
import { type Declared, OwnedGit } from './owned-git.js';
import type { Policy } from './rollout-history.js';
import type { World } from './world.js';

export const HOME = 'shop';
export const IDENTITY = 'temporal-gitops/shop/shop';
export const CONNECTION = { apiVersion: 'temporal.io/v1alpha1', kind: 'Connection', name: 'temporal' };
export const MIN_SAMPLES = 20;
const BAKE = 5 * MINUTE;
const METRIC = {
  name: 'declines',
  prometheus: 'http://127.0.0.1:9090',
  query: 'declines{build="$BUILD_ID"}',
  max: 0.1,
};
export const SWEEP_INTERVAL = 5 * MINUTE;
/** Two addresses of the one simulated server. Nothing dials them. */
const ADDRESSES = ['127.0.0.1:7233', 'localhost:7233'];

export interface Build {
  readonly id: string;
  readonly queues: readonly QueueRef[];
  readonly flaw?: Event['flaw'];
}

/** One worker through its renames, removals and returns. */
export interface Slot {
  setup: WorkerSetup;
  policy?: Policy;
  approved?: string;
  moves?: MoveRule[];
  suspend?: string;
  /** The builds that Git has as `TemporalWorkerVersion`s. A render leaves them out under another key. */
  restored?: { key: string; builds: Build[] };
  /** Every build that it has ever suspended, and whether it has ever had `proof: replay`. */
  suspended?: string[];
  trustedReplay?: boolean;
  /** Whether it has ever had a bake or a group, and the builds that it has had in a group. */
  hadProbation?: boolean;
  groupedBuilds?: string[];
  readonly queues: readonly QueueRef[];
  readonly builds: Build[];
  key: string;
  build: Build;
  attempt: number;
  present: boolean;
  /** Git asks for 5 replicas, and not 2. */
  isLarge?: boolean;
  slip?: Event['field'];
  /** For a follower, the worker in the first installation's Git whose builds it takes. */
  leader?: Slot;
}

export interface Commit {
  readonly intent: Intent;
  readonly owned: readonly Declared[];
  readonly workers: readonly {
    readonly worker: Worker;
    readonly setup: WorkerSetup;
    readonly build: Build;
    readonly restored: readonly Build[];
  }[];
}

export type InGit = Commit['workers'][number];

export function rolloutOf({ worker }: InGit) {
  return worker.routing?.rollout;
}

export function analysisOf(inGit: InGit) {
  return rolloutOf(inGit)?.analysis;
}

export function buildIn({ worker, build }: InGit) {
  return { deployment: worker.deploymentName, buildId: build.id };
}

export function matesIn({ workers }: Commit, inGit: InGit): InGit[] {
  return rolloutOf(inGit)?.group ? workers.filter((one) => one !== inGit) : [];
}

export function isSameIntent(a: Commit, b: Commit): boolean {
  return a === b || JSON.stringify(a.intent) === JSON.stringify(b.intent);
}

function restoredIn({ key, restored }: Slot): Build[] {
  return restored?.key === key ? restored.builds : [];
}

export class Git {
  readonly slots = new Map<string, Slot>();
  readonly namespaces = new Map<string, Event['policy']>();
  readonly owned = new OwnedGit();
  readonly delays: { scaledownDelay: number; deleteDelay: number; inactiveDelay: number };
  maxVersions: number;
  maxDeletes = 1;
  /** Declares the other address too, as `connection-gone` asks. */
  bothAddresses = false;
  readdressed = false;
  /** Lists the dropped queues, as `awaiting-target` asks. */
  retiresQueues = false;
  /** Lists the package's own identity in every `take-over-from`, as a contest with an installation that is gone asks. */
  takesBack = false;
  private address = 0;

  constructor(
    private readonly setup: Setup,
    private readonly owner: World['name'],
  ) {
    this.maxVersions = setup.cap ?? 100;
    const unit = setup.noDelays ? 0 : 10 * MINUTE;
    this.delays = { scaledownDelay: unit, deleteDelay: 3 * unit, inactiveDelay: 2 * unit };
    if (setup.ownsNamespace) this.namespaces.set(HOME, undefined);
    this.addWorker('a', setup.a);
    if (setup.b) this.addWorker('b', setup.b);
  }

  slotOf({ worker }: Pick<Event, 'worker'>): Slot {
    return (this.slots.get(worker ?? 'a') ?? this.slots.get('a')) as Slot;
  }

  slotFor(deployment: string): Slot {
    return this.slotOf({ worker: deployment.startsWith('shop/b') ? 'b' : undefined });
  }

  setupOf(deployment: string): WorkerSetup {
    return this.slotFor(deployment).setup;
  }

  wasSuspended(deployment: string, buildId: string): boolean {
    return this.slotFor(deployment).suspended?.includes(buildId) ?? false;
  }

  trustedReplay(deployment: string): boolean {
    return this.slotFor(deployment).trustedReplay ?? false;
  }

  newBuild(slot: Slot, { side, flaw }: Pick<Event, 'side' | 'flaw'>): void {
    const id = `${this.owner === 'first' ? 'v' : 'r'}${slot.builds.length + 1}-x`;
    slot.build = slot.leader?.build ?? { id, queues: slot.queues.slice(0, side ? 2 : 1), flaw };
    slot.builds.push(slot.build);
  }

  /** Says whether the event is a commit. */
  edit(event: Event): boolean {
    const slot = this.slotOf(event);
    const named = event.both ? [...this.slots.values()] : [slot];
    const previous = slot.builds[Math.max(0, slot.builds.indexOf(slot.build) - 1)].id;
    switch (event.do) {
      case 'build':
        for (const one of named) this.newBuild(one, one === slot ? event : {});
        break;
      case 'join':
        if (!this.slots.has('b') && event.joins) this.addWorker('b', event.joins);
        this.slotOf({ worker: 'b' }).present = true;
        break;
      case 'revert':
        slot.build = slot.builds[Math.max(0, slot.builds.indexOf(slot.build) - (event.back ?? 1))];
        break;
      case 'remove':
      case 'return':
        slot.present = event.do === 'return';
        break;
      case 'rename':
        slot.key = slot.key.length === 1 ? `${slot.key}2` : slot.key[0];
        break;
      case 'retain':
        slot.setup = { ...slot.setup, retain: true };
        break;
      case 'resize':
        slot.isLarge = !slot.isLarge;
        break;
      case 'retry':
        slot.attempt++;
        break;
      case 'policy':
        for (const one of named) {
          one.policy = event.rollout ?? {};
          one.setup = { ...one.setup, strategy: one.policy.atOnce ? 'AllAtOnce' : 'Progressive' };
        }
        break;
      case 'approve':
      case 'unapprove':
        slot.approved = event.do === 'approve' ? slot.build.id : undefined;
        break;
      case 'move': {
        const { fromAll, toNamed, perPass = 100, replay } = event.rule ?? {};
        const ends = { from: fromAll ? '*' : previous, to: toNamed ? slot.build.id : 'current' };
        slot.moves = [{ ...ends, workflowTypes: [], perPass, proof: replay ? 'replay' : 'task' }];
        slot.trustedReplay ||= replay;
        break;
      }
      case 'unmove':
        slot.moves = undefined;
        break;
      case 'suspend':
        [slot.suspend, slot.suspended] = [previous, [...(slot.suspended ?? []), previous]];
        break;
      case 'unsuspend':
        slot.suspend = undefined;
        break;
      case 'unrestore':
        slot.restored = undefined;
        break;
      case 'readdress':
        this.address = 1 - this.address;
        this.readdressed = true;
        break;
      case 'declare':
        this.namespaces.set(event.namespace ?? HOME, event.policy);
        break;
      case 'undeclare':
        this.namespaces.delete(event.namespace ?? HOME);
        break;
      default:
        if (!this.owned.edit(event)) return event.do === 'resync';
        if (event.withBuild) this.newBuild(slot, {});
    }
    return true;
  }

  commit(): Commit {
    const present = [...this.slots.values()].filter((slot) => slot.present);
    // A render refuses a group of one, and one whose members could not step together.
    const isGroup = present.length > 1 && present.every(({ policy, slip }) => policy?.group && !slip);
    for (const slot of present) {
      slot.hadProbation ||= isGroup || Boolean(slot.policy?.bake && slot.policy.analysis);
      if (isGroup) slot.groupedBuilds = [...new Set(slot.groupedBuilds).add(slot.build.id)];
    }
    const workers = present.map((slot) => ({
      worker: this.workerOf(slot, isGroup),
      setup: slot.setup,
      build: slot.build,
      restored: restoredIn(slot),
    }));
    const resource = workers.some(({ worker }) => worker.resource) ? CONNECTION : undefined;
    const orphans = { connection: 'default', temporalNamespace: HOME, match: 'shop/*', after: 30 * MINUTE };
    const name = this.owner === 'other' ? 'other' : 'shop';
    const retention = this.owner === 'first' ? 7 * DAY : DAY;
    const { deleteAfter } = this.setup;
    const takeOverFrom = this.takesBack ? IDENTITY : undefined;
    const intent: Intent = {
      name,
      namespace: 'shop',
      identity: `temporal-gitops/shop/${name}`,
      dryRun: false,
      hookTimeout: MINUTE,
      sweepInterval: SWEEP_INTERVAL,
      teardown: true,
      connections: [
        { name: 'default', hostPort: ADDRESSES[this.address], resource },
        ...(this.bothAddresses ? [{ name: 'other', hostPort: ADDRESSES[1 - this.address] }] : []),
      ],
      workers: workers.map(({ worker }) => worker),
      orphans: this.setup.orphans
        ? [{ ...orphans, actAs: ['temporal-worker-controller*'], sunset: this.sunset(1) }]
        : [],
      namespaces: [...this.namespaces].map(([name, policy]) => ({
        name,
        policy,
        takeOverFrom,
        connection: 'default',
        manager: 'temporal-gitops',
        backend: 'self-hosted',
        deleteRunningWorkflows: false,
        spec: { retention, description: policy ?? 'default', searchAttributes: policy && { OrderId: 'Keyword' } },
      })),
      namespaceDeletion: { maxDeletes: this.maxDeletes, deleteAfter: deleteAfter && deleteAfter * MINUTE },
      ...this.owned.intent({ temporalNamespace: HOME, takeOverFrom }),
    };
    return { intent, workers, owned: this.owned.declared };
  }

  private addWorker(key: string, setup: WorkerSetup): void {
    const queues: QueueRef[] = [
      { queue: key, queueType: setup.onlyActivities ? 'activity' : 'workflow' },
      { queue: `${key}-side`, queueType: setup.onlyActivities ? 'activity' : (setup.side ?? 'workflow') },
    ];
    const slot = { setup, queues, builds: [], key, attempt: 1, present: true } as unknown as Slot;
    this.slots.set(key, slot);
    this.newBuild(slot, {});
  }

  private sunset(keep: number) {
    return { ...this.delays, keep, maxVersions: this.maxVersions, headroom: 1 };
  }

  private workerOf(slot: Slot, isGroup: boolean): Worker {
    const { key, setup, build, attempt, queues, policy = {}, approved, moves, suspend, slip } = slot;
    const { kind } = setup;
    const strategy = slip === 'strategy' ? 'Manual' : (setup.strategy ?? 'AllAtOnce');
    const follower = slip === 'follower' || slot.leader !== undefined;
    const controlled = kind === 'controller';
    const stepAt = (rampPercentage: number) => ({ rampPercentage, pauseDuration: 2 * MINUTE });
    const steps = (policy.steps?.length ? policy.steps : [10, 50]).map((percentage, index) => ({
      ...stepAt(percentage),
      approval: index === policy.approvalAt || undefined,
    }));
    const limits = { minSamples: MIN_SAMPLES, maxFailureIncrease: 5, maxSlowdown: 3, ignoreWorkflowTypes: [] };
    const sources = { bake: policy.bake && BAKE, metrics: policy.metrics && [METRIC] };
    const routing = {
      rollout: {
        strategy,
        steps: strategy === 'Progressive' ? steps : [],
        gate: setup.gate && { workflowType: 'gate' },
        check: setup.check && { workflowType: 'check' },
        analysis: policy.analysis && { ...limits, ...sources, inconclusive: policy.analysis },
        group: isGroup ? 'checkout' : undefined,
        approved,
        attempt,
        retiredQueues: (setup.retiresSide || this.retiresQueues) && build.queues.length === 1 ? [queues[1].queue] : [],
      },
      rollback: { strategy: setup.rollback ?? 'AllAtOnce', steps: [stepAt(50)] },
    } as const;
    const size = setup.scaler ? { maxReplicas: 4 } : { replicas: slot.isLarge ? 5 : 2 };
    const restored = restoredIn(slot).map(({ id, queues }) => ({
      buildId: id,
      sizes: Object.fromEntries(setup.scaler ? [] : queues.map(({ queue }) => [queue, 2])),
      unsized: setup.scaler ? queues.map(({ queue }) => queue) : undefined,
      attached: setup.scaler ? queues.map(({ queue }) => `scaler/${queue}`) : [],
      autoscaled: (setup.scaler && suspend !== id) || undefined,
    }));
    const resource = { ...CONNECTION, kind: 'WorkerDeployment', name: key, connection: CONNECTION };
    return {
      key,
      connection: 'default',
      temporalNamespace: HOME,
      deploymentName: `shop/${key}`,
      buildId: controlled || slip === 'buildId' ? undefined : build.id,
      routing: (controlled && !setup.strategy) || follower || slip === 'buildId' ? undefined : routing,
      // One Deployment for each queue.
      pods:
        kind === 'managed'
          ? {
              deployments: build.queues.map(({ queue }) => ({ source: queue, ...size })),
              migrate: false,
              ...(restored.length > 0 && { restored }),
            }
          : undefined,
      resource: controlled ? { ...resource, buildPrefix: build.id.slice(0, -1) } : undefined,
      sunset: { ...this.sunset(setup.keep ?? 0), drainingReplicas: setup.shrinks && 1 },
      moves,
      // A package may not suspend its own build.
      suspend: suspend === undefined || suspend === build.id ? undefined : [suspend],
      actAs: controlled ? ['temporal-worker-controller*'] : [],
      takeOverFrom: [
        ...(this.setup.takesOver ? ['temporal-gitops/shop/old'] : []),
        ...(this.takesBack ? [IDENTITY] : []),
      ],
      follower,
      deletionPolicy: setup.retain ? 'retain' : 'delete',
    };
  }
}
