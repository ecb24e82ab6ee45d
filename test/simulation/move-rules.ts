import { matchesGlob } from '../../src/core/glob.js';
import type { MoveAction, MoveResult, MoveRuns } from '../../src/kinds/worker/moves/facts.js';
import type { Commit } from './git.js';
import type { Job } from './jobs.js';
import { type LongRun, pinOf } from './moves.js';
import { isHeld, isTearingDown, type Wrong } from './safety.js';
import { isSame } from './temporal.js';
import type { World } from './world.js';

function rulesIn(commit: Commit | undefined, deployment: string, from: string) {
  const inGit = commit?.workers.find(({ worker }) => worker.deploymentName === deployment);
  return inGit?.build.id === from ? [] : (inGit?.worker.moves?.filter((rule) => matchesGlob(rule.from, from)) ?? []);
}

/** What must hold of moves, by the world's own truth. */
export class MoveRules {
  /** The refusals that the ledger must know of. */
  private refused: (MoveResult & { deployment: string })[] = [];

  /** The runs that the ledger named as each pass began. */
  private readonly begun = new WeakMap<Job, string[]>();

  constructor(private readonly world: World) {}

  noteLostLedger(): void {
    this.refused = [];
    for (const { pins } of this.world.moves.open) for (const pin of pins) pin.forgotten = true;
  }

  noteStart(job: Job): void {
    this.begun.set(job, this.beingTried());
    this.dropRefusals(job);
  }

  /** A pass that was cut may not have stored what it learnt. */
  noteEnd(job: Job, results: ReadonlyMap<string, readonly MoveResult[]>, isWhole: boolean): void {
    for (const [deployment, some] of isWhole ? results : [])
      this.refused.push(...some.filter(({ outcome }) => outcome === 'refused').map((one) => ({ ...one, deployment })));
    this.dropRefusals(job);
  }

  /** A refusal is kept for as long as Git asks for that move. */
  dropRefusals(job: Job): void {
    this.refused = this.refused.filter(({ deployment, from, to }) => this.ruleFor(job, deployment, from, to));
  }

  /** Before a write is sent. `results` are those of the same process. */
  checkWrite(job: Job, action: MoveAction, results: readonly MoveResult[]): Wrong {
    const { world } = this;
    const { deployment, to, runs } = action;
    const record = world.home?.deployments.get(deployment);
    const onlyFinishes = action.type === 'unpin-runs' && !action.back;
    if (!job.removals && !onlyFinishes && !isTearingDown(job)) return 'a Job of a half-failed sync moves runs';
    if (record && isHeld(record) && !world.laptopRaces) return 'a write is made under a hold';
    if (action.type !== 'move-runs') return undefined;
    const { from } = action;
    const rule = this.ruleFor(job, deployment, from, to);
    if (!rule) return 'a run is moved that Git does not ask to move';
    if (this.refused.some((one) => one.to === to && runs.some(({ runId }) => runId === one.runId)))
      return 'a refused run is tried again';
    const stored = this.beingTried();
    const isLost = world.losses > (job.lossesBefore ?? world.losses);
    if (!isLost && !runs.every(({ runId }) => stored.includes(runId)))
      return 'a run is pinned before the ledger names it';
    const tried = results.filter((one) => one.from === from && ['moved', 'refused'].includes(one.outcome)).length;
    // The runs that a cut pass left are finished together, even if `perPass` has been lowered since. So are those
    // that a ledger from before names, if it comes back in mid-pass.
    const isFinishing = isLost || runs.every(({ runId }) => this.begun.get(job)?.includes(runId));
    return !isFinishing && tried > 0 && tried + runs.length > rule.perPass && 'a pass tries more runs than perPass';
  }

  /** Before a run is pinned. */
  checkPin({ deployment, to }: MoveRuns, results: readonly MoveResult[]): void {
    const seen = results.filter((one) => one.to === to && one.outcome === 'failed');
    const failed = [...this.world.moves.failuresOn({ deployment, buildId: to }), ...seen];
    if (new Set(failed.map(({ runId }) => runId)).size >= 3)
      this.world.violate('a run is moved to a build that has failed three');
  }

