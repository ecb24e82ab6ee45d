import { MINUTE, SECOND } from '../../src/core/duration.js';
import type { Activities } from '../../src/kinds/worker/analysis/activities.js';
import { NO_SAMPLES, type Samples } from '../../src/kinds/worker/analysis/cohorts.js';
import type { Span } from '../../src/kinds/worker/analysis/durations.js';
import type { Analysis } from '../../src/kinds/worker/analysis/schema.js';
import { bySide, type Side, type StepRef, type Window, windowOf } from '../../src/kinds/worker/analysis/signal.js';
import type { Readings } from '../../src/kinds/worker/analysis/signals/metrics.js';
import type { Build } from '../../src/kinds/worker/deployment/facts.js';
import type { IdleRun } from '../../src/kinds/worker/deployment/note-schema.js';
import { PARKED } from '../../src/kinds/worker/deployment/state.js';
import { MIN_SAMPLES } from './git.js';
import type { Event } from './history.js';
import { type DeploymentRecord, isSame, predecessorIn, shareIn, versionIn } from './temporal.js';
import type { World } from './world.js';

const RUNS_PER_SECOND = 2;
const USUAL_DURATION = 250;
/** How many runs of each build are timed. */
const TIMED = 20;
const SCRAPE = 15 * SECOND;
/** Until a step is this old, only a query meets the one idle auto-upgrade run. Then that run has a task. */
const IDLE_FOR = 3 * MINUTE;
const IDLE_RUN = { workflowId: 'idle', runId: 'idle', type: 'subscription' };

/** The flaws that only an analysis finds. */
export const JUDGED = ['fails-work', 'fails-at-full', 'hangs', 'crawls', 'cannot-replay', 'bad-metric'] as const;

/** What there is to see of a build that has traffic on trial. `against` is too little to ask for a rejection. */
export type Verdict = 'good' | 'too little' | 'unread' | 'against' | 'bad';

/** The work that a steady stream gives each build, and what Temporal and Prometheus show of it. */
export class Evidence {
  /** Both hold for the past too, so that they meet each build alike. */
  traffic: Event['traffic'];
  prometheus: Event['prometheus'];

  constructor(private readonly world: World) {}

  samples(step: StepRef): Samples {
    const { now } = this.world;
    const work = bySide((side) => this.workOf(buildOf(step, side), windowOf(step, side)));
    const unseen = this.traffic === 'unseen' ? ['failing activities'] : [];
    if (step.queues.length === 0) return { ...NO_SAMPLES, activities: this.activities(step, work) };
    const { runs, behind } = work.candidate;
    const isUnreplayable = (side: Side) =>
      this.flawOf(buildOf(step, side)) === 'cannot-replay' && this.isIdleRunAwake(step.since);
    const stuck = (['current', 'candidate'] as const).find(isUnreplayable);
    return {
      ...NO_SAMPLES,
      now,
      started: bySide((side) => {
        const { runs, behind, failed } = work[side];
        return { ...NO_SAMPLES.started[side], runs, behind, failedWorkflows: failed };
      }),
      nondeterministic: stuck && [{ ...IDLE_RUN, build: step.current, side: stuck }],
      timings: [
        { type: 'order', runs: bySide((side) => work[side].spans()), activities: { candidate: [], current: [] } },
      ],
      stuckTypes: runs >= 3 && behind === runs && work.current.behind === 0 ? ['order'] : [],
      unseen,
    };
  }

  /** A query follows the routing, and this run falls in every ramp. */
  idleRuns(step: StepRef): IdleRun[] {
    const deployment = this.deploymentOf(step);
    const [candidate, current] = [buildOf(step, 'candidate'), buildOf(step, 'current')];
    const asked = deployment && shareIn(deployment, step.buildId) > 0 ? candidate : current;
    const answer = this.flawOf(asked) === 'cannot-replay' ? 'nondeterministic' : 'replayed';
    if (!step.idleRuns) return step.current ? [{ ...IDLE_RUN, build: step.current, before: answer }] : [];
    return step.idleRuns.map((run) => ({ ...run, after: this.downSince(asked) === undefined ? answer : 'unanswered' }));
  }

  /** Each build's last two minutes. An outage puts both out of bounds. */
  metrics(step: StepRef<Analysis>): Readings[] {
    const { now } = this.world;
    const series = bySide((side) => {
      const { since, until = now } = windowOf(step, side);
      const isOut = this.flawOf(buildOf(step, side)) === 'bad-metric';
      const value = (isOut ? 0.9 : 0.01) + (this.traffic === 'outage' ? 0.2 : 0);
      const times = Array.from({ length: 8 }, (_, index) => until - (7 - index) * SCRAPE).filter((at) => at >= since);
      return this.prometheus === 'empty' ? [] : [times.map((at) => ({ at, value }))];
    });
    return (step.settings.metrics ?? []).map((metric) => ({ metric, since: step.since, end: now, ...series }));
  }

