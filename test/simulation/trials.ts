import { SECOND } from '../../src/core/duration.js';
import type { Report } from '../../src/kinds/index.js';
import { REASONS } from '../../src/kinds/reasons.js';
import type { Build } from '../../src/kinds/worker/deployment/facts.js';
import type { WorkerAction } from '../../src/kinds/worker/types.js';
import { DeadWorkers } from './dead-workers.js';
import { analysisOf, buildIn, IDENTITY, type InGit, matesIn, rolloutOf } from './git.js';
import type { Job } from './jobs.js';
import { isEmergencyHold, isOurs, type Wrong } from './safety.js';
import { type DeploymentRecord, predecessorIn, shareIn, type VersionRecord, versionIn } from './temporal.js';
import { canTakeOver } from './ways-back.js';
import type { World } from './world.js';

/** A promotion of ours that may still be undone. */
interface Probation {
  readonly buildId: string;
  readonly at: number;
  /** The end of its bake, for as long as a pass cannot have seen it pass. */
  bakesUntil?: number;
  /** The builds of its group that were still on their way, by deployment. */
  readonly mates: Map<string, string>;
  /** A pass has called the package Healthy since. */
  isFinal?: boolean;
}

/** The rules for a build that has traffic on trial: which must lose it, which must not, and what a report may advise. */
export class Trials {
  private readonly deaths: DeadWorkers;
  private readonly probations = new WeakMap<DeploymentRecord, Probation>();
  /** As `deployment build`: those that were ever aborted, or had lost their workers too often. */
  private readonly condemned = new Set<string>();
  /** The versions that Current went back from, and when. */
  private readonly backedOut = new WeakMap<VersionRecord, number>();

  constructor(private readonly world: World) {
    this.deaths = new DeadWorkers(world);
  }

  /** When the trial of Git's build began, if it is in a forward ramp or a bake that is ours to watch. */
  beganAt(inGit: InGit): number | undefined {
    const { world } = this;
    const deployment = this.deploymentOf(inGit);
    const isRouted = (rolloutOf(inGit)?.strategy ?? 'Manual') !== 'Manual' && this.isTargetKnown(inGit);
    // A new ledger must watch while it waits to take over.
    const isHeldByUs = deployment?.manager === IDENTITY && !world.server.tenures.isAnothers(world, deployment);
    if (!deployment || !isRouted || world.teardown || !isHeldByUs || (world.sharedIdentity && world.awaits(deployment)))
      return undefined;
    if (this.isBaking(inGit)) return deployment.currentChangedAt;
    const isForward = !world.rollouts.mayBeRollback(deployment, inGit.build.id);
    const isStepped = rolloutOf(inGit)?.strategy === 'Progressive';
    return deployment.ramp?.buildId === inGit.build.id && isForward && isStepped
      ? deployment.rampBuildChangedAt
      : undefined;
  }

  /** Whether Current has gone back from this version during its probation, so that it must earn its traffic anew. */
  wasBackedOut({ currentChangedAt = 0 }: DeploymentRecord, version: VersionRecord): boolean {
    return currentChangedAt < (this.backedOut.get(version) ?? 0) + SECOND && version.status !== 'Current';
  }

  isOnProbation(deployment: DeploymentRecord): boolean {
    const probation = this.probationIn(deployment);
    return this.world.git.slotFor(deployment.name).hadProbation === true && !probation?.isFinal;
  }

  /** Whether Current is a promotion of ours that may still be undone. */
  mayGoBack(deployment: DeploymentRecord): boolean {
    return this.isOnProbation(deployment) && this.probationIn(deployment) !== undefined;
  }

  /** Whether one member of a group is Current, and another of the same release is not yet. */
  get isBetweenPromotions(): boolean {
    const { deployments } = this.world.home ?? {};
    return [...(deployments?.values() ?? [])].some((deployment) =>
      [...(this.probationIn(deployment)?.mates ?? [])].some(
        ([name, id]) => deployments.get(name)?.ramp?.buildId === id,
      ),
    );
  }

  noteCommand(inGit: InGit, type: string): void {
    if (type === 'abort') this.condemned.add(idOf(buildIn(inGit)));
    const probation = this.probationIn(this.deploymentOf(inGit));
    if (type === 'promote' && probation) probation.bakesUntil = undefined;
  }

