import { MINUTE, SECOND } from '../../src/core/duration.js';
import { type Fact, known } from '../../src/core/facts.js';
import { installationOf } from '../../src/core/ledger.js';
import { Observer } from '../../src/engine/observer.js';
import type { PassOptions } from '../../src/engine/options.js';
import { runPass } from '../../src/engine/pass.js';
import { plan } from '../../src/engine/plan/index.js';
import { aheadOfPasses } from '../../src/engine/write-lock.js';
import type { Action, Item, Ledger, Read, Report } from '../../src/kinds/index.js';
import { kindNamed } from '../../src/kinds/registry.js';
import type { MoveAction, MoveResult } from '../../src/kinds/worker/moves/facts.js';
import { type SteeringCommand, steerWorkers } from '../../src/kinds/worker/rollout/steering.js';
import { decodeLedger, encodeLedger } from '../../src/stored/ledger.js';
import { answer } from './answers.js';
import { type Commit, HOME, IDENTITY } from './git.js';
import type { Fault } from './history.js';
import { Lease } from './lease.js';
import { checkFalseLeftovers, isLeftover, isOnlyTimeOfSearch } from './leftovers.js';
import { checkOutcome } from './outcomes.js';
import { noteFates } from './owned-rules.js';
import { writeOwned } from './owned-writes.js';
import { isCommand } from './rollout-history.js';
import { checkWrite, isRecent, isTearingDown, type Wrong, watchRouting } from './safety.js';
import { STRANGER } from './server.js';
import { holderIn } from './tenures.js';
import { namesNoWatcher } from './watcher.js';
import { Watching } from './watching.js';
import { oweWaysBack } from './ways-back.js';
import type { World } from './world.js';

/** A sleep may always last longer than was asked. Short ones would only make a history slow. */
const SHORTEST_SLEEP = 15 * SECOND;
const MOST_CALLS = 20_000;

const textOf = (value: unknown) => (typeof value === 'object' ? JSON.stringify(value) : `${value}`);

/** These notes say nothing of whether the pass ran its course. */
const isRemark = (note: Item) => isLeftover(note) || namesNoWatcher({ notes: [note] });

/** One run of the program. */
export interface Job extends Pick<PassOptions, 'phase' | 'command' | 'callsOffTeardown'> {
  readonly commit: Commit;
  readonly removals: boolean;
  readonly fault?: Fault;
  /** It has no cluster, and so no ledger and no Lease. */
  readonly laptop?: boolean;
  /** It is the part of a person's command that comes before its pass. */
  readonly onlyStores?: boolean;
  /** It is the watcher. */
  readonly watching?: boolean;
  /** It waits in a ramp for up to this long. */
  readonly staysFor?: number;
  /** How often the ledger had been lost when it began. */
  readonly lossesBefore?: number;
  /** Unset for the watcher, whose rows are each planned just before they are reported. */
  readonly beganAt?: number;
}

/** Runs passes, alone or side by side, on one clock and under one Lease. */
export class Jobs {
  /** Every write so far, the ledger's too, except the time of a search for leftovers. */
  writes = 0;
  lastReport?: Report;
  private running = 0;
  private sleepers: (() => void)[] = [];
  private onWaking?: () => void;
  /** How many jobs and events beside the watcher have begun, and how many writes the watcher has made. */
  begun = 0;
  private watcherWrites = 0;
  readonly lease = new Lease();
  readonly watching: Watching;

  constructor(private readonly world: World) {
    this.watching = new Watching(world, this);
  }

  get areAsleep(): boolean {
    return this.sleepers.length >= this.running;
  }