  /** How long the stream's work has waited for a build whose workers are down. It flows only where Git has a policy. */
  waitedFor(build: Build): number {
    const { git, live, now, teardown } = this.world;
    const deployment = this.deploymentOf(build);
    const isInGit = !teardown && live?.workers.some(({ worker }) => worker.deploymentName === build.deployment);
    if (!deployment || !isInGit || this.traffic === 'none' || !git.slotFor(build.deployment).policy) return 0;
    // A queue whose routing is stuck on another Worker Deployment sends this one nothing.
    const stuckOn = versionIn(deployment, build.buildId)?.queues.map(({ queue }) => this.world.home?.stuck.get(queue));
    if (stuckOn?.some((other) => other && other.deployment !== build.deployment)) return 0;
    const since = shareIn(deployment, build.buildId) > 0 ? this.downSince(build) : undefined;
    if (since === undefined) return 0;
    const { routings } = deployment;
    return now - Math.max(since, routings[routings.findLastIndex((one) => shareIn(one, build.buildId) === 0) + 1].at);
  }

  /** Since when one of its queues has had no worker that gets anything done. */
  downSince(build: Build): number | undefined {
    const all = this.world.server.worlds.flatMap(({ cluster }) => cluster.pods.filter((pods) => isSame(pods, build)));
    const times = (versionIn(this.deploymentOf(build), build.buildId)?.queues ?? []).map(({ queue }) => {
      const own = all.filter(({ queues }) => queues.some((one) => one.queue === queue));
      // Pods that went with their cluster worked until then.
      if (own.length === 0)
        return this.world.home?.pollers.find((one) => one.queue === queue && isSame(one.build, build))?.lastSeenAt ?? 0;
      return Math.max(0, ...own.map(({ downSince }) => downSince ?? Number.POSITIVE_INFINITY));
    });
    const first = Math.min(...times);
    return Number.isFinite(first) ? first : undefined;
  }

  /** The truth about the ramp's build or, with no ramp to it, about Current. The rules go by this alone. */
  judge(build: Build, { minSamples = MIN_SAMPLES, metrics }: Analysis, readsMetrics = true): Verdict {
    const deployment = this.deploymentOf(build) as DeploymentRecord;
    const isCurrent = deployment.current === build.buildId;
    const since = Math.max(deployment.currentChangedAt ?? 0, isCurrent ? 0 : (deployment.rampChangedAt ?? 0));
    const other = { ...build, buildId: isCurrent ? predecessorIn(deployment) : deployment.current } as Build;
    const hasAll = shareIn(deployment, build.buildId) === 100;
    // A build with all the work is held to the other's last step.
    const { routings } = deployment;
    const until = routings[routings.findLastIndex((one) => shareIn(one, other.buildId) > 0) + 1]?.at;
    const window = hasAll && until ? { since: until - 2 * MINUTE, until } : { since };
    const [ours, theirs] = [this.workOf(build, { since }), this.workOf(other, window)];
    const hasMetrics = metrics !== undefined && readsMetrics && !this.prometheus;
    const [age, least] = [this.world.now - since, Math.min(ours.runs, theirs.runs)];
    // The stream gives unversioned workers no runs, and they serve while Current is parked.
    const isComparable =
      other.buildId !== undefined && other.buildId !== PARKED && !this.isJudged(other) && theirs.behind === 0;
    const shows = (isSeen: boolean, isSure: boolean) => (isSeen ? (isSure ? 'bad' : 'against') : undefined);
    // An outage narrows the difference, so it takes more runs to be sure.
    const fails = shows(least >= 10, least >= minSamples && (this.traffic !== 'outage' || age >= 2 * MINUTE));
    const lags = shows(least >= 10, least >= minSamples && age >= 2 * MINUTE);
    const hasWorkflows = versionIn(deployment, build.buildId)?.queues.some(({ queueType }) => queueType === 'workflow');
    const byFlaw: Record<(typeof JUDGED)[number], Verdict | undefined> = {
      'fails-work': fails,
      'fails-at-full': hasAll ? fails : undefined,
      hangs: lags,
      crawls: lags,
      'cannot-replay': hasWorkflows
        ? shows(!isCurrent || this.isIdleRunAwake(since), this.isIdleRunAwake(since))
        : undefined,
      'bad-metric': shows(hasMetrics, age >= 90 * SECOND),
    };
    if (this.waitedFor(build) >= 30 * SECOND) return 'against';
    const seen = isComparable && this.downSince(build) === undefined ? byFlaw[this.flawOf(build)] : undefined;
    if (seen) return seen;
    if (metrics && (!readsMetrics || this.prometheus === 'down')) return 'unread';
    const isHidden = (this.traffic === 'unseen' && hasWorkflows) || (metrics && this.prometheus === 'empty');
    return ours.runs >= minSamples && !isHidden ? 'good' : 'too little';
  }

