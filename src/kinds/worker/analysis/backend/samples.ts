import type { Connections } from '../../../../clients/temporal/connections.js';
import { countMatching, literal, OPEN } from '../../../../clients/temporal/counts.js';
import { Pace } from '../../../../clients/temporal/pace.js';
import { NOT_PINNED, VERSION } from '../../deployment/backend/counts.js';
import { FULL_PAGE, type ListedRun, pageOfRuns, timeLiteral } from '../../deployment/backend/list-runs.js';
import { describeRun, NO_PROBES, PROBLEMS, type RunState, runStateOf } from '../../deployment/backend/runs.js';
import type { Read } from '../../types.js';
import type { Cohort, Figures, Samples } from '../facts.js';

// Gathers what an analysis goes by. Completed runs are counted, and failed ones are listed. A failing task or activity
// shows only in a run's own description, so the open runs are described, or an even sample of them.

/** The most runs of one build that are described, from one list. */
const SAMPLE = 200;
/** How many runs of one build are described at a time. */
const AT_ONCE = 10;
/** The size of a page, and the most pages that are read for one list. */
const PAGE = { size: FULL_PAGE, most: 4 };
const EXAMPLES = 3;
/** Temporal allows a namespace 10 visibility calls a second. The analyses leave most of them to everyone else. */
const SHARE = { rate: 4, burst: 5 };
const FAILED = "ExecutionStatus IN ('Failed', 'TimedOut')";
const SIDES = ['candidate', 'current'] as const;

type Side = (typeof SIDES)[number];
type Tally = { -readonly [Field in keyof Figures]: number };
type Tallies = Record<Side, Tally>;

/** Runs of which each stands for `weight` runs. */
interface Weighted<Run> {
  readonly runs: readonly Run[];
  readonly weight: number;
}

const none = (): Tally => ({ runs: 0, failedWorkflows: 0, failingTasks: 0, failingActivities: 0, sampled: 1 });
const newCohort = (): Tallies => ({ candidate: none(), current: none() });

