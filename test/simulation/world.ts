import { DAY, MINUTE, SECOND } from '../../src/core/duration.js';
import type { Ledger } from '../../src/core/ledger.js';
import { ConflictError } from '../../src/core/ports.js';
import type { SelfHostedAction } from '../../src/kinds/namespace/types.js';
import type { Build, QueueRef } from '../../src/kinds/worker/facts.js';
import { EMPTY_LEDGER } from '../../src/stored/ledger.js';
import { Cluster } from './cluster.js';
import { type Commit, Git, HOME } from './git.js';
import type { Event, Fault, Setup } from './history.js';
import { MoveRules } from './move-rules.js';
import { Moves } from './moves.js';
import { Owned } from './owned.js';
import { randomOf } from './random.js';
import { Rollouts } from './rollouts.js';
import { isSame, Namespace, versionIn } from './temporal.js';

const START = Date.UTC(2030, 0, 1);
/** A long wait is taken in these steps and then one more, so that each slow process sees the one before it end. */
const STEPS = [15 * SECOND, 45 * SECOND, 3 * MINUTE, 6 * MINUTE];
export const STRANGER = 'someone-else';
export const OTHER_WORKER = { deployment: 'team/theirs', buildId: 'theirs' };

/** Everything that is true, whatever a pass believes. */
export class World {
  now = START;
  cap: number;
  readonly evicts: boolean;
  readonly git: Git;
  readonly cluster: Cluster;
  readonly namespaces = new Map<string, Namespace>();
  readonly rollouts = new Rollouts(this);
  readonly moves = new Moves(this);
  readonly moveRules = new MoveRules(this);
  readonly owned = new Owned(this);
  readonly random = randomOf(1);
  /** The queues that unversioned workers poll. */
  unversioned: QueueRef[] = [];
  ledger: Ledger = EMPTY_LEDGER;
  /** The commits that the intent's ConfigMap and the CronJob were last applied from. */
  live?: Commit;
  cron?: Commit;
  installation = 1;
  teardown?: 'begun' | 'finished';

  /** The deployments that a pass with no fault has seen in Git since the ledger was last lost, and at which addresses. */
  readonly recorded = new Map<string, Set<string>>();
  /** By namespace ID: how Git has had it since the ledger was last lost. */
  readonly claims = new Map<
    string,
    { created?: boolean; mayDelete?: boolean; mustDelete?: boolean; borrowed?: boolean }
  >();
  /** When each deployment was last taken out of the live intent. */
  readonly leftAt = new Map<string, number>();
  /** By deployment: the Current that we unset with nobody to take its queues, since the ledger was last lost. */
  readonly unset = new Map<string, string>();
  /** The namespaces that we deleted, and for which the server now refuses calls. */
  readonly refused = new Set<string>();
  /** A second cluster has changed routing under our identity. */
  sharedIdentity = false;
  /** Whether the sync of the live commit got as far as its hooks. */
  ranHooks = true;
  /** A laptop has no Lease, so its hold can land between a sweep's read and the write, which the server then refuses. */
  laptopRaces = false;
  /** The fault under which descriptions were incomplete. */
  omission?: Fault;
  readonly violations: string[] = [];
  private made = 0;

  constructor(
    readonly setup: Setup,
    readonly seen: Map<string, number>,
    private readonly trace?: string[],
  ) {
    this.evicts = setup.evicts ?? false;
    this.git = new Git(setup);
    this.cap = this.git.maxVersions;
    this.cluster = new Cluster(this, this.git.delays);
    if (!setup.ownsNamespace) this.createNamespace(HOME);
  }

  get home(): Namespace | undefined {
    return this.namespaces.get(HOME);
  }

  log(line: () => string): void {
    this.trace?.push(`${new Date(this.now - START).toISOString().slice(11, 19)} ${line()}`);
  }

  count(what: string): void {
    this.seen.set(what, (this.seen.get(what) ?? 0) + 1);
  }

  advance(milliseconds: number): void {
    let rest = milliseconds;
    for (let index = 0; rest > 0; index++) {
      const step = Math.min(rest, STEPS[index] ?? rest);
      rest -= step;
      this.now += step;
      const { home } = this;
      for (const poller of home?.pollers ?? []) poller.alive = false;
      this.cluster.tick(home);
      for (const queue of this.unversioned) home?.poll(queue);
      for (const one of this.namespaces.values())
        if (one.hasOtherWorkers) one.poll({ queue: 'theirs', queueType: 'workflow' }, OTHER_WORKER);
      home?.tick((probe, build) => this.cluster.pods.some((pods) => isSame(pods, build) && pods.build.flaw === probe));
      this.moves.tick();
    }
  }

  /** Whether Temporal or the cluster holds anything of a deployment. */
  holds(name: string): boolean {
    const objects = [...this.cluster.copies, ...this.cluster.resources];
    return this.home?.deployments.has(name) || objects.some(({ deployment }) => deployment === name);
  }

  /** The ledger may forget a worker of which nothing is left, or a retained one that no orphans rule threatens. */
  storeLedger(ledger: Ledger): void {
    this.ledger = ledger;
    for (const name of this.recorded.keys()) {
      if (Object.values(ledger.workers).some(({ deploymentName }) => deploymentName === name)) continue;
      if (!this.holds(name) || (this.git.setupOf(name).retain && !this.setup.orphans)) this.recorded.delete(name);
    }
  }

  createNamespace(name: string): Namespace {
    const namespace = new Namespace(`id-${++this.made}`, this);
    this.namespaces.set(name, namespace);
    this.refused.delete(name);
    return namespace;
  }

  /** Someone deletes the namespace, if it exists, and makes their own. */
  namesake({ namespace, marked }: Pick<Event, 'namespace' | 'marked'>): void {
    const made = this.createNamespace(namespace ?? HOME);
    if (marked) Object.assign(made, { owner: STRANGER, belongsTo: STRANGER, spec: { retention: 30 * DAY } });
  }

  /** Pins a run to a version by override, which changes nothing about the version. */
  pin(build: Build, queued = false): void {
    const version = versionIn(this.home?.deployments.get(build.deployment), build.buildId);
    const [queue] = version && !version.ghost ? version.queues : [];
    if (queue) this.home?.runs.push({ ...queue, queued: true, pinned: build, counted: !queued });
  }

  writeNamespace(action: SelfHostedAction): void {
    const live = this.namespaces.get(action.namespace);
    if (action.type === 'create-namespace') {
      if (live) throw new ConflictError('it already exists');
      const { owner, creation, spec } = action;
      const { id } = Object.assign(this.createNamespace(action.namespace), { owner, creation, spec });
      this.claims.set(id, { created: true });
    } else if (action.type === 'delete-namespace') {
      if (action.namespace === HOME && this.owned.endpoints().length > 0) throw new Error('an endpoint targets it');
      if (live?.id === action.id) this.namespaces.delete(action.namespace);
    } else if (!live) throw new Error('no such namespace');
    else if (action.type === 'mark-namespace') {
      this.claims.set(live.id, { ...this.claims.get(live.id), borrowed: true });
      [live.owner, live.borrowedFrom] = [action.owner, (action.borrowedFrom ?? live.borrowedFrom) || undefined];
    } else if (action.type === 'update-namespace')
      live.spec = { ...live.spec, ...JSON.parse(JSON.stringify(action.spec)) };
    else live.attributes = { ...live.attributes, ...action.searchAttributes };
  }
}
