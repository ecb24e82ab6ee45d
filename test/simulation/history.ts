import type { JUDGED } from './evidence.js';
import { lostCluster, type MishapEventType, type MishapFields, withMishaps } from './mishap-history.js';
import { type MoveEventType, type MoveFields, moveEvents } from './move-history.js';
import { type OwnedEventType, type OwnedFields, ownedEvents } from './owned-history.js';
import { type Random, randomOf } from './random.js';
import { type RestoreEventType, restoreEvents } from './restore-history.js';
import { type RivalEventType, type RivalFields, rivalEvents } from './rival-history.js';
import { earlyStop, type RolloutEventType, type RolloutFields, rolloutEvents } from './rollout-history.js';
import { sizeEvents } from './sizes.js';
import { lateRollback, type TrialEventType, type TrialFields, trialEvents } from './trial-history.js';

/** A worker's settings, fixed for a history. Every field but `kind` may be left out, which lets a history shrink. */
export interface WorkerSetup {
  kind: 'managed' | 'external' | 'controller';
  /** For a controller, unset means that it routes by itself. Otherwise unset is `AllAtOnce`. */
  strategy?: 'Manual' | 'AllAtOnce' | 'Progressive';
  gate?: true;
  check?: true;
  rollback?: 'Progressive' | 'SameAsRollout';
  keep?: number;
  retain?: true;
  /** Unset: Git states `replicas`. */
  scaler?: true;
  /** Its autoscaler goes to zero. With `through-work` its trigger sees none of the work. */
  sleeps?: 'until-work' | 'through-work';
  /** It has `drainingReplicas`. */
  shrinks?: true;
  /** The type of the second queue, which only some builds poll. Unset: workflow. */
  side?: 'activity';
  /** Git lists the second queue in `retiredQueues` while its build does not poll it. */
  retiresSide?: true;
  /** Both its queues are activity queues. */
  onlyActivities?: true;
}

export interface Setup {
  a: WorkerSetup;
  b?: WorkerSetup;
  /** Every sunset delay is 0, in place of 10, 30 and 20 minutes. */
  noDelays?: true;
  cap?: number;
  /** The server makes room at its cap. */
  evicts?: true;
  orphans?: true;
  /** The first commit declares the workers' namespace, which does not exist yet. */
  ownsNamespace?: true;
  deleteAfter?: number;
  /** Minutes that the Jobs' clock is ahead of Temporal's. */
  skew?: number;
  /** Like Temporal 1.29, the server forgets when a version was Current. */
  oldServer?: true;
  /** The list of versions never learns that one has drained. */
  losesDrained?: true;
  /** Like Temporal Cloud, the server refuses calls to a namespace that was deleted. */
  refusesDeleted?: true;
  /** Workers have `takeOverFrom`, so that the `TemporalSync` can be renamed. */
  takesOver?: true;
  /** The cluster has the watcher, while the intent has a use for it. */
  watcher?: true;
}

/** What goes wrong in one pass. Writes, the ledger's too, count from 1. */
export interface Fault {
  type: keyof typeof FAULTS | 'lose-ledger' | 'restore-ledger';
  /** The write at which it happens. With 0, wrong answers come from the start, and the others come with the Lease. */
  at: number;
  /**
   * The write takes effect first. For `pin`, the count lags, and only the backlog shows the work. For `not-found`, the
   * namespace is what is not found. For `omit`, the version cannot be described either.
   */
  late?: true;
  /** For `unreadable` and `not-found`, the type of read. Unset: all of Temporal. */
  read?: string;
  /** Only the writes of this type count. */
  of?: 'set-current';
  /** For `restore-ledger`, how many writes old that ledger is. */
  back?: number;
}