  /** A job is about to write, and so may record what it has seen. */
  noteWrite(job: Job): void {
    const { evidence, now } = this.world;
    for (const inGit of job.commit.workers) {
      const deployment = this.deploymentOf(inGit);
      if (!deployment) continue;
      const build = buildIn(inGit);
      if (this.beganAt(inGit) === undefined) this.deaths.noteNoLook(inGit, deployment);
      if (this.deaths.noteWrite(job, inGit, deployment)) this.condemned.add(idOf(build));
      if (!this.isOnProbation(deployment) || deployment.current === undefined) continue;
      const current = { ...build, buildId: deployment.current };
      if (evidence.downSince(current) !== undefined) this.condemned.add(idOf(current));
      const [probation, analysis] = [this.probationIn(deployment), analysisOf(inGit)];
      if (rolloutOf(inGit)?.strategy === 'Manual') probation?.mates.clear();
      if (probation?.bakesUntil === undefined) continue;
      const mayPass = () => now >= probation.bakesUntil && evidence.judge(current, analysis) !== 'bad';
      if (!analysis?.bake || rolloutOf(inGit)?.strategy === 'Manual' || mayPass()) probation.bakesUntil = undefined;
    }
  }

  /** Before Git's build gets more traffic. */
  checkRise(job: Job, inGit: InGit, deployment: DeploymentRecord, action: WorkerAction): Wrong {
    const { world } = this;
    if (world.rollouts.mayBeRollback(deployment, inGit.build.id)) return undefined;
    const relapse = this.deaths.checkRise(inGit, deployment);
    if (relapse) return relapse;
    const takesAll = action.type === 'set-current' || action.percentage === 100;
    if (takesAll && this.isPreviousBaking(inGit, deployment)) return 'the next build cuts a bake short';
    const mates = matesIn(job.commit, inGit).filter((mate) => this.isOnItsWay(mate));
    const isServed = isServing(deployment);
    for (const mate of mates) {
      const theirs = this.deploymentOf(mate);
      const isPromotion = action.type === 'set-current';
      // A first build has no steps, and takes its work by a ramp for as long as its group may be backed out.
      if (!theirs || !isServing(theirs) || (!isPromotion && !isServed)) continue;
      if (!isPromotion && action.percentage <= shareIn(theirs, mate.build.id)) continue;
      const wrong = world.rollouts.checkRise(mate, theirs, action);
      if (wrong) return `a group does not step together: for the mate, ${wrong}`;
    }
    if (action.type === 'set-current' && isServed) {
      // A Current that failed its own bake is no way back.
      const replaced = { deployment: deployment.name, buildId: deployment.current as string };
      const bake = this.mayGoBack(deployment) && this.deservesRejection(replaced) ? undefined : analysisOf(inGit)?.bake;
      const isWaiting = (mate: InGit) =>
        this.probationIn(this.deploymentOf(mate))?.mates.get(deployment.name) === inGit.build.id;
      const together = matesIn(job.commit, inGit).filter((mate) => mates.includes(mate) || isWaiting(mate));
      const released = new Map(together.map(({ worker, build }) => [worker.deploymentName, build.id]));
      const probation = {
        buildId: inGit.build.id,
        at: world.now,
        bakesUntil: bake && world.now + bake,
        mates: released,
      };
      this.probations.set(deployment, probation);
      if (mates.length > 0) world.count('a promotion ahead of a mate');
    }
    return (isServed || action.type === 'set-ramp') && world.watcher.checkRise(job, inGit, action);
  }

  /** Before Current goes to a build that Git does not name. */
  checkWayBack(deployment: DeploymentRecord, { buildId }: Build): Wrong {
    if (!this.isOnProbation(deployment) || buildId !== predecessorIn(deployment))
      return 'traffic goes to a build that Git does not name';
    const { name, current } = deployment;
    const version = versionIn(deployment, current) as VersionRecord;
    const isOwnFault = this.deservesRejection({ deployment: name, buildId: version.buildId });
    this.backedOut.set(version, this.world.now);
    this.world.count(isOwnFault ? 'a bad Current goes back' : 'a Current goes back with its group');
    return !isOwnFault && !this.mayHaveFailedMate(name) && 'a good Current is rolled back';
  }