  async run(given: Job): Promise<Report> {
    const { world } = this;
    const job = { ...given, lossesBefore: world.losses, beganAt: world.now };
    const name = job.command?.type ?? job.phase;
    if (++this.running > 1) world.count('passes side by side');
    this.noteClaims(job, false);
    const [began, { watcherWrites }] = [world.now, this];
    const beganAlone = this.running === 1 && !this.watching.busy;
    const owed = beganAlone ? oweWaysBack(world, job) : undefined;
    const number = ++this.begun;
    const results = new Map<string, MoveResult[]>();
    world.moveRules.noteStart(job);
    const ended = await runPass(this.optionsOf(job, results, undefined, owed?.beforeSleep)).catch((error: unknown) => {
      this.running--;
      throw error;
    });
    if (this.watching.busy) await this.watching.busy;
    const alone = beganAlone && this.watcherWrites === watcherWrites;
    const whole = world.server.deceit.report?.(ended) ?? ended;
    this.lastReport = whole;
    world.violate(this.begun === number && owed?.byEnd());
    world.violate(world.trials.checkVerdicts(job, whole));
    const falsely = checkFalseLeftovers(world, whole);
    if (falsely) world.violate(falsely);
    for (const { reason } of whole.notes.filter(isRemark)) world.count(`reason ${reason}`);
    // Any other note means that the pass did not run its course, which excuses it from some rules.
    const report = { ...whole, notes: whole.notes.filter((note) => !isRemark(note)) };
    // The fault of a pass beside it may have taken the ledger.
    const isFaulty = job.fault !== undefined || world.losses > job.lossesBefore;
    world.moveRules.noteEnd(job, results, !isFaulty && report.notes.length === 0);
    world.rollouts.noteEnd(job);
    const misplaced = world.moveRules.checkPlaces();
    if (misplaced) world.violate(misplaced);
    const wrong = checkOutcome(world, job, report, alone && this.running === 1 && world.now < began + SECOND);
    if (wrong) world.violate(wrong);
    const astray = alone && this.begun === number && !isTearingDown(job) && world.rollouts.checkEnd(job, report);
    if (astray) world.violate(astray);
    const isSound = !isFaulty && report.notes.length === 0 && beganAlone && this.begun === number;
    world.watcher.noteTrials();
    world.violate(isSound && (!job.command || isCommand(job.command.type)) && world.watcher.checkEnd(job, whole));
    const items = [
      ...report.workers,
      ...report.namespaces,
      ...(report.schedules ?? []),
      ...(report.nexusEndpoints ?? []),
      { items: report.notes },
    ].flatMap(({ items }) => items);
    for (const { reason } of items) world.count(`reason ${reason}`);
    const stopped = report.notes.find(({ reason }) => reason === 'interrupted' || reason === 'superseded');
    if (stopped?.reason === 'interrupted' && !isFaulty) world.violate(`a pass broke: ${stopped.message}`);
    const isHeld = report.notes.some(({ reason }) => reason === 'teardown-unfinished' || reason === 'torn-down');
    if (!stopped && !isFaulty && (!isHeld || job.phase === 'teardown')) this.noteClaims(job, true);
    world.log(() => `  ${name} ${report.outcome}: ${items.map((one) => `${one.buildId ?? ''} ${one.reason}`.trim())}`);
    world.count('passes');
    this.running--;
    this.wake();
    return report;
  }

  /** The options of one turn of the watcher. */
  openWatcher(job: Job, stop: AbortController): PassOptions {
    this.noteClaims(job, false);
    this.world.moveRules.noteStart(job);
    return this.optionsOf(job, undefined, stop);
  }

  /** `isFresh`: nothing has happened since the report's rows were planned. */
  checkWatched(job: Job, given: Report, isFresh: boolean): void {
    const { world } = this;
    const report = world.server.deceit.report?.(given) ?? given;
    const items = report.workers.flatMap((row) => row.items);
    world.log(() => `  watcher: ${items.map((one) => `${one.buildId ?? ''} ${one.reason}`.trim())}`);
    for (const { reason } of items) world.count(`reason ${reason}`);
    world.violate(world.trials.checkVerdicts(job, report));
    if (isFresh && job.commit === world.live && !world.teardown) world.violate(world.rollouts.checkEnd(job, report));
  }

