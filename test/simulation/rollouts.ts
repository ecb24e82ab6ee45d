import { SECOND } from '../../src/core/duration.js';
import type { Report } from '../../src/kinds/index.js';
import type { Analysis } from '../../src/kinds/worker/analysis/schema.js';
import type { StepRef } from '../../src/kinds/worker/analysis/signal.js';
import type { Step } from '../../src/kinds/worker/rollout/policy.js';
import type { WorkerAction } from '../../src/kinds/worker/types.js';
import type { Verdict } from './evidence.js';
import { analysisOf, buildIn, type Commit, type InGit, rolloutOf } from './git.js';
import type { Job } from './jobs.js';
import { type Command, isCommand } from './rollout-history.js';
import { isHeld, type Wrong } from './safety.js';
import { type DeploymentRecord, newVersion, type VersionRecord, versionIn } from './temporal.js';
import { rowOf } from './trials.js';
import type { World } from './world.js';

/** Stands for a build that was stopped before Temporal had a version of it, until it has. */
const UNBORN = newVersion('', 0);

/** What has really happened to one attempt at one build. */
interface Attempt {
  /** The percentage up to which a person has promoted it. */
  promoted: number;
  /** The percentage up to which steps had their analysis and approval, as Git asked for them at the time. */
  proven: number;
  /** The version that was paused or rejected. Both end with that version. */
  paused?: VersionRecord;
  rejected?: VersionRecord;
  /** Whether a sound pass has ended since. Until then the person has not been told that it worked. */
  isPauseSafe?: boolean;
  isRejectionSafe?: boolean;
  /** When it had last been Current, and when Current had last changed, as it was paused. */
  lastCurrentAt?: number;
  currentChangedAt?: number;
}

/** When a pass last read one source of an analysis, and in which step. */
interface Look {
  readonly at: number;
  readonly rampChangedAt: number | undefined;
}

/** The truth about rollouts, kept apart from the ledger, and the rules that go by it. */
export class Rollouts {
  private readonly attempts = new Map<string, Attempt>();
  private readonly looks = new Map<string, Look>();

  constructor(private readonly world: World) {}

  /** A pass got a true answer to `samples` or to `metrics`. */
  noteLook({ type, deployment, buildId, settings }: StepRef<Analysis> & { type: string }): void {
    const { evidence, home, now } = this.world;
    const record = home?.deployments.get(deployment);
    this.looks.set(`${type} ${deployment} ${buildId}`, { at: now, rampChangedAt: record?.rampChangedAt });
    if (type !== 'samples' || !record) return;
    const trouble = evidence.traffic ?? (settings.metrics && evidence.prometheus);
    this.world.count(`analysis ${evidence.judge({ deployment, buildId }, settings)}${trouble ? ` (${trouble})` : ''}`);
  }

  /** The evidence has changed, so no pass has seen what it now shows. */
  forgetLooks(): void {
    this.looks.clear();
  }

  /** A command was accepted and stored. */
  noteCommand(inGit: InGit, type: Command, full: boolean | undefined): void {
    const deployment = this.deploymentOf(inGit);
    const version = versionIn(deployment, inGit.build.id) ?? UNBORN;
    const attempt = this.attemptOf(inGit);
    if (version.status === 'Current' && !this.world.trials.isOnProbation(deployment))
      this.world.violate('a command is accepted after its rollout has ended');
    this.world.trials.noteCommand(inGit, type);
    if (type === 'abort') [attempt.rejected, attempt.isRejectionSafe] = [version, false];
    else [attempt.paused, attempt.lastCurrentAt] = [type === 'pause' ? version : undefined, version.lastCurrentAt];
    if (type === 'pause') [attempt.isPauseSafe, attempt.currentChangedAt] = [false, deployment?.currentChangedAt];
    if (type === 'promote') attempt.promoted = Math.max(attempt.promoted, full ? 100 : shareOf(inGit, deployment));
    this.world.count(`command ${type}${full ? ' --full' : ''}`);
  }