export interface Event extends RolloutFields, TrialFields, MoveFields, OwnedFields, MishapFields, RivalFields {
  do:
    | keyof typeof WEIGHTS
    | 'resize'
    | RolloutEventType
    | TrialEventType
    | MoveEventType
    | OwnedEventType
    | MishapEventType
    | RestoreEventType
    | RivalEventType;
  /** Unset: `a`. */
  worker?: 'b';
  /** Unset: the workers' namespace. */
  namespace?: 'extra';
  /** A version, a build or a ledger, counted back from the newest. */
  back?: number;
  minutes?: number;
  /** A new build polls the second queue too; or work goes to that queue; or a workflow comes and goes during a slip. */
  side?: true;
  flaw?: 'never-ready' | 'slow' | 'gate' | 'check' | 'crashes' | (typeof JUDGED)[number];
  policy?: 'delete' | 'retain';
  /** Work that only the backlog shows, because the counts lag. */
  queued?: true;
  /** A namesake carries another package's mark. */
  marked?: true;
  /** An emergency command is run without `--cluster`. */
  laptop?: true;
  /** Git is mended before a `release`, but not yet synced. */
  mended?: true;
  /** The last step of a sync that is reached. */
  stopsAfter?: 'intent' | 'prepare' | 'resources';
  /** A sweep is under way as the sync or the rollback starts, or starts beside its hook. */
  sweep?: 'before' | 'beside';
  fault?: Fault;
  prepareFault?: Fault;
}

export interface History {
  setup: Setup;
  /** They follow a first sync of `setup`. */
  events: Event[];
}

const COMMITS = {
  build: 16,
  revert: 6,
  remove: 6,
  return: 4,
  rename: 4,
  retry: 1,
  resync: 1,
  readdress: 1,
  declare: 3,
  undeclare: 3,
};

const WEIGHTS = {
  ...COMMITS,
  sweep: 22,
  wait: 3,
  'start-pinned': 5,
  'start-auto': 6,
  override: 6,
  finish: 3,
  kill: 3,
  load: 1,
  'scale-to-zero': 1,
  unversioned: 1,
  'restart-server': 1,
  'route-by-hand': 2,
  'lose-ledger': 2,
  hold: 2,
  unhold: 1,
  rollback: 3,
  release: 1,
  namesake: 2,
  teardown: 2,
  slip: 3,
  'lost-description': 2,
  'ramp-by-hand': 2,
  rebuild: 1,
  'other-package': 2,
  'other-workers': 1,
  'standalone-activity': 1,
  schedule: 2,
  ghost: 2,
  'stick-routing': 1,
  'odd-build': 1,
  'rename-sync': 1,
};

/**
 * Each of these may add events to the end of a history. It draws from a random stream of its own, so a change to one
 * leaves the rest of every seed's history as it was. Add new ones at the end.
 */
const EPISODES = [rolloutEvents, moveEvents, ownedEvents, lateRollback];

const TEMPORAL_READS =
  `deployment deployments version drainage queue pinned unpinned running last-closed schedules workflow
  namespace namespace-work namespace-activities`.split(/\s+/);
const FAULTS = {
  crash: 4,
  fail: 4,
  'lose-lease': 1,
  unreadable: 4,
  'not-found': 6,
  omit: 3,
  slow: 1,
  pin: 3,
  hold: 1,
  namesake: 0.5,
};

function defined<T extends object>(fields: T): T {
  for (const key in fields) if (fields[key] === undefined) delete fields[key];
  return fields;
}