  /** Does what `runSteering` does: it plans, stores what `steer` makes of the command, and runs a pass. */
  async steer(commit: Commit, inGit: Commit['workers'][number], command: SteeringCommand, fault?: Fault) {
    const { world } = this;
    const { intent } = commit;
    const { worker } = inGit;
    const job: Job = {
      phase: 'sync',
      commit,
      removals: true,
      command: { type: command.type, workers: [worker.key] },
    };
    const { world: backends, clock, lock, signal } = this.optionsOf({ ...job, onlyStores: true });
    const key = kindNamed('workers').key(worker, intent);
    if (++this.running > 1) world.count('a command beside a sweep');
    this.begun++;
    const store = (change: Partial<Ledger>) =>
      world.storeLedger(decodeLedger(encodeLedger({ ...world.ledger, ...change }), 'the ledger'));
    let isStored = false;
    await aheadOfPasses(lock, signal, async () => {
      const { ledger } = world;
      const { subjects } = await new Observer(backends).settle((observed) =>
        plan(intent, observed, ledger, clock.now(), {
          installation: installationOf(ledger),
          cluster: true,
          only: key,
          command: job.command,
        }),
      );
      const rows = subjects.map(({ summary, items }) => ({ ...summary, items }));
      const { entries, steered, refusals } = steerWorkers(
        command,
        { intent, workers: [worker], rows },
        world.ledger.workers,
      );
      for (const { message } of [...steered, ...refusals]) world.log(() => `  ${message}`);
      if (steered.length === 0) return;
      store({ workers: entries });
      world.rollouts.noteCommand(inGit, command.type, command.full);
      isStored = true;
    });
    this.running--;
    if (!isStored) return this.wake();
    await this.run({ ...job, fault });
    store({ commandAt: world.now });
  }

  /** Resolves when a sleep next ends. */
  nextWaking(): Promise<void> {
    return new Promise((resolve) => {
      this.onWaking = resolve;
    });
  }

  /** What Git has told the program, as a pass starts; and what it has `surely` learnt, as a sound one ends. */
  private noteClaims(job: Job, surely: boolean): void {
    const { commit, command } = job;
    const { world } = this;
    if (command) return;
    noteFates(world, job, surely);
    world.server.tenures.notePass(world, job, surely);
    const { connections } = commit.intent;
    for (const { worker, build } of surely && world.home && !world.teardown ? commit.workers : []) {
      const { deploymentName: name, deletionPolicy, follower, resource, buildId } = worker;
      const live = world.home?.deployments.get(name);
      // What leaves Git before this installation holds it is left to its holder.
      if (world.awaits(live)) continue;
      world.recorded.set(name, (world.recorded.get(name) ?? new Set<string>()).add(connections[0].hostPort));
      const isInGit = live && !world.laptopRaces && [live.current, live.ramp?.buildId].includes(build.id);
      if (resource || (job.phase !== 'prepare' && buildId && (isInGit || live?.manager === IDENTITY)))
        world.routed.add(name);
      const isMarked = live && !follower && job.phase !== 'prepare' && holderIn(live) !== undefined;
      if (deletionPolicy === 'retain' && isMarked) world.retained.set(name, live.createdAt);
    }
  }

  /** Time moves only while every pass sleeps. */
  private wake(): void {
    if (this.sleepers.length === 0 || this.sleepers.length < this.running) return;
    const { watching } = this;
    const resumeAll = () => {
      for (const resume of this.sleepers.splice(0)) resume();
      this.onWaking?.();
    };
    if (watching.isIdle) {
      this.world.server.advance(SHORTEST_SLEEP);
      resumeAll();
    } else
      void Promise.resolve(watching.busy)
        .then(() => watching.elapse(SHORTEST_SLEEP))
        .then(resumeAll);
  }

