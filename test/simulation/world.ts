import type { Ledger } from '../../src/kinds/index.js';
import { EMPTY_LEDGER } from '../../src/stored/ledger.js';
import { Cluster } from './cluster.js';
import { Evidence } from './evidence.js';
import { type Commit, Git } from './git.js';
import type { Fault, Setup } from './history.js';
import { MoveRules } from './move-rules.js';
import { Moves } from './moves.js';
import { Rollouts } from './rollouts.js';
import type { Server } from './server.js';
import type { Namespace } from './temporal.js';
import { type Held, tenureIn } from './tenures.js';
import { Trials } from './trials.js';
import { WatcherDeployment } from './watcher.js';

/** What leaving Git does to a namespace, a Schedule or an endpoint. */
export interface Fate {
  /** Git has allowed its delete, and no sound pass has seen that taken back. */
  mayDelete?: boolean;
  /** A sound pass has seen that Git asks for its delete, and the ledger has not been lost since. */
  mustDelete?: boolean;
  /** The object has been marked for that, which a lost ledger does not undo. */
  wasMarked?: boolean;
  /** The delete was taken back while another installation held the object, so its marks could not say so. */
  isOnlyInLedger?: boolean;
  borrowed?: boolean;
  /** When it was last taken out of the live intent, and the last commit that had it. */
  leftAt?: number;
  lastIn?: Commit;
}

/** Everything that is true of one installation, whatever its passes believe. */
export class World {
  readonly git: Git;
  readonly cluster: Cluster;
  readonly rollouts = new Rollouts(this);
  readonly trials = new Trials(this);
  readonly watcher = new WatcherDeployment(this);
  /** The steady work and the long-lived runs are the same for every installation. */
  readonly evidence: Evidence;
  readonly moves: Moves;
  readonly moveRules = new MoveRules(this);
  ledger: Ledger = EMPTY_LEDGER;
  /** Every ledger that has been stored, oldest first. */
  private readonly backups: Ledger[] = [];
  /** How often the ledger has been lost or restored. */
  losses = 0;
  /** The commits that the intent's ConfigMap and the CronJob were last applied from. */
  live?: Commit;
  cron?: Commit;
  /** Counts the ConfigMaps that the intent has had. */
  intentUid = 1;
  /** `begun`: Argo CD is deleting the Application. */
  teardown?: 'begun' | 'by-hand' | 'finished';
  /** A teardown has been stored, and since then there has been no deploy and the ledger has not been lost. */
  isHeldByTeardown = false;

  /** The deployments that a pass with no fault has seen in Git since the ledger was last lost, and at which addresses. */
  readonly recorded = new Map<string, Set<string>>();
  /** Those of them in which it saw our manager identity, or Git's build serve. The rest may be other people's. */
  readonly routed = new Set<string>();
  /** The deployments that such a pass has ever seen with the policy `retain`, and their creation times. */
  readonly retained = new Map<string, number>();
  /** By the ID of a namespace, a Schedule or an endpoint. */
  readonly fates = new Map<string, Fate>();
  /** When each deployment was last taken out of the live intent. */
  readonly leftAt = new Map<string, number>();
  /** By deployment: the Current that we unset with nobody to take its queues, and whether late work must bring it back. */
  readonly unset = new Map<string, { readonly buildId: string; isOwed: boolean }>();
  /** A second installation has had our identity, or one came back that had been replaced. */
  sharedIdentity = false;
  /** Whether the sync of the live commit got as far as its hooks. */
  ranHooks = true;
  /** A laptop has no Lease, so its hold can land between a sweep's read and the write, which the server then refuses. */
  laptopRaces = false;
  /** The fault under which descriptions were incomplete. */
  omission?: Fault;
  /** A second installation has run beside this one, or this is that one. */
  hasHadRival = false;