export function historyOf(seed: number): History {
  const random = randomOf(seed);
  const { chance, pick } = random;
  const maybe = <T>(probability: number, value: T) => (chance(probability) ? value : undefined);
  const flag = (probability: number) => maybe(probability, true as const);
  const worker = (): WorkerSetup =>
    defined({
      kind: pick('managed', 'managed', 'external', 'controller'),
      strategy: pick(undefined, undefined, 'AllAtOnce', 'Progressive', 'Progressive', maybe(0.3, 'Manual' as const)),
      gate: flag(0.25),
      check: flag(0.3),
      rollback: maybe(0.3, pick('Progressive' as const, 'SameAsRollout' as const)),
      keep: pick(undefined, 1, maybe(0.3, 2)),
      retain: flag(0.08),
      scaler: flag(0.5),
      side: maybe(0.4, 'activity' as const),
      retiresSide: flag(0.2),
    });
  const setup: Setup = defined({
    a: worker(),
    b: chance(0.12) ? worker() : undefined,
    noDelays: flag(0.4),
    cap: maybe(0.2, pick(3, 4)),
    evicts: flag(0.5),
    orphans: flag(0.2),
    ownsNamespace: flag(0.2),
    deleteAfter: maybe(0.3, 15),
    skew: maybe(0.2, pick(2, 2, 15, -5)),
    oldServer: flag(0.1),
    losesDrained: flag(0.1),
    refusesDeleted: flag(0.5),
    takesOver: flag(0.3),
  });
  const events = Array.from({ length: 3 + random.below(8) }, () => eventOf(random, setup));
  const episodes = EPISODES.flatMap((episode, index) => {
    const own = randomOf(seed, index + 1);
    return episode(own, setup, () => eventOf(own, setup));
  });
  const own = randomOf(seed, -4);
  const trial = trialEvents(own, setup, () => eventOf(own, setup));
  if (trial.hasWatcher) setup.watcher = true;
  // A trial is long, and most of what comes before it would only keep it from starting.
  const before = [...events, ...episodes].slice(
    0,
    trial.events.length > 0 && own.chance(0.85) ? own.below(3) : undefined,
  );
  const troubled = withMishaps(randomOf(seed, -1), [...before, ...trial.events]);
  const rival = rivalEvents(randomOf(seed, -2));
  const late = [...earlyStop(randomOf(seed, -3), setup), ...rival];
  const sized = rival.length > 0 ? [] : sizeEvents(randomOf(seed, -6), setup);
  const last = randomOf(seed, -11);
  const restores = late.length + trial.events.length > 0 ? [] : restoreEvents(last, setup, () => eventOf(last, setup));
  const lost = rival.length + restores.length > 0 ? [] : lostCluster(randomOf(seed, -5));
  return { setup, events: [...troubled, ...late, ...sized, ...restores, ...lost] };
}

function eventOf({ chance, pick, below, weighted }: Random, setup: Setup): Event {
  const type = weighted(WEIGHTS);
  const maybe = <T>(probability: number, value: T, ...only: Event['do'][]) =>
    (only.length === 0 || only.includes(type)) && chance(probability) ? value : undefined;
  const fault = (): Fault => {
    const kind = weighted(FAULTS);
    const reads = {
      unreadable: maybe(0.85, pick(...TEMPORAL_READS, 'copies', 'resource', 'claims')),
      'not-found': maybe(0.7, chance(0.6) ? pick('deployment', 'deployment', 'pinned') : pick(...TEMPORAL_READS)),
    };
    return defined({
      type: kind,
      at: kind === 'crash' || kind === 'fail' ? 1 + below(4) : pick(0, 0, 1, 2, 3),
      late: ['crash', 'fail', 'pin', 'not-found', 'omit'].includes(kind) ? maybe(0.5, true as const) : undefined,
      read: reads[kind],
    });
  };
  const commits = type in COMMITS;
  const passes = commits || ['sweep', 'rollback', 'release', 'teardown'].includes(type);
  return defined({
    do: type,
    worker: setup.b && maybe(0.4, 'b' as const),
    namespace: maybe(
      0.5,
      'extra' as const,
      'declare',
      'undeclare',
      'namesake',
      'other-package',
      'other-workers',
      'standalone-activity',
    ),
    back: maybe(0.7, pick(1, 1, 2), 'revert', 'override', 'kill', 'scale-to-zero', 'route-by-hand', 'rollback'),
    minutes:
      type === 'wait' || type === 'sweep' || type === 'slip' || (commits && chance(0.5))
        ? pick(1, 2, 4, 6, 15, 15, 60)
        : undefined,
    side: maybe(0.3, true as const, 'build', 'start-auto', 'start-pinned', 'slip'),
    flaw: maybe(0.3, pick<Event['flaw']>('never-ready', 'slow', 'gate', 'check'), 'build'),
    policy: maybe(0.5, pick<Event['policy']>('delete', 'delete', 'retain'), 'declare'),
    queued: maybe(0.5, true as const, 'override', 'start-auto'),
    mended: maybe(0.5, true as const, 'release'),
    marked: maybe(0.3, true as const, 'namesake'),
    laptop: maybe(0.4, true as const, 'rollback', 'release'),
    stopsAfter: commits ? maybe(0.15, pick<Event['stopsAfter']>('intent', 'prepare', 'resources')) : undefined,
    sweep: commits ? maybe(0.15, pick<Event['sweep']>('before', 'beside')) : maybe(0.4, 'before' as const, 'rollback'),
    fault: passes && chance(0.4) ? fault() : undefined,
    prepareFault: commits && chance(0.08) ? fault() : undefined,
  });
}
