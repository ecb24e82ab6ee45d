import { defaultPayloadConverter } from '@temporalio/client';
import type { Connections, Services } from '../../../clients/temporal/connections.js';
import { BEHAVIOR, literal, OPEN } from '../../../clients/temporal/counts.js';
import { Pace } from '../../../clients/temporal/pace.js';
import { millis } from '../../../clients/temporal/time.js';
import type { Read } from '../../../core/facts.js';
import type { Cohort, Figures, Samples } from '../facts.js';
import type { Execution, RunState } from './runs.js';
import { describeRun, PROBLEMS, runStateOf, VERSION } from './runs.js';

// Gathers what an analysis goes by. Counts give the runs that have closed. A failing task or activity shows only in a
// run's own description, so the open runs are described, or an even sample of them.

/** The most runs of one group that are described. */
const SAMPLE = 200;
/** A list gives the newest runs first, so a sample is drawn from this many slices of the step. */
const SLICES = 4;
const EXAMPLES = 3;
/** Temporal allows a namespace 10 visibility calls a second. The analyses leave most of them to everyone else. */
const SHARE = { rate: 4, burst: 12 };
const FAILED = "ExecutionStatus IN ('Failed', 'TimedOut')";

type Tally = { -readonly [Field in keyof Figures]: number };
type Tallies = Record<keyof Cohort, Tally>;

/** How many runs a query matches, by how they stand. Canceled and terminated ones say nothing about a build. */
interface Counted {
  readonly open: number;
  readonly succeeded: number;
  readonly failed: number;
}

const iso = (time: number) => `'${new Date(time).toISOString()}'`;
const none = (): Tally => ({ runs: 0, failedWorkflows: 0, failingTasks: 0, failingActivities: 0, sampled: 1 });
const newCohort = (): Tallies => ({ candidate: none(), current: none() });

export function sampler(connections: Connections): (read: Read<'samples'>) => Promise<Samples> {
  const paces = new Map<string, Pace>();
  return (read) => {
    const key = JSON.stringify([read.connection, read.namespace]);
    const pace = paces.get(key) ?? new Pace(SHARE);
    paces.set(key, pace);
    return new Sampling(connections, pace, read).run();
  };
}

class Sampling {
  private readonly workflowIds = new Set<string>();
  private readonly unseen: string[] = [];

  constructor(
    private readonly connections: Connections,
    private readonly pace: Pace,
    private readonly read: Read<'samples'>,
  ) {}

  async run(): Promise<Samples> {
    const { deployment, buildId, current, queues, since } = this.read;
    if (queues.length === 0) {
      const unseen = [`any workflow, since ${buildId} polls no workflow queue`];
      return { started: newCohort(), older: newCohort(), workflowIds: [], unseen };
    }
    const unversioned = `${VERSION} IS NULL AND TaskQueue IN (${queues.map(literal).join(', ')})`;
    const onBuild = (build: string) => `${VERSION} = ${literal(`${deployment}:${build}`)}`;
    const on = { candidate: onBuild(buildId), current: current === undefined ? unversioned : onBuild(current) };
    const during = `StartTime >= ${iso(since)}`;
    const before = `StartTime < ${iso(since)} AND (${BEHAVIOR} IS NULL OR ${BEHAVIOR} != 'Pinned') AND (${OPEN} OR CloseTime >= ${iso(since)})`;
    const [started, older] = [newCohort(), newCohort()];
    const [, , ofCandidate, ofCurrent] = await Promise.all([
      this.tally(started, 'candidate', `${on.candidate} AND ${during}`),
      this.tally(started, 'current', `${on.current} AND ${during}`),
      this.tally(older, 'candidate', `${on.candidate} AND ${before}`),
      this.tally(older, 'current', `${on.current} AND ${before}`),
      current !== undefined && this.firstTasks(started, `${unversioned} AND ${during}`),
    ]);
    const reported =
      ofCurrent.open > SAMPLE
        ? await this.reported(
            { candidate: ofCandidate, current: ofCurrent },
            `(${on.candidate} OR (${on.current})) AND ${before}`,
          )
        : undefined;
    if (started.candidate.failedWorkflows + older.candidate.failedWorkflows > 0 && this.workflowIds.size < EXAMPLES) {
      const failed = await this.list(`${on.candidate} AND ${FAILED} AND CloseTime >= ${iso(since)}`, EXAMPLES);
      for (const { workflowId } of failed) this.workflowIds.add(workflowId ?? '');
    }
    return { started, older, reported, workflowIds: [...this.workflowIds].slice(0, EXAMPLES), unseen: this.unseen };
  }

  /** Adds the runs that Temporal lists under one build. */
  private async tally(cohort: Tallies, side: keyof Cohort, query: string): Promise<Counted> {
    const counted = await this.count(query);
    cohort[side].runs += counted.succeeded + counted.failed;
    cohort[side].failedWorkflows += counted.failed;
    const { runs, weight } = await this.sample(`${query} AND ${OPEN}`, counted.open);
    cohort[side].sampled = Math.min(cohort[side].sampled, 1 / weight);
    for (const run of runs) this.add(cohort, run, weight);
    return counted;
  }

