// Runs in memory, for sizes and numbers of rollouts that would cost a real server hours. The real source asks them its real queries.
import { OPEN } from '../../../../src/clients/temporal/counts.js';
import { runsOf } from '../../../../src/kinds/worker/analysis/backend/runs.js';
import { samples } from '../../../../src/kinds/worker/analysis/samples.js';
import { analysisManifestSchema, analysisSchema } from '../../../../src/kinds/worker/analysis/schema.js';
import type { Side, StepRun } from '../../../../src/kinds/worker/analysis/signal.js';
import { judgeStep } from '../../../../src/kinds/worker/analysis/verdict.js';
import { NOT_PINNED, VERSION } from '../../../../src/kinds/worker/deployment/backend/counts.js';

/** When the step begins. Every other time is in seconds since then. */
const SINCE = Date.UTC(2026, 0, 1);
const NAMES = { candidate: 'v2', current: 'v1' };
const DEFAULTS = analysisSchema.parse(analysisManifestSchema.parse({}));
const OUTCOMES = { complete: 'completed', fail: 'failed', continue: 'continued' };
const timeOf = (seconds: number) => SINCE + Math.round(seconds * 1000);

export const NEVER = Number.POSITIVE_INFINITY;

/** A run of one activity. */
export interface Run {
  readonly side: Side;
  readonly start: number;
  /** How long its activity takes. */
  readonly takes: number;
  readonly type?: string;
  readonly workflowId?: string;
  /** When a worker takes its first task. */
  readonly takenAt?: number;
  /** When it schedules its activity, if it waits first. Until then it is Current's. */
  readonly wokenAt?: number;
  /** When a worker takes its activity. */
  readonly runsAt?: number;
  /** What follows the activity. `retry` is an activity that fails for good, and `stay` a wait without end. */
  readonly next?: 'complete' | 'fail' | 'continue' | 'retry' | 'stay';
  /** It is not pinned, so it may meet the candidate although it started before the step. */
  readonly upgrades?: boolean;
}

function stateOf(run: Run, index: number, now: number) {
  const {
    side,
    start,
    takes,
    type = 'Order',
    wokenAt = start,
    takenAt = wokenAt,
    runsAt = takenAt,
    next = 'complete',
  } = run;
  const [isTaken, doneAt] = [takenAt <= now, runsAt + takes];
  const isAsleep = wokenAt > now;
  const isDone = doneAt <= now;
  const isClosed = isDone && next in OUTCOMES;
  const isRetrying = isDone && next === 'retry';
  function workOf() {
    if (isAsleep) return 'idle';
    if (!isTaken) return 'unclaimed';
    return runsAt > now || isRetrying ? 'queued' : isDone ? 'idle' : 'busy';
  }
  return {
    workflowId: run.workflowId ?? `run-${index}`,
    runId: `${index}`,
    type,
    startedAt: timeOf(start),
    dueAt: timeOf(start),
    closedAt: isClosed ? timeOf(doneAt) : undefined,
    outcome: isClosed ? OUTCOMES[next] : 'open',
    side: isAsleep ? 'current' : isTaken ? side : undefined,
    hidden: {
      upgrades: run.upgrades,
      work: workOf(),
      takenAt: isDone || runsAt > now ? undefined : timeOf(runsAt),
      failure: isRetrying ? 'activity' : undefined,
      pendingSince: isRetrying ? [timeOf(now)] : isTaken && !isDone ? [timeOf(takenAt)] : [],
      ended: isDone && !isRetrying ? [{ from: timeOf(takenAt), to: timeOf(doneAt) }] : [],
    },
  };
}

type State = ReturnType<typeof stateOf>;
const filters = new Map<string, (run: State) => boolean>();

function filterOf(query: string) {
  const code = () =>
    query
      .replaceAll(OPEN, 'run.closedAt === undefined')
      .replaceAll(NOT_PINNED, 'run.hidden.upgrades')
      .replace(/'(\d{4}-.+?Z)'/g, (_, time) => `${Date.parse(time)}`)
      .replace(/StartTime BETWEEN (\d+) AND (\d+)/g, '(StartTime >= $1 AND StartTime <= $2)')
      .replace(/WorkflowType NOT IN \((.+?)\)/g, '![$1].includes(run.type)')
      .replace(/TaskQueue IN \(.+?\)/g, 'true')
      .replaceAll("TemporalWorkerDeployment = 'orders'", 'run.side')
      .replaceAll(`${VERSION} IS NULL`, '!run.side')
      .replaceAll(`${VERSION} = 'orders:v2'`, "run.side === 'candidate'")
      .replaceAll(`${VERSION} != 'orders:v2'`, "run.side !== 'candidate'")
      .replaceAll('StartTime', 'run.startedAt')
      .replaceAll('CloseTime', 'run.closedAt')
      .replaceAll(' AND ', ' && ')
      .replaceAll(' OR ', ' || ');
  if (!filters.has(query)) filters.set(query, new Function('run', `return ${code()}`) as never);
  return filters.get(query) as (run: State) => boolean;
}

/** Analyses a first step as it stands at `now`. `visibility` and `described` count the calls. */
export async function lookAt(runs: readonly Run[], now: number, { percentage = 50, ...settings } = {}) {
  const states = runs.filter(({ start }) => start <= now).map((run, index) => stateOf(run, index, now));
  const calls = { visibility: 0, described: 0 };
  function matching(clauses: string[]) {
    calls.visibility++;
    return states.filter(filterOf(clauses.join(' AND ')));
  }
  const hiddenOf = ({ runId }: StepRun) => states[Number(runId)].hidden;
  const before = percentage >= 100 ? { since: timeOf(-600), until: SINCE } : undefined;
  const step = {
    deployment: 'orders',
    buildId: 'v2',
    current: 'v1',
    queues: ['orders'],
    activityQueues: [],
    since: SINCE,
    before,
  };
  const server = {
    ...runsOf(undefined as never, undefined as never, step as never),
    now: async () => timeOf(now),
    count: async (...clauses) => matching(clauses).length,
    async list(...clauses) {
      const all = matching(clauses).reverse();
      if (all.length > 1000) all.sort((a, b) => (b.closedAt ?? 9e15) - (a.closedAt ?? 9e15));
      return { runs: all.slice(0, 1000), isPart: all.length > 1000 };
    },
    listReported: async () => ({ runs: matching(['false']), isPart: false }),
    async describe(run) {
      calls.described++;
      const { work, takenAt, failure, pendingSince } = hiddenOf(run);
      return { ...run, work, takenAt, failure, pendingSince };
    },
    endedActivities: async (run) => hiddenOf(run).ended,
  };
  const value = await samples.gather(server, step as never);
  const trial = { names: NAMES, percentage, isFirst: true, settings: { ...DEFAULTS, ...settings } };
  const analysed = judgeStep(() => ({ state: 'known', value }), trial);
  return { ...analysed, ...analysed.summary, ...calls };
}