  /** A pass is about to write, and may take note of the steps that have their proofs now. */
  noteProofs({ workers }: Commit): void {
    for (const inGit of workers) {
      const step = presentStep(inGit, this.deploymentOf(inGit));
      if (!step || this.lackOf(inGit, step)) continue;
      const attempt = this.attemptOf(inGit);
      if (this.skipsProof(inGit, step)) continue;
      attempt.proven = Math.max(attempt.proven, step.rampPercentage);
    }
  }

  /** A stop that has no version to end with ends with its worker, once that has left Git and Temporal. */
  noteEnd({ commit, phase }: Job): void {
    for (const [id, attempt] of this.attempts) {
      const [name] = id.split(' ');
      const isInGit = phase !== 'teardown' && commit.workers.some(({ worker }) => worker.deploymentName === name);
      if (isInGit || this.world.home?.deployments.has(name)) continue;
      for (const stop of ['paused', 'rejected'] as const) if (attempt[stop] === UNBORN) attempt[stop] = undefined;
    }
  }

  /** The note of a stop whose build had no version was on another version, and has gone with the namespace. */
  noteNamesake(): void {
    for (const attempt of this.attempts.values()) attempt.isPauseSafe = attempt.isRejectionSafe = false;
  }

  /** Only a stop whose own pass was cut short goes with the ledger. */
  noteLostLedger(): void {
    for (const attempt of this.attempts.values()) {
      if (!attempt.isPauseSafe) attempt.paused = undefined;
      if (!attempt.isRejectionSafe) attempt.rejected = undefined;
      if (attempt.paused ?? attempt.rejected) this.world.count('a stop outlasts the ledger');
    }
  }

  /** What is wrong with a write that gives Git's build more traffic. */
  checkRise(inGit: InGit, deployment: DeploymentRecord, action: WorkerAction): Wrong {
    const version = versionIn(deployment, inGit.build.id);
    const attempt = this.attemptOf(inGit);
    // A pause holds a rollback only until Current changes.
    const mayBeRollback = this.mayBeRollback(deployment, inGit.build.id);
    const isOver = version?.lastCurrentAt !== undefined || mayBeRollback;
    const isLapsed = isOver && attempt.currentChangedAt !== deployment.currentChangedAt;
    if (version && attempt.paused === version && attempt.lastCurrentAt === version.lastCurrentAt && !isLapsed)
      return 'a paused ramp rises';
    if (version && attempt.rejected === version && (version.lastCurrentAt === undefined || !mayBeRollback))
      return 'a rejected build gets more traffic';
    if (mayBeRollback) return undefined;

    const hasPassed = (stage: string) => {
      const part = `:${deployment.name}:${inGit.build.id}:${stage}:attempt-${rolloutOf(inGit)?.attempt}:`;
      return [...(this.world.home?.passed ?? [])].some((id) => id.includes(part));
    };
    if (inGit.setup.gate && !hasPassed('gate')) return 'traffic goes to a build that has not passed its gate';
    if (this.lookAt(inGit) === 'bad') return 'a build that is seen to fail gets more traffic';
    const [from, present] = [shareOf(inGit, deployment), presentStep(inGit, deployment)];
    const to = action.type === 'set-ramp' ? action.percentage : Number.POSITIVE_INFINITY;
    const isServed = versionIn(deployment, deployment.current)?.queues.length;
    if (standsIn(inGit, deployment)) return undefined;
    for (const step of stepsOf(inGit).filter(({ rampPercentage }) => rampPercentage < to)) {
      const percentage = step.rampPercentage;
      if (percentage > from) return Boolean(isServed) && attempt.promoted < 100 && 'a step is skipped';
      if (inGit.setup.check && !hasPassed(`check-${percentage}`)) return 'traffic passes a step that was not checked';
      if (step !== present || percentage <= attempt.promoted) continue;
      // A pause is measured on Temporal's clock.
      if (this.world.now < (deployment.rampChangedAt ?? 0) + step.pauseDuration) return 'a pause is cut short';
      if (this.skipsProof(inGit, step)) return 'traffic goes on from a ramp that skipped a proof';
      const lack = this.lackOf(inGit, step);
      if (lack) return `traffic passes a step without its ${lack}`;
    }
    return undefined;
  }