  checkPlaces(): Wrong {
    const { moves, evicts, setup } = this.world;
    // A server that makes room at its cap takes any idle version, whatever is pinned to it.
    if (evicts && setup.cap) return undefined;
    return moves.open.some(({ run }) => !moves.exists(run.pinned)) && 'a run is on a deleted version';
  }

  /** What is still wrong with a run, now that passes have had their time. */
  unsettled(): Wrong {
    return this.world.moves.open.map((one) => this.wrongWith(one)).find(Boolean);
  }

  private beingTried(): string[] {
    const records = Object.values(this.world.ledger.workers).flatMap(({ moves = [] }) => moves);
    return records.flatMap(({ trying = [] }) => trying.map(({ runId }) => runId));
  }

  private wrongWith(one: LongRun): Wrong {
    const { moves, live, teardown, cluster, git, evicts, setup } = this.world;
    const { runId, run, home, breaks } = one;
    const { deployment, buildId } = run.pinned;
    const pin = pinOf(one);
    if (!pin) {
      const isLost = one.overridden && one.served === home && !one.hasLeft && one.override !== home;
      if (isLost) return `a person’s override is not back: ${runId}`;
      const pods = cluster.pods.filter((each) => each.runBy === 'managed' && isSame(each, run.pinned));
      const isStopped =
        one.wasPinned && pods.length > 0 && pods.every(({ replicas, isAsleep }) => replicas === 0 && !isAsleep);
      const isExcused =
        git.wasSuspended(deployment, buildId) || git.readdressed || !this.world.recorded.has(deployment);
      return isStopped && !isExcused && `a run went back to a build with no pods: ${runId}`;
    }
    if (evicts && setup.cap) return undefined;
    // A worker that leaves Git while another installation holds it is left to that one.
    const isInGit = !teardown && live?.workers.some(({ worker }) => worker.deploymentName === deployment);
    if (!isInGit && this.world.awaits(this.world.home?.deployments.get(deployment))) return undefined;
    const source = { deployment, buildId: pin.from };
    // Nothing but the ledger tells such a run from any other of its build.
    const isHidden =
      pin.forgotten &&
      one.used.includes(buildId) &&
      !one.used.some((other) => other !== buildId && moves.exists({ deployment, buildId: other }));
    // A worker that left Git while the ledger was lost is known to no pass.
    if (isHidden || ((pin.forgotten || !isInGit) && !this.world.recorded.has(deployment))) return undefined;
    if (one.served === buildId || pin.inherited) return `a pin is left on a run that has arrived: ${runId}`;
    // Only the ledger knows that a killed pass left a run without its replay. Its first task is then the test.
    if (breaks === 'replay' && buildId !== home && !pin.forgotten)
      return `a run is pinned to a build that cannot replay it: ${runId}`;
    if (!moves.exists(source)) return !git.trustedReplay(deployment) && `a moved run has lost its way back: ${runId}`;
    if (moves.harmOf(run.pinned).noted.length >= 3) return `a run is left on a build that has failed three: ${runId}`;
    const rules = teardown ? [] : rulesIn(live, deployment, pin.from);
    if (one.isFailing && rules.some(({ proof }) => proof === 'task'))
      return `a failing run is not taken back: ${runId}`;
    const hasWorkers = moves.isServed(source) || cluster.copies.some((copy) => copy.pods && isSame(copy, source));
    return rules.length === 0 && hasWorkers && `a pin is left after its move left Git: ${runId}`;
  }

  private ruleFor(job: Job, deployment: string, from: string, to: string) {
    const record = this.world.home?.deployments.get(deployment);
    if (isTearingDown(job) || [record?.current, record?.ramp?.buildId].includes(from)) return undefined;
    const isTo = (named: string) => (named === 'current' ? record?.current : named) === to;
    return rulesIn(job.commit, deployment, from).find((rule) => isTo(rule.to));
  }
}