  /** `results` has what the process did with each run that it moved, by deployment. */
  private optionsOf(
    job: Job,
    results = new Map<string, MoveResult[]>(),
    stop = new AbortController(),
    beforeSleep?: () => Wrong,
  ): PassOptions {
    const { world } = this;
    const { fault } = job;
    const name = job.watching ? 'watcher' : (job.command?.type ?? job.phase);
    let [writes, calls, lostLease, mayWrite] = [0, 0, false, false];
    const strikes = (type: Fault['type']) => fault?.type === type && fault.at === writes;
    const violate = (wrong: Wrong) => world.violate(wrong);

    /** Others act where a pass must look again: while it waits for the Lease, and after each write. */
    const meddle = (deployment: string | undefined) => {
      const record = world.home?.deployments.get(deployment ?? '');
      if (!record) return;
      if (strikes('hold')) world.home?.setManager(record, STRANGER);
      if (strikes('pin') || (lostLease && strikes('lose-lease')))
        for (const { buildId } of record.versions) world.server.pin({ deployment: record.name, buildId }, fault?.late);
    };

    /** `half` is what a write of two calls leaves when it is cut between them. */
    const send = (label: () => string, effect: () => void, half?: () => void) => {
      stop.signal.throwIfAborted();
      world.rollouts.noteProofs(job.commit);
      world.trials.noteWrite(job);
      if (job.watching) this.watcherWrites++;
      if (world.isHeldByTeardown && job.phase === 'sweep') violate('a sweep writes while a teardown stands');
      if (!fault?.of || label().startsWith(fault.of)) writes++;
      this.writes++;
      const cut = strikes('crash') || strikes('fail');
      world.log(
        () => `    ${name}: ${label()}${cut ? ` (${fault?.type} ${fault?.late ? 'after' : 'before'} it)` : ''}`,
      );
      if (strikes('crash')) stop.abort(new Error('It was killed.'));
      if (!cut || fault?.late) effect();
      else half?.();
      world.isHeldByTeardown ||= job.phase === 'teardown' && !cut && world.ledger.teardown !== undefined;
      if (strikes('lose-ledger') || strikes('restore-ledger')) {
        world.log(() => `    (${fault?.type})`);
        world.loseLedger(fault?.back);
        world.count('a ledger that goes in mid-pass');
      }
      if (!cut) return;
      if (strikes('crash') && world.trials.isBetweenPromotions) world.count('a kill between two promotions');
      world.count(`${fault?.type} ${fault?.late ? 'after' : 'before'} a write`);
      throw new Error('The call was cut.');
    };

    const moveRuns = (action: MoveAction) => {
      const own = results.get(action.deployment) ?? [];
      results.set(action.deployment, own);
      stop.signal.throwIfAborted();
      violate(world.moveRules.checkWrite(job, action, own));
      violate(!job.laptop && !mayWrite && 'a write is made without the Lease');
      world.count(`action ${action.type}`);
      world.moves.write(action, (label, effect) => send(() => label, effect), own);
    };

    const write = async (action: Action) => {
      if ('runs' in action) return moveRuns(action);
      const subject =
        'object' in action ? action.object.name : 'deployment' in action ? action.deployment : action.namespace;
      const details = ['name', 'buildId', 'percentage', 'replicas', 'manager', 'paused', 'notes', 'marks'];
      send(
        () =>
          [
            action.type,
            subject,
            ...details.flatMap((key) => (action[key] === undefined ? [] : textOf(action[key]))),
          ].join(' '),
        () => {
          violate(checkWrite(world, job, action));
          violate(!job.laptop && !mayWrite && 'a write is made without the Lease');
          this.carryOut(job, action);
          world.count(`action ${action.type}`);
          if (job.watching) world.count(`the watcher’s ${action.type}`);
          const isRise = action.type === 'set-ramp' || action.type === 'set-current';
          world.watcher.noteTrials(({ worker }) => isRise && world.watcher.isUp && worker.deploymentName === subject);
          if (fault?.type === 'slow' && !('deployment' in action || 'object' in action))
            world.server.advance(2 * MINUTE);
          if ('deployment' in action) meddle(action.deployment);
          else if ('object' in action) meddle(world.cluster.copies.find(({ name }) => name === subject)?.deployment);
        },
        () => {
          if (action.type !== 'reclaim-queues') return;
          world.home?.apply({ ...action, type: 'unset-current' });
          world.count('a write cut in half');
        },
      );
    };

    const read = async (asked: Read): Promise<Fact<unknown>> => {
      if (++calls > MOST_CALLS && !stop.signal.aborted) {
        violate('a pass never ends');
        stop.abort(new Error('It never ends.'));
      }
      if (job.watching && asked.type === 'deployment') world.watcher.noteLook(asked.deployment);
      // Uneven delays shuffle two passes into each other.
      if (this.running > (this.watching.busy ? 0 : 1))
        for (let turns = world.server.random.below(12); turns > 0; turns--) await undefined;
      if (asked.type === 'move-results')
        return known(results.get(asked.deployment)?.filter(({ to }) => to === asked.buildId) ?? []);
      // A person's command calls no address but Temporal's.
      if (asked.type === 'metrics' && job.command) return known(null);
      return answer(world, asked, fault && writes >= fault.at ? fault : undefined);
    };

    const lock = this.lease.lock(
      () => violate(job.command && 'an emergency waits for another pass'),
      () => {
        if (writes > 0 && !lostLease) return;
        for (const name of world.home?.deployments.keys() ?? []) meddle(name);
        for (const record of world.server.owned.all()) {
          if (strikes('pin')) world.server.owned.pause(record);
          if (strikes('hold')) world.server.owned.make(record, 'package');
        }
        if (strikes('namesake'))
          world.server.namesake({ namespace: world.server.namespaces.has('extra') ? 'extra' : undefined });
        lostLease = false;
      },
    );
    let toLose = fault?.type === 'lose-lease';
    const isHeld = async () => {
      if (toLose && strikes('lose-lease')) {
        [toLose, lostLease] = [false, true];
        await lock.release();
      }
      const held = await lock.isHeld();
      mayWrite ||= held;
      return held;
    };

    const backend = { read, write, readInput: async () => 'null' };
    const inCluster: Partial<PassOptions> = {
      intentUid: `intent-${world.intentUid}`,
      isLive: async () => job.command !== undefined || world.live === job.commit,
      ledger: {
        load: async () => world.ledger,
        update: async (change) => {
          const stored = decodeLedger(encodeLedger(change(world.ledger)), 'the ledger');
          const isCounted = !isOnlyTimeOfSearch(world.ledger, stored);
          send(
            () => 'ledger',
            () => world.storeLedger(stored),
          );
          if (!isCounted) this.writes--;
          return stored;
        },
      },
      lock: {
        ...lock,
        isHeld,
        release: () => {
          mayWrite = false;
          return lock.release();
        },
      },
    };
    const options: PassOptions = {
      intent: job.commit.intent,
      phase: job.phase,
      removals: job.removals,
      command: job.command,
      callsOffTeardown: job.callsOffTeardown,
      wait: job.staysFor !== undefined,
      timeout: job.staysFor,
      signal: stop.signal,
      watcher: world.watcher.portFor(job),
      leavesToWatcher: !job.command,
      world: {
        workers: backend,
        namespaces: backend,
        schedules: backend,
        nexusEndpoints: backend,
        cluster: job.laptop ? undefined : backend,
      },
      clock: {
        now: () => world.now + (world.setup.skew ?? 0) * MINUTE,
        sleep: () =>
          new Promise((resume) => {
            violate(beforeSleep?.());
            this.sleepers.push(resume);
            this.wake();
          }),
      },
      dialled: () => [],
      ...(job.laptop ? {} : inCluster),
    };
    return world.server.deceit.options?.(options, world, job) ?? options;
  }