  /** A run has no version until its first task completes, so one whose first task fails is listed under neither build. */
  private async firstTasks(cohort: Tallies, unversioned: string): Promise<void> {
    const query = `${unversioned} AND (${OPEN} OR ExecutionStatus = 'TimedOut')`;
    const { open, failed } = await this.count(query);
    const { runs, weight } = await this.sample(query, open + failed);
    for (const run of runs) if (run.failure) this.add(cohort, run, weight);
  }

  /** Finds failing tasks among very many runs, by what Temporal reports after five failures in a row. */
  private async reported(counted: Record<keyof Cohort, Counted>, older: string): Promise<Cohort | undefined> {
    const { namespace } = this.read;
    const { namespaceInfo } = await this.connections.call(this.read, (to) =>
      to.workflowService.describeNamespace({ namespace }),
    );
    if (!namespaceInfo?.capabilities?.reportedProblemsSearchAttribute) {
      this.unseen.push(
        `replay errors among ${counted.current.open} earlier runs, since the server does not set ${PROBLEMS}`,
      );
      return undefined;
    }
    const query = `${older} AND ${OPEN} AND ${PROBLEMS} IS NOT NULL`;
    const { runs, weight } = await this.sample(query, (await this.count(query)).open);
    const cohort = newCohort();
    for (const run of runs) if (run.failure === 'failingTasks') this.add(cohort, run, weight);
    for (const side of ['candidate', 'current'] as const) {
      cohort[side].runs += counted[side].open + counted[side].succeeded + counted[side].failed;
      cohort[side].sampled = 1 / weight;
    }
    return cohort;
  }

  /** Counts a run for the build that has its next task. It stands for `weight` runs. */
  private add(cohort: Tallies, { workflowId, build, failure }: RunState, weight: number): void {
    const { deployment, buildId, current } = this.read;
    if (build && build.deployment !== deployment) return;
    const tally =
      build?.buildId === buildId ? cohort.candidate : build?.buildId === current ? cohort.current : undefined;
    if (!tally) return;
    tally.runs += weight;
    tally.sampled = Math.min(tally.sampled, 1 / weight);
    if (failure) tally[failure] += weight;
    if (failure && tally === cohort.candidate) this.workflowIds.add(workflowId);
  }

  /** Describes the `total` runs that a query matches, or a sample in which each stands for `weight` of them. */
  private async sample(query: string, total: number): Promise<{ runs: RunState[]; weight: number }> {
    const listed = total === 0 ? [] : total <= SAMPLE ? await this.list(query, SAMPLE) : await this.listAcross(query);
    const answers = await Promise.all(listed.map((execution) => describeRun(this.connections, this.read, execution)));
    const runs = answers.flatMap((answer) => (answer ? runStateOf(answer) : []));
    return { runs, weight: total > SAMPLE && runs.length > 0 ? Math.max(1, total / runs.length) : 1 };
  }

  /** The newest runs, and as many from before each of some earlier moments of the step. */
  private async listAcross(query: string): Promise<Execution[]> {
    const { since } = this.read;
    const newest = await this.page(query, SAMPLE);
    const latest = millis(newest[0]?.startTime) ?? since;
    if (latest <= since) return newest.map(({ execution }) => execution ?? {});
    const ends = Array.from({ length: SLICES - 1 }, (_, index) => since + ((latest - since) * (index + 1)) / SLICES);
    const earlier = await Promise.all(
      ends.map((end) => this.page(`${query} AND StartTime < ${iso(end)}`, SAMPLE / SLICES)),
    );
    const distinct = new Map(
      [...earlier.flat(), ...newest].map(({ execution }) => [execution?.runId, execution ?? {}]),
    );
    return [...distinct.values()].slice(0, SAMPLE);
  }

  private async list(query: string, most: number): Promise<Execution[]> {
    return (await this.page(query, most)).map(({ execution }) => execution ?? {});
  }

  private async page(query: string, pageSize: number) {
    const request = { namespace: this.read.namespace, query: this.narrowed(query), pageSize };
    return (await this.ask((service) => service.listWorkflowExecutions(request))).executions;
  }

  private async count(query: string): Promise<Counted> {
    const request = { namespace: this.read.namespace, query: `${this.narrowed(query)} GROUP BY ExecutionStatus` };
    const { groups } = await this.ask((service) => service.countWorkflowExecutions(request));
    const having = (...statuses: string[]) =>
      groups
        .filter(({ groupValues }) =>
          groupValues?.some((value) => statuses.includes(defaultPayloadConverter.fromPayload(value))),
        )
        .reduce((sum, group) => sum + Number(group.count), 0);
    return {
      open: having('Running', 'Paused'),
      succeeded: having('Completed', 'ContinuedAsNew'),
      failed: having('Failed', 'TimedOut'),
    };
  }

  /** Leaves out our own gates and checks, and the ignored types. */
  private narrowed(query: string): string {
    const { ignoredTypes } = this.read;
    const types = ignoredTypes.length > 0 ? ` AND WorkflowType NOT IN (${ignoredTypes.map(literal).join(', ')})` : '';
    return `${query} AND WorkflowId NOT STARTS_WITH 'temporal-gitops:'${types}`;
  }

  private async ask<T>(send: (service: Services['workflowService']) => Promise<T>): Promise<T> {
    await this.pace.turn(new AbortController().signal);
    return this.connections.call(this.read, ({ workflowService }) => send(workflowService), 'visibility');
  }
}