  /** Before the ramp to Git's build is cleared by a job that follows Git. */
  checkClearing(job: Job, inGit: InGit): Wrong {
    const { world } = this;
    const build = buildIn(inGit);
    const deployment = this.deploymentOf(inGit) as DeploymentRecord;
    const isOnlyCause = (!this.deservesRejection(build) || this.condemned.has(idOf(build))) && !rolloutOf(inGit)?.group;
    if (this.deaths.noteClearing(inGit, deployment, !job.fault && isOnlyCause && isOurs(world, deployment))) {
      world.rollouts.noteRestart(inGit);
      return undefined;
    }
    if (this.deservesRejection(build) || !isOurs(world, deployment)) return undefined;
    const isMateOut = matesIn(job.commit, inGit).some((mate) => this.mayBeOut(buildIn(mate)));
    if (isMateOut) world.count('a ramp goes with its group');
    return !isMateOut && 'a good build loses its ramp';
  }

  /** What is wrong with a report at any time, however old it is. */
  checkVerdicts({ commit }: Job, report: Report): Wrong {
    for (const inGit of commit.workers) {
      const row = rowOf(report, inGit);
      for (const { reason, buildId = inGit.build.id } of row?.items ?? []) {
        const build = { ...buildIn(inGit), buildId };
        if (reason !== 'rejected') continue;
        if (!this.deservesRejection(build)) return 'a good build is rejected';
        this.world.count(`rejected: ${this.world.evidence.flawOf(build) ?? 'no flaw'}`);
      }
    }
    return undefined;
  }

  /** What is wrong with one worker after a sound look that nothing ran beside. */
  checkEnd(job: Job, inGit: InGit, report: Report): Wrong {
    const { evidence, now } = this.world;
    const deployment = this.deploymentOf(inGit) as DeploymentRecord;
    const build = buildIn(inGit);
    const isHealthy = !job.watching && !job.command && report.health.status === 'Healthy';
    const probation = this.probationIn(deployment);
    if (isHealthy && this.isBaking(inGit) && now < probation.bakesUntil) return 'Healthy is reported during a bake';
    // Only the holder can record that it is over.
    if (isHealthy && probation && !this.world.awaits(deployment)) probation.isFinal = true;
    const wrong = this.checkGroup(job, inGit, report);
    // A pass that stays for one row does not look at the others again.
    if (wrong || this.beganAt(inGit) === undefined || now >= job.beganAt + SECOND) return wrong;

    const isCurrent = deployment.current === build.buildId;
    const other = { ...build, buildId: isCurrent ? predecessorIn(deployment) : deployment.current } as Build;
    const mustGo = !isCurrent || canTakeOver(this.world, other);
    const analysis = analysisOf(inGit);
    const isJudged = analysis && (isCurrent || this.world.rollouts.hasReachedStep(inGit));
    // A person's command reads no metrics.
    const verdict = isJudged ? evidence.judge(build, analysis, !job.command) : undefined;
    if (verdict === 'bad' && mustGo) return `a bad build ${isCurrent ? 'stays Current in its bake' : 'keeps its ramp'}`;
    // Temporal shares a queue's backlog out between the builds, so beside a dead one only a long silence shows anything.
    const waited = evidence.waitedFor(build);
    const isShown = evidence.showsDeath(build) && (waited === 0 || waited >= 90 * SECOND);
    const isToldApart = isShown || evidence.downSince(other) === undefined;
    const advice = rowOf(report, inGit)?.items.find(({ reason, message }) =>
      /\bpromote\b/.test(`${message} ${REASONS[reason].todo}`),
    );
    if (advice && isToldApart && (verdict === 'against' || verdict === 'bad' || waited >= 30 * SECOND))
      return `promote is advised while something counts against the build: ${advice.reason}`;
    if (verdict === 'against') this.world.count('something counts against a build');
    return this.deaths.checkEnd(inGit, deployment, other);
  }

  /** One rejection backs the whole group out, also a member that has just become Current. */
  private checkGroup({ commit }: Job, inGit: InGit, report: Report): Wrong {
    const { world } = this;
    const deployment = this.deploymentOf(inGit) as DeploymentRecord;
    const isRejected = ({ worker, build }: InGit) =>
      rowOf(report, { worker } as InGit)?.items.some((one) => one.reason === 'rejected' && one.buildId === build.id);
    const out = matesIn(commit, inGit).find((mate) => isRejected(mate) && isOurs(world, this.deploymentOf(mate)));
    if (!out || !isOurs(world, deployment) || !this.isTargetKnown(inGit)) return undefined;
    world.count('a member beside a rejected one');
    if (deployment.ramp?.buildId === inGit.build.id && this.beganAt(inGit) !== undefined)
      return 'a member keeps its ramp though its group is rejected';
    const probation = this.probationIn(deployment);
    const previous = { deployment: deployment.name, buildId: predecessorIn(deployment) } as Build;
    const wasWithIt = !probation?.isFinal && probation?.mates.get(out.worker.deploymentName) === out.build.id;
    return wasWithIt && canTakeOver(world, previous) && 'a member stays Current though its group is rejected';
  }