  private carryOut(job: Job, action: Action): void {
    const { world } = this;
    const { server, home } = world;
    if ('object' in action) {
      world.cluster.apply(action);
    } else if ('deployment' in action) {
      if (!home) throw new Error(`Namespace ${HOME} is not found.`);
      home.admit(action);
      const checks = [watchRouting(world, home, job)];
      const find = () => home.deployments.get(action.deployment);
      // A new cluster cannot leave a ramp to the pods that went with the old one.
      const isRescue =
        action.type === 'clear-ramp' && !isRecent(world, home, { ...action, buildId: find()?.ramp?.buildId ?? '' });
      if (!job.command) checks.push(server.tenures.watch(world, find, action.type !== 'write-notes' && !isRescue));
      home.apply(action);
      // Once it is Current again, what takes that away next need not be us.
      const unset = action.type === 'set-current' && world.unset.get(action.deployment);
      if (unset) unset.isOwed = false;
      for (const check of checks) world.violate(check());
      world.moveRules.dropRefusals(job);
    } else {
      writeOwned(world, job, action);
      // Only Cloud refuses, and there the stored operation would carry the proof through a fault.
      const isRefusing = world.setup.refusesDeleted && !job.fault && !world.git.readdressed && this.running === 1;
      if (action.type === 'delete-namespace' && isRefusing && server.worlds.length === 1)
        server.refused.add(action.namespace);
      this.noteClaims(job, false);
    }
  }
}