/** At most `SAMPLE` of the runs, at even distances through the list. */
function evenSample<Run>(runs: readonly Run[]): Run[] {
  const share = Math.min(1, SAMPLE / runs.length);
  return runs.filter((_, index) => Math.floor((index + 1) * share) > Math.floor(index * share));
}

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
    const { buildId, queues, since } = this.read;
    if (queues.length === 0) {
      const unseen = [`any workflow, since ${buildId} polls no workflow queue`];
      return { started: newCohort(), older: newCohort(), workflowIds: [], unseen };
    }
    const during = `StartTime >= ${timeLiteral(since)}`;
    const before = `StartTime < ${timeLiteral(since)} AND ${NOT_PINNED}`;
    const [started, older] = await Promise.all([this.cohort(during), this.cohort(before)]);
    const reported = older.isSampled ? await this.reported(older.tallies, before) : undefined;
    const workflowIds = [...this.workflowIds].slice(0, EXAMPLES);
    return { started: started.tallies, older: older.tallies, reported, workflowIds, unseen: this.unseen };
  }

  /** Tallies the runs that match `which`, and are open or closed during the step. */
  private async cohort(which: string): Promise<{ tallies: Tallies; isSampled: boolean }> {
    const closed = `${which} AND CloseTime >= ${timeLiteral(this.read.since)}`;
    // A workflow that continues as new counts once, by its last run. A canceled or terminated one says nothing.
    const completed = (side: Side) => this.count(`${this.on(side)} AND ${closed} AND ExecutionStatus = 'Completed'`);
    const [ofCandidate, ofCurrent, failed, open] = await Promise.all([
      completed('candidate'),
      completed('current'),
      this.list(`${this.anyBuild()} AND ${closed} AND ${FAILED}`).then((listed) => this.failures(listed)),
      this.list(`${this.anyBuild()} AND ${which} AND ${OPEN}`).then((listed) => this.describe(listed)),
    ]);
    const tallies = { candidate: { ...none(), runs: ofCandidate }, current: { ...none(), runs: ofCurrent } };
    for (const { runs, weight } of [...failed, ...open]) for (const run of runs) this.add(tallies, run, weight);
    return { tallies, isSampled: open.some(({ weight }) => weight > 1) };
  }

  /** Finds failing tasks among very many runs, by what Temporal reports after five failures in a row. */
  private async reported(older: Cohort, which: string): Promise<Cohort | undefined> {
    const { namespace } = this.read;
    const { namespaceInfo } = await this.connections.call(this.read, (to) =>
      to.workflowService.describeNamespace({ namespace }),
    );
    if (!namespaceInfo?.capabilities?.reportedProblemsSearchAttribute) {
      this.unseen.push(
        `replay errors among more than ${SAMPLE} earlier runs, since the server does not set ${PROBLEMS}`,
      );
      return undefined;
    }
    const listed = await this.list(`${this.anyBuild()} AND ${which} AND ${OPEN} AND ${PROBLEMS} IS NOT NULL`);
    const tallies = newCohort();
    for (const side of SIDES) tallies[side].runs = older[side].runs - older[side].failingTasks;
    for (const { runs, weight } of await this.describe(listed)) {
      for (const run of runs) if (run.failure === 'failingTasks') this.add(tallies, run, weight);
    }
    return tallies;
  }

  /** A workflow that fails again and again, by a retry policy or a cron schedule, keeps its build, so it counts once. */
  private async failures({ runs, weight }: Weighted<ListedRun>): Promise<Weighted<RunState>[]> {
    const distinct = [...new Map(runs.map((run) => [run.workflowId, run])).values()];
    // A run may have timed out because its task kept failing, on another build than the one that it is listed under.
    const timedOut = await this.describe({ runs: distinct.filter((run) => run.timedOut), weight });
    const failed = distinct.filter((run) => !run.timedOut);
    return [{ runs: failed.map((run) => ({ ...run, failure: 'failedWorkflows' })), weight }, ...timedOut];
  }

  /** Samples each build's runs apart, so that a small ramp is not lost among Current's runs. */
  private describe(listed: Weighted<ListedRun>): Promise<Weighted<RunState>[]> {
    const described = [...SIDES, undefined].map(async (side) => {
      const group = listed.runs.filter((run) => this.sideOf(run) === side);
      const sample = evenSample(group);
      const runs: RunState[] = [];
      for (let start = 0; start < sample.length; start += AT_ONCE) {
        const batch = sample.slice(start, start + AT_ONCE);
        const answers = await Promise.all(batch.map((run) => describeRun(this.connections, this.read, run)));
        runs.push(...answers.flatMap((answer) => (answer ? runStateOf(answer) : [])));
      }
      return { runs, weight: sample.length > 0 ? (listed.weight * group.length) / sample.length : 1 };
    });
    return Promise.all(described);
  }

  /** Counts a run for the build that has its next task. It stands for `weight` runs. */
  private add(tallies: Tallies, run: RunState, weight: number): void {
    const side = this.sideOf(run);
    if (!side) return;
    const tally = tallies[side];
    tally.runs += weight;
    tally.sampled = Math.min(tally.sampled, 1 / weight);
    if (run.failure) tally[run.failure] += weight;
    if (run.failure && side === 'candidate') this.workflowIds.add(run.workflowId);
  }

  private sideOf({ build }: RunState): Side | undefined {
    const { deployment, buildId, current } = this.read;
    if (build && build.deployment !== deployment) return undefined;
    return build?.buildId === buildId ? 'candidate' : build?.buildId === current ? 'current' : undefined;
  }

  /** The query for the runs that Temporal lists under one side's build. */
  private on(side: Side): string {
    const { deployment, buildId, current } = this.read;
    const build = side === 'candidate' ? buildId : current;
    return build === undefined ? this.unversioned() : `${VERSION} = ${literal(`${deployment}:${build}`)}`;
  }

  private unversioned(): string {
    return `(${VERSION} IS NULL AND TaskQueue IN (${this.read.queues.map(literal).join(', ')}))`;
  }

  /**
   * A run is listed under the build that last completed a task of it. So one whose task fails on the candidate may be
   * listed under no build, under Current, or under a build from long ago.
   */
  private anyBuild(): string {
    return `(TemporalWorkerDeployment = ${literal(this.read.deployment)} OR ${this.unversioned()})`;
  }

  /**
   * Lists the runs that a query matches or, if they are too many, a part. Both builds come in one list, so that the
   * part covers the same moments for each, and an outage cannot show on one alone.
   */
  private async list(query: string): Promise<Weighted<ListedRun>> {
    let page = await this.page(query);
    const runs = [...page.runs];
    const total = page.next ? await this.count(query) : 0;
    const { since } = this.read;
    const { latest = since } = page;
    const isPart = total > PAGE.size * PAGE.most;
    for (let index = 1; index < PAGE.most && page.next; index++) {
      // A list gives the newest runs first, and those have had no time to fail. So a part is spread over the step.
      const end = latest - ((latest - since) * index) / PAGE.most;
      page = await (isPart && latest > since
        ? this.page(`${query} AND StartTime < ${timeLiteral(end)}`)
        : this.page(query, page.next));
      runs.push(...page.runs);
    }
    const distinct = [...new Map(runs.map((run) => [run.runId, run])).values()];
    return { runs: distinct, weight: isPart ? total / Math.max(1, distinct.length) : 1 };
  }

  private async page(query: string, token: Uint8Array | null = null) {
    await this.awaitTurn();
    const page = { query: this.narrowed(query), pageSize: PAGE.size, nextPageToken: token };
    const { runs, nextPageToken } = await pageOfRuns(this.connections, this.read, page);
    return { runs, latest: runs[0]?.startedAt, next: nextPageToken.length > 0 ? nextPageToken : undefined };
  }

  private async count(query: string): Promise<number> {
    await this.awaitTurn();
    return countMatching(this.connections, this.read, () => this.narrowed(query));
  }

  /** Leaves out our own gates and checks, and the ignored types. */
  private narrowed(query: string): string {
    const { ignoredTypes } = this.read;
    const types = ignoredTypes.length > 0 ? ` AND WorkflowType NOT IN (${ignoredTypes.map(literal).join(', ')})` : '';
    return `${query} AND ${NO_PROBES}${types}`;
  }

  private awaitTurn(): Promise<void> {
    return this.pace.turn(new AbortController().signal);
  }
}