  constructor(
    readonly server: Server,
    readonly setup: Setup,
    /** `rival` has the identity of `first`. `other` is another package. */
    readonly name: 'first' | 'rival' | 'other' = 'first',
  ) {
    this.git = new Git(setup, name);
    this.cluster = new Cluster(server, this.git.delays);
    this.evidence = server.worlds.at(0)?.evidence ?? new Evidence(this);
    this.moves = server.worlds.at(0)?.moves ?? new Moves(this);
    server.worlds.push(this);
  }

  get now(): number {
    return this.server.now;
  }

  set now(time: number) {
    this.server.now = time;
  }

  get home(): Namespace | undefined {
    return this.server.home;
  }

  get evicts(): boolean {
    return this.server.evicts;
  }

  log(line: () => string): void {
    this.server.log(() => (this.name === 'first' ? line() : `${line()} [${this.name}]`));
  }

  count(what: string): void {
    this.server.count(what);
  }

  violate(wrong: string | false | undefined): void {
    if (!wrong) return;
    this.server.violations.push(wrong);
    this.log(() => `    (${wrong}!)`);
  }

  /** Whether Temporal or the cluster holds anything of a deployment. */
  holds(name: string): boolean {
    const objects = [...this.cluster.copies, ...this.cluster.resources];
    return this.home?.deployments.has(name) || objects.some(({ deployment }) => deployment === name);
  }

  /** Whether the server names another installation as its holder, such as the one whose ledger was lost. */
  awaits(held: Held | undefined): boolean {
    const { holder, claim } = held ? tenureIn(held) : {};
    // A holder's note can go with its version. Its manager identity still makes a new installation claim and wait.
    return holder
      ? holder.installation !== this.ledger.installation
      : claim !== undefined && claim.installation === this.ledger.installation;
  }

  fateOf({ id }: { readonly id: string }): Fate {
    if (!this.fates.has(id)) this.fates.set(id, {});
    return this.fates.get(id) as Fate;
  }

  /** The ledger may forget a worker of which nothing is left, or a retained one. */
  storeLedger(ledger: Ledger): void {
    this.backups.push(this.ledger);
    this.ledger = ledger;
    for (const name of this.recorded.keys()) {
      if (Object.values(ledger.workers).some(({ deploymentName }) => deploymentName === name)) continue;
      if (!this.holds(name) || this.git.setupOf(name).retain)
        for (const set of [this.recorded, this.routed]) set.delete(name);
    }
  }

  /** Takes a copy of another cluster's ledger, and with it what that cluster's Git had allowed. */
  restoreFrom({ ledger, fates, unset }: World): void {
    this.ledger = { ...ledger, installation: undefined, teardown: undefined };
    for (const [id, { mayDelete }] of fates) this.fates.set(id, { mayDelete });
    for (const [name, { buildId }] of unset) this.unset.set(name, { buildId, isOwed: false });
  }

  /**
   * Puts back the ledger of `back` writes ago or, without `back`, none. That excuses leaks of what had already left Git.
   * It allows no write that was not allowed before.
   */
  loseLedger(back?: number): void {
    const backup = back ? this.backups[Math.max(0, this.backups.length - back)] : undefined;
    // A file comes back as it was. A ConfigMap that is overwritten keeps its installation, and a new one has another.
    const installation = [undefined, this.ledger.installation, backup?.installation][(back ?? 0) % 3];
    this.sharedIdentity ||= installation !== undefined && installation !== this.ledger.installation;
    this.ledger = backup ? { ...backup, installation } : EMPTY_LEDGER;
    this.isHeldByTeardown = false;
    this.losses++;
    this.count(back ? 'a restored ledger' : 'a lost ledger');
    this.rollouts.noteLostLedger();
    this.moveRules.noteLostLedger();
    this.recorded.clear();
    this.routed.clear();
    for (const fate of this.fates.values()) {
      fate.mustDelete = fate.borrowed = false;
      fate.mayDelete ||= fate.isOnlyInLedger;
    }
    for (const one of this.unset.values()) one.isOwed = false;
  }
}