  /** What is wrong with routing, or with what the report says of it, after a pass that ran alone. */
  checkEnd(job: Job, report: Report): Wrong {
    const isSound = !job.fault && report.notes.length === 0 && job.phase !== 'prepare';
    const routes = isSound && (!job.command || isCommand(job.command.type));
    for (const inGit of job.commit.workers) {
      const row = rowOf(report, inGit);
      const rollout = rolloutOf(inGit);
      if (!row || !rollout || (rollout.strategy === 'Manual' && inGit.setup.strategy !== 'Manual')) continue;
      const deployment = this.deploymentOf(inGit);
      const isAsInGit = deployment?.current === inGit.build.id && (!deployment.ramp || rollout.strategy === 'Manual');
      // A namesake takes the namespace's place after the pass has read the worker.
      if (report.health.status === 'Healthy' && !job.watching && !isAsInGit && job.fault?.type !== 'namesake')
        return 'Healthy is reported while routing differs from Git';
      const version = versionIn(deployment, inGit.build.id);
      const isRejected = row.items.some(({ reason, buildId }) => reason === 'rejected' && buildId === inGit.build.id);
      if (this.world.server.tenures.isAnothers(this.world, deployment)) continue;
      const attempt = this.attemptOf(inGit);
      const awaits = this.world.awaits(deployment);
      if (routes && version && isRejected && attempt.rejected !== version)
        [attempt.rejected, attempt.isRejectionSafe] = [version, false];
      // An old server cannot make a version to hold the note, and the command says so.
      const canHoldNote = deployment?.versions.length || (this.world.home && !this.world.setup.oldServer);
      attempt.isPauseSafe ||= Boolean(routes && canHoldNote);
      // Until it has replaced the holder, an installation records only the stops that a person gives.
      attempt.isRejectionSafe ||= Boolean(routes && canHoldNote && (!awaits || job.command?.type === 'abort'));
      const wrong = routes && deployment && this.world.trials.checkEnd(job, inGit, report);
      if (wrong) return wrong;
      const share = shareOf(inGit, deployment);
      if (!routes || !deployment || share === 0 || isHeld(deployment)) continue;
      if (this.mayBeRollback(deployment, inGit.build.id)) continue;
      // We route for a controller only once it has named Git's build.
      if (row.target === undefined) continue;
      // A command that waits for one worker reads its mates, but leaves them to the next look.
      const isMate = job.command !== undefined && job.command.workers?.includes(inGit.worker.key) === false;
      // The holder may be ramping a later attempt, so until it is replaced only new evidence clears a ramp.
      if ((attempt.rejected === version && !awaits) || (this.lookAt(inGit) === 'bad' && !isMate))
        return 'a rejected build keeps its ramp';
      if (awaits) continue;
      if (!standsIn(inGit, deployment) && share > (stepsOf(inGit).at(-1)?.rampPercentage ?? 100))
        return 'the ramp stays above Git’s highest step';
    }
    return undefined;
  }

  /** Whether a step below the present one never had the analysis or the approval that it needs. */
  private skipsProof(inGit: InGit, present: Step): boolean {
    const { proven, promoted } = this.attemptOf(inGit);
    return stepsOf(inGit)
      .filter(
        ({ rampPercentage }) => rampPercentage > Math.max(proven, promoted) && rampPercentage < present.rampPercentage,
      )
      .some(({ approval }) => approval || rolloutOf(inGit)?.analysis);
  }

