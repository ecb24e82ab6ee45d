import { matchesGlob } from '../../src/core/glob.js';
import type { MoveAction } from '../../src/kinds/worker/actions.js';
import type { MoveResult } from '../../src/kinds/worker/facts.js';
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
  /** The deployments whose ledger entry was lost, and has not been made again. */
  private readonly lost = new Set<string>();

  constructor(private readonly world: World) {}

  noteLostLedger(): void {
    this.refused = [];
    for (const { run } of this.world.moves.open) this.lost.add(run.pinned.deployment);
  }

  /** If Git has no move when a lost entry is made again, nothing says that there are pins to look for. */
  noteStart(job: Job): void {
    const { world } = this;
    const { commit } = job;
    const hasMoves = (name: string) =>
      !isTearingDown(world, job) && commit.workers.some(({ worker }) => worker.deploymentName === name && worker.moves);
    for (const name of this.lost)
      if (Object.values(world.ledger.workers).some(({ deploymentName }) => deploymentName === name))
        this.lost.delete(name);
    for (const { run, pins } of world.moves.open) {
      const name = run.pinned.deployment;
      if (this.lost.has(name) && !hasMoves(name)) for (const pin of pins) pin.forgotten = true;
    }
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
    const { deployment, from, to, runs } = action;
    const record = world.home?.deployments.get(deployment);
    if (!job.removals && !isTearingDown(world, job)) return 'a Job of a half-failed sync moves runs';
    if (record && isHeld(record) && !world.laptopRaces) return 'a write is made under a hold';
    if (action.type === 'unpin-runs') return undefined;
    const rule = this.ruleFor(job, deployment, from, to);
    if (!rule) return 'a run is moved that Git does not ask to move';
    if (this.refused.some((one) => one.to === to && runs.some(({ runId }) => runId === one.runId)))
      return 'a refused run is tried again';
    const stored = Object.values(world.ledger.workers).flatMap(({ moves = [] }) => moves.flatMap((one) => one.trying));
    if (!runs.every(({ runId }) => stored.some((one) => one?.runId === runId)))
      return 'a run is pinned before the ledger names it';
    const tried = results.filter((one) => one.from === from && ['moved', 'refused'].includes(one.outcome)).length;
    // The runs that a cut pass left are finished together, even if `perPass` has been lowered since.
    return tried > 0 && tried + runs.length > rule.perPass && 'a pass tries more runs than perPass';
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

  private wrongWith(one: LongRun): Wrong {
    const { moves, live, teardown, cluster, git, evicts, setup } = this.world;
    const { runId, run, home, breaks } = one;
    const { deployment, buildId } = run.pinned;
    const pin = pinOf(one);
    if (!pin) {
      const isLost = one.overridden && one.served === home && !one.hasLeft && one.override !== home;
      if (isLost) return `a person’s override is not back: ${runId}`;
      const pods = cluster.pods.filter((each) => each.runBy === 'managed' && isSame(each, run.pinned));
      const isStopped = one.wasPinned && pods.length > 0 && pods.every(({ replicas }) => replicas === 0);
      const isExcused =
        git.wasSuspended(deployment, buildId) || git.readdressed || !this.world.recorded.has(deployment);
      return isStopped && !isExcused && `a run went back to a build with no pods: ${runId}`;
    }
    if (one.pins.some(({ forgotten }) => forgotten) || (evicts && setup.cap)) return undefined;
    if (one.served === buildId) return `a pin is left on a run that has arrived: ${runId}`;
    if (breaks === 'replay' && buildId !== home) return `a run is pinned to a build that cannot replay it: ${runId}`;
    const source = { deployment, buildId: pin.from };
    if (!moves.exists(source)) return !git.trustedReplay(deployment) && `a moved run has lost its way back: ${runId}`;
    const rules = teardown ? [] : rulesIn(live, deployment, pin.from);
    if (one.isFailing && rules.some(({ proof }) => proof === 'task'))
      return `a failing run is not taken back: ${runId}`;
    const hasWorkers = moves.isServed(source) || cluster.copies.some((copy) => copy.pods && isSame(copy, source));
    return rules.length === 0 && !pin.inherited && hasWorkers && `a pin is left after its move left Git: ${runId}`;
  }

  private ruleFor(job: Job, deployment: string, from: string, to: string) {
    const record = this.world.home?.deployments.get(deployment);
    if (isTearingDown(this.world, job) || [record?.current, record?.ramp?.buildId].includes(from)) return undefined;
    const isTo = (named: string) => (named === 'current' ? record?.current : named) === to;
    return rulesIn(job.commit, deployment, from).find((rule) => isTo(rule.to));
  }
}