  private deservesRejection(build: Build): boolean {
    const { evidence, server, home } = this.world;
    const probes = [...(home?.probes.values() ?? [])];
    const flaw = evidence.flawOf(build);
    return (
      evidence.isJudged(build) ||
      flaw === 'gate' ||
      flaw === 'check' ||
      server.worlds.some(({ trials }) => trials.condemned.has(idOf(build))) ||
      probes.some(({ status, run }) => status === 'failed' && idOf(run.pinned as Build) === idOf(build))
    );
  }

  /** Whether a member may take its group out: it is rejected, has lost its ramp to dead workers, or is rolled back by hand. */
  private mayBeOut(build: Build): boolean {
    const deployment = this.world.home?.deployments.get(build.deployment);
    const hasLost = this.deaths.mayHaveLost(versionIn(deployment, build.buildId));
    return this.deservesRejection(build) || hasLost || isEmergencyHold(deployment?.manager);
  }

  private mayHaveFailedMate(name: string): boolean {
    const { git } = this.world;
    const own = git.slotFor(name);
    return [...git.slots.values()].some(
      (slot) =>
        slot !== own &&
        slot.groupedBuilds?.some((buildId) => this.mayBeOut({ deployment: `shop/${slot.key}`, buildId })),
    );
  }

  private isOnItsWay(inGit: InGit): boolean {
    const deployment = this.deploymentOf(inGit);
    return deployment?.current !== inGit.build.id && !this.world.rollouts.mayBeRollback(deployment, inGit.build.id);
  }

  private isBaking(inGit: InGit): boolean {
    const deployment = this.deploymentOf(inGit);
    const probation = this.probationIn(deployment);
    // A teardown that was called off may have deleted the build to compare with.
    if (probation?.buildId !== inGit.build.id || !versionIn(deployment, predecessorIn(deployment))) return false;
    return probation.bakesUntil !== undefined && Boolean(analysisOf(inGit)?.bake);
  }

  /** Whether a Current that Git has left is within its bake, and may yet pass it. */
  private isPreviousBaking(inGit: InGit, deployment: DeploymentRecord): boolean {
    const { evidence, now, rollouts } = this.world;
    const [probation, bake] = [this.probationIn(deployment), analysisOf(inGit)?.bake];
    if (!bake || probation?.bakesUntil === undefined || !versionIn(deployment, predecessorIn(deployment))) return false;
    const current = { deployment: deployment.name, buildId: probation.buildId };
    const isSound = !this.deservesRejection(current) && evidence.downSince(current) === undefined;
    return isSound && now < probation.at + bake && !rollouts.wasPromoted(inGit);
  }

  /** We route for a controller only once it has named Git's build. */
  private isTargetKnown({ worker, build }: InGit): boolean {
    const live = worker.resource && this.world.cluster.resources.find(({ name }) => name === worker.key);
    return !worker.resource || Boolean(live?.manual && live.reconciled && !live.terminating && live.build === build);
  }

  /** It ends when Current changes, or when there is no version left to go back to. */
  private probationIn(deployment: DeploymentRecord | undefined): Probation | undefined {
    const probation = deployment && this.probations.get(deployment);
    const isLive = probation && deployment.current === probation.buildId;
    return isLive && deployment.currentChangedAt < probation.at + SECOND ? probation : undefined;
  }

  private deploymentOf({ worker }: InGit): DeploymentRecord | undefined {
    return this.world.home?.deployments.get(worker.deploymentName);
  }
}

function idOf({ deployment, buildId }: Build): string {
  return `${deployment} ${buildId}`;
}

function isServing(deployment: DeploymentRecord): boolean {
  return Boolean(versionIn(deployment, deployment.current)?.queues.length);
}

export function rowOf({ workers }: Report, { worker }: InGit) {
  return workers.find(({ key, origin }) => key === worker.key && origin === 'git');
}