  /** The proof that the present step lacks just now, apart from its pause and its check. */
  private lackOf(inGit: InGit, step: Step): 'analysis' | 'approval' | undefined {
    if (step.rampPercentage <= this.attemptOf(inGit).promoted) return undefined;
    const { analysis, approved } = rolloutOf(inGit) ?? {};
    const shows = this.lookAt(inGit);
    if (analysis && shows !== 'good' && !(shows === 'too little' && analysis.inconclusive === 'proceed'))
      return 'analysis';
    return step.approval && approved !== inGit.build.id ? 'approval' : undefined;
  }

  /** What the sources that a pass has just read show of the present ramp. */
  private lookAt(inGit: InGit): Verdict | undefined {
    const analysis = analysisOf(inGit);
    const hasRead = (type: string) => {
      const look = this.looks.get(`${type} ${inGit.worker.deploymentName} ${inGit.build.id}`);
      const isFresh = look !== undefined && this.world.now < look.at + SECOND;
      return isFresh && look.rampChangedAt === this.deploymentOf(inGit)?.rampChangedAt;
    };
    const isRamping = shareOf(inGit, this.deploymentOf(inGit)) > 0;
    if (!analysis || !isRamping || !hasRead('samples')) return undefined;
    return this.world.evidence.judge(buildIn(inGit), analysis, hasRead('metrics'));
  }

  /** An old server's times cannot tell a former Current from a build that ramped until a newer one took over. */
  mayBeRollback(deployment: DeploymentRecord | undefined, buildId: string): boolean {
    const version = versionIn(deployment, buildId);
    if (version && this.world.trials.wasBackedOut(deployment, version)) return false;
    return version?.lastCurrentAt !== undefined || Boolean(this.world.setup.oldServer && version?.firstActivatedAt);
  }

  hasReachedStep(inGit: InGit): boolean {
    const deployment = this.deploymentOf(inGit);
    return presentStep(inGit, deployment) !== undefined && !standsIn(inGit, deployment);
  }

  wasPromoted(inGit: InGit): boolean {
    return this.attemptOf(inGit).promoted > 0;
  }

  wasStopped(inGit: InGit): boolean {
    const { paused, rejected } = this.attemptOf(inGit);
    return (paused ?? rejected) !== undefined;
  }

  /** A ramp was lost to dead workers, so each step must pass anew. */
  noteRestart(inGit: InGit): void {
    const attempt = this.attemptOf(inGit);
    attempt.proven = 0;
    if (attempt.promoted < 100) attempt.promoted = 0;
  }

  private deploymentOf({ worker }: InGit): DeploymentRecord | undefined {
    return this.world.home?.deployments.get(worker.deploymentName);
  }

  private attemptOf(inGit: InGit): Attempt {
    const attempt = this.attempts.get(idOf(inGit)) ?? { promoted: 0, proven: 0 };
    this.attempts.set(idOf(inGit), attempt);
    for (const stop of ['paused', 'rejected'] as const)
      if (attempt[stop] === UNBORN) attempt[stop] = versionIn(this.deploymentOf(inGit), inGit.build.id) ?? UNBORN;
    return attempt;
  }
}

function stepsOf(inGit: InGit): readonly Step[] {
  return rolloutOf(inGit)?.steps ?? [];
}

function idOf(inGit: InGit): string {
  return `${inGit.worker.deploymentName} ${inGit.build.id} ${rolloutOf(inGit)?.attempt}`;
}

function shareOf({ build }: InGit, deployment: DeploymentRecord | undefined): number {
  return deployment?.ramp?.buildId === build.id ? deployment.ramp.percentage : 0;
}

/** A first build has no steps. In a group it takes all the work by a ramp, which can be undone. */
function standsIn(inGit: InGit, deployment: DeploymentRecord | undefined): boolean {
  const isServed = versionIn(deployment, deployment?.current)?.queues.length;
  return rolloutOf(inGit)?.group !== undefined && !isServed && shareOf(inGit, deployment) === 100;
}

function presentStep(inGit: InGit, deployment: DeploymentRecord | undefined): Step | undefined {
  return stepsOf(inGit).findLast(({ rampPercentage }) => rampPercentage <= shareOf(inGit, deployment));
}
