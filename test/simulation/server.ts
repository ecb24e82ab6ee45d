import { DAY, MINUTE, SECOND } from '../../src/core/duration.js';
import type { Build, QueueRef } from '../../src/kinds/worker/deployment/facts.js';
import { HOME } from './git.js';
import type { Deceit } from './guards/deceits.js';
import type { Event, Setup } from './history.js';
import { Owned } from './owned.js';
import { randomOf } from './random.js';
import { isSame, Namespace, versionIn } from './temporal.js';
import { Tenures } from './tenures.js';
import type { World } from './world.js';

const START = Date.UTC(2030, 0, 1);
/** A long wait is taken in these steps and then one more, so that each slow process sees the one before it end. */
const STEPS = [15 * SECOND, 45 * SECOND, 3 * MINUTE, 6 * MINUTE];
export const STRANGER = 'someone-else';
export const OTHER_WORKER = { deployment: 'team/theirs', buildId: 'theirs' };

/** What all installations share: the time, Temporal, and the record of what happened. */
export class Server {
  now = START;
  cap: number;
  readonly evicts: boolean;
  readonly namespaces = new Map<string, Namespace>();
  readonly owned = new Owned(this);
  readonly tenures = new Tenures(this);
  readonly random = randomOf(1);
  /** The installations whose clusters are running. */
  worlds: World[] = [];
  /** The queues that unversioned workers poll. */
  unversioned: QueueRef[] = [];
  /** The namespaces that we deleted, and for which the server now refuses calls. */
  readonly refused = new Set<string>();
  readonly violations: string[] = [];
  private made = 0;

  constructor(
    setup: Setup,
    readonly seen: Map<string, number>,
    private readonly trace?: string[],
    /** Takes a guard out of every pass. */
    readonly deceit: Deceit = {},
  ) {
    this.cap = setup.cap ?? 100;
    this.evicts = setup.evicts ?? false;
    if (!setup.ownsNamespace) this.createNamespace(HOME);
  }

  get home(): Namespace | undefined {
    return this.namespaces.get(HOME);
  }

  log(line: () => string): void {
    if (!this.trace) return;
    const time = new Date(this.now - START).toISOString();
    this.trace.push(`${+time.slice(8, 10) - 1}d${time.slice(11, 19)} ${line()}`);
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
      const { home, worlds } = this;
      for (const poller of home?.pollers ?? []) poller.alive = false;
      for (const { cluster } of worlds) cluster.tick(home);
      for (const queue of this.unversioned) home?.poll(queue);
      for (const one of this.namespaces.values())
        if (one.hasOtherWorkers) one.poll({ queue: 'theirs', queueType: 'workflow' }, OTHER_WORKER);
      home?.tick((probe, build) =>
        worlds.some(({ cluster }) => cluster.pods.some((pods) => isSame(pods, build) && pods.build.flaw === probe)),
      );
      worlds[0].moves.tick();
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
    if (marked) Object.assign(made, { marks: { owner: STRANGER }, madeBy: 'package', spec: { retention: 30 * DAY } });
  }

  /** Pins a run to a version by override, which changes nothing about the version. */
  pin(build: Build, queued = false): void {
    const version = versionIn(this.home?.deployments.get(build.deployment), build.buildId);
    const [queue] = version && !version.ghost ? version.queues : [];
    if (queue) this.home?.runs.push({ ...queue, queued: true, pinned: build, counted: !queued });
  }
}