  /** With no heartbeats, frozen pods that have only activity queues cannot be told from busy ones. */
  showsDeath(build: Build): boolean {
    const pods = this.world.cluster.pods.filter((one) => isSame(one, build));
    return pods.every(({ frozen }) => !frozen) || pods.some(({ queues }) => queues[0].queueType === 'workflow');
  }

  flawOf({ deployment, buildId }: Build): Event['flaw'] {
    return this.world.git.slotFor(deployment).builds.find(({ id }) => id === buildId)?.flaw;
  }

  isJudged(build: Build): boolean {
    return JUDGED.some((flaw) => flaw === this.flawOf(build));
  }

  private isIdleRunAwake(since: number): boolean {
    return this.traffic !== 'none' && this.world.now >= since + IDLE_FOR;
  }

  /** An outage fails 30% of the runs, and a build that fails work another 60%. One that crawls is 16 times slower. */
  private workOf(build: Build, { since, until = this.world.now }: Window) {
    const { now } = this.world;
    const flaw = this.flawOf(build);
    const waited = this.waitedFor(build);
    const stuckAt = flaw === 'hangs' ? since : Math.max(since, now - waited);
    const routings = this.traffic === 'none' ? [] : (this.deploymentOf(build)?.routings ?? []);
    let [runs, failed, behind, first] = [0, 0, 0, until];
    for (const [index, routing] of routings.entries()) {
      const share = shareIn(routing, build.buildId);
      const [from, to] = [Math.max(since, routing.at), Math.min(until, routings[index + 1]?.at ?? until)];
      if (share === 0 || to <= from) continue;
      const pace = ((share / 100) * RUNS_PER_SECOND) / SECOND;
      const fails = flaw === 'fails-work' || (flaw === 'fails-at-full' && share === 100);
      const stuck = Math.max(0, to - Math.max(from, stuckAt));
      runs += (to - from) * pace;
      behind += stuck * pace;
      failed += (to - from - stuck) * pace * ((this.traffic === 'outage' ? 0.3 : 0) + (fails ? 0.6 : 0));
      first = Math.min(first, from);
    }
    const timed = Math.min(TIMED, Math.floor(runs));
    const spanAt = (index: number): Span => {
      const from = first + ((until - first) * index) / timed;
      const to = from + USUAL_DURATION * (flaw === 'crawls' ? 16 : 1);
      const takenAt = waited > 0 && from >= now - waited ? Number.MAX_SAFE_INTEGER : from;
      return { workflowId: `order-${index}`, from, to: from >= stuckAt || to > now ? undefined : to, takenAt };
    };
    const spans = () => Array.from({ length: timed }, (_, index) => spanAt(index));
    return { runs: Math.floor(runs), failed: Math.floor(failed), behind: Math.floor(behind), spans };
  }

  /** Each run calls one activity. The workers send no heartbeats. */
  private activities(step: StepRef, work: Record<Side, ReturnType<Evidence['workOf']>>): Activities {
    this.world.count('a build that runs only activities');
    const calls = bySide((side) => {
      const { runs, failed, spans } = work[side];
      const started = spans().filter(({ from, takenAt }) => takenAt === from);
      return started.map(({ workflowId, from, to }, index) => {
        const ending = index < Math.round((started.length * failed) / runs) ? 'failed' : 'done';
        return {
          workflowId,
          type: 'charge',
          side,
          startedAt: from,
          endedAt: to,
          state: to ? ending : 'running',
        } as const;
      });
    });
    const fleets = bySide((side) => {
      const backlogAge = this.waitedFor(buildOf(step, side));
      return { beats: [], backlog: Math.ceil(backlogAge / SECOND), backlogAge, hasWork: work[side].runs > 0 };
    });
    return { now: this.world.now, since: step.since, isAfter: step.before !== undefined, calls, fleets };
  }

  private deploymentOf({ deployment }: Pick<Build, 'deployment'>): DeploymentRecord | undefined {
    return this.world.home?.deployments.get(deployment);
  }
}

function buildOf({ deployment, buildId, current }: StepRef, side: Side): Build {
  return { deployment, buildId: side === 'candidate' ? buildId : current } as Build;
}
