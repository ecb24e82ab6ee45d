import { randomInt } from 'node:crypto';
import type { Connections } from '../../../../clients/temporal/connections.js';
import { sortedBy } from '../../../../core/canonical.js';
import { neverOn, pinnedQuery, unlessTooOld, versionLiteral } from '../../deployment/backend/counts.js';
import { listRuns, timeLiteral } from '../../deployment/backend/list-runs.js';
import type { ListedRun, RunRef } from '../../deployment/facts.js';
import type { Read } from '../../types.js';
import { LIST_LAG, type MovedRun, type MovedRuns } from '../facts.js';
import { originOf } from './pins.js';
import { Run } from './run.js';
import type { WakeReader } from './waking.js';

// Finds our pins among the runs on a version. No list shows an override, so each run must be described. Moved runs can
// idle for weeks, so a reading takes a random sample of them, and the planner asks for all when something is at stake.

/** A sample ends once this many of its runs have needed nothing. One that waits costs three calls, and any other one. */
const SAMPLE = { waiting: 40, others: 100 };
const AT_ONCE = 50;
/** A task that has reached this attempt keeps failing. */
const FAILING_ATTEMPT = 3;

/** Runs that the list shows to be alike. Each group is sampled, so that no old build or workflow type is missed. */
interface Group {
  readonly waitingFrom: readonly string[];
  readonly runs: RunRef[];
}

export async function movedRuns(
  connections: Connections,
  read: Read<'moved'>,
  readAt: number,
  wakes: WakeReader,
): Promise<MovedRuns> {
  const { startedBy = 0, checkedUntil } = read;
  const found: MovedRun[] = [];
  let [newest, firstInherited] = [0, Number.POSITIVE_INFINITY];

  /** Says whether the run needs a write. */
  async function check({ workflowId, runId }: RunRef, startedAt = Number.POSITIVE_INFINITY): Promise<boolean> {
    const pinned = await pinOn(new Run(connections, read, { workflowId, runId }), read, wakes);
    if (!pinned) return false;
    const { inherited, ...pin } = pinned;
    if (inherited) firstInherited = Math.min(firstInherited, startedAt);
    found.push({ workflowId, runId, ...pin });
    return pin.state === 'arrived' || pin.state === 'failing';
  }

  /** Checks the runs that may have inherited a pin, and groups the others. */
  async function list(query: string): Promise<Group[]> {
    const groups = new Map<string, Group>();
    for await (const page of listRuns(connections, read, query)) {
      const toCheck = page.filter((run) => {
        const { workflowId, runId, type, hasProblems, startedAt } = run;
        newest = Math.max(newest, startedAt);
        const waitingFrom = buildsBefore(read, run);
        if (read.all || (waitingFrom.length === 0 && startedAt > startedBy)) return true;
        const key = waitingFrom.length > 0 ? JSON.stringify([waitingFrom, type, hasProblems]) : '';
        const group = groups.get(key) ?? { waitingFrom, runs: [] };
        groups.set(key, group);
        group.runs.push({ workflowId, runId });
        return false;
      });
      while (toCheck.length > 0) await Promise.all(toCheck.splice(0, AT_ONCE).map((run) => check(run, run.startedAt)));
    }
    return [...groups.values()];
  }

  // The bounds are the ledger's, which may be old. So they never hide a run that has yet to prove itself.
  const outside = (until: number) =>
    `StartTime <= ${timeLiteral(startedBy + 1)} OR StartTime > ${timeLiteral(until)} OR ${neverOn(versionLiteral(read))}`;
  const groups =
    (checkedUntil && (await list(`${pinnedQuery(read)} AND (${outside(checkedUntil)})`).catch(unlessTooOld))) ||
    (await list(pinnedQuery(read)));
  const share = Math.ceil(SAMPLE.waiting / groups.filter(({ waitingFrom }) => waitingFrom.length > 0).length);
  await Promise.all(groups.map(({ waitingFrom, runs }) => sample(runs, waitingFrom[0] ? share : SAMPLE.others, check)));
  const unchecked = groups.flatMap(({ waitingFrom, runs }) => (runs[0] ? { waitingFrom, runs: runs.length } : []));
  return {
    readAt,
    runs: sortedBy(found, ({ runId }) => runId),
    unchecked: unchecked.length > 0 ? unchecked : undefined,
    checkedUntil: Math.min(newest, firstInherited) - LIST_LAG,
  };
}

/** The builds that a run has used, if it has yet to complete a task on the one that is read. */
function buildsBefore({ deployment, buildId }: Read<'moved'>, { used = [] }: ListedRun): string[] {
  const builds = used.filter((one) => one.startsWith(`${deployment}:`)).map((one) => one.slice(deployment.length + 1));
  return builds.includes(buildId) ? [] : builds;
}

/** Takes runs out of `runs` at random, until `quiet` of them have needed nothing. */
async function sample(runs: RunRef[], quiet: number, check: (run: RunRef) => Promise<boolean>): Promise<void> {
  for (let left = quiet; left > 0 && runs.length > 0; ) {
    const size = Math.min(left, runs.length, AT_ONCE);
    const drawn = Array.from({ length: size }, () => runs.splice(randomInt(runs.length), 1)).flat();
    left -= (await Promise.all(drawn.map((run) => check(run)))).filter((isDue) => !isDue).length;
  }
}

async function pinOn(
  run: Run,
  { buildId, soon }: Read<'moved'>,
  wakes: WakeReader,
): Promise<(Omit<MovedRun, keyof RunRef> & { inherited?: boolean }) | undefined> {
  const at = await run.locate();
  if (at?.override !== buildId) return undefined;
  const origin = await originOf(run, buildId);
  if (origin.by === 'others') return undefined;
  const hasTask = at.attempt > 0;
  if (origin.by === 'unknown') {
    // It may be ours, so it keeps the move open. Nothing is done with it until its history says.
    const from = origin.former ?? at.served;
    return from === undefined ? undefined : { from, hasTask, state: 'unknown' };
  }
  const { from, inherited, trouble } = origin;
  if (at.served === buildId || inherited) return { from, inherited, state: 'arrived' };
  if (at.attempt >= FAILING_ATTEMPT && trouble) return { from, hasTask, state: 'failing' };
  return { from, hasTask, state: 'waiting', type: at.type, wakesAt: await wakes(run, at, from, soon) };
}
