import type { Connections } from '../../../../clients/temporal/connections.js';
import { sortedBy } from '../../../../core/canonical.js';
import { MINUTE } from '../../../../core/duration.js';
import { neverOn, pinnedQuery, unlessTooOld, versionLiteral } from '../../deployment/backend/counts.js';
import { listRuns, timeLiteral } from '../../deployment/backend/list-runs.js';
import type { Read } from '../../types.js';
import type { MovedRun, MovedRuns, RunRef } from '../facts.js';
import type { WakeReader } from './move-waking.js';
import { originOf } from './pins.js';
import { placeOf } from './places.js';

/** A task that has reached this attempt keeps failing. */
const FAILING_ATTEMPT = 3;
const MOST_LISTED = 1000;
const PAGE = 200;
/** Visibility may show a new run this late. */
const LAG = MINUTE;

/** Finds our pins among the runs on a version. */
export async function movedRuns(
  connections: Connections,
  read: Read<'moved'>,
  readAt: number,
  wakes: WakeReader,
): Promise<MovedRuns> {
  const { skipAfter, skipUntil } = read;
  const all = () => readPins(connections, read, readAt, pinnedQuery(read), wakes);
  if (!skipAfter || !skipUntil) return all();
  // The bounds are the ledger's, which may be old. So they never hide a run that has yet to prove itself.
  const outside = `StartTime <= ${timeLiteral(skipAfter + 1)} OR StartTime > ${timeLiteral(skipUntil)}`;
  const query = `${pinnedQuery(read)} AND (${outside} OR ${neverOn(versionLiteral(read))})`;
  return (await readPins(connections, read, readAt, query, wakes).catch(unlessTooOld)) ?? all();
}

async function readPins(
  connections: Connections,
  read: Read<'moved'>,
  readAt: number,
  query: string,
  wakes: WakeReader,
) {
  const totals = new Map<string, number>();
  const groups = new Map<string, MovedRun[]>();
  let [newest, firstInherited] = [0, Number.POSITIVE_INFINITY];
  for await (const page of listRuns(connections, read, query, PAGE)) {
    const look = async ({ workflowId, runId, startedAt }: (typeof page)[number]) => {
      newest = Math.max(newest, startedAt);
      const found = await pinOn(connections, read, { workflowId, runId }, wakes);
      if (!found) return;
      const { from, state, inherited, hasTask, wakesAt } = found;
      if (inherited) firstInherited = Math.min(firstInherited, startedAt);
      const group = groups.get(`${state} ${from}`) ?? [];
      if (group.length < MOST_LISTED || wakesAt) group.push({ workflowId, runId, from, state, hasTask, wakesAt });
      groups.set(`${state} ${from}`, group);
      totals.set(from, (totals.get(from) ?? 0) + 1);
    };
    await Promise.all(page.map(look));
  }
  return {
    readAt,
    totals: [...totals].map(([from, runs]) => ({ from, runs })),
    runs: sortedBy([...groups.values()].flat(), ({ runId }) => runId),
    checkedUntil: Math.min(newest, firstInherited) - LAG,
  };
}

async function pinOn(
  connections: Connections,
  read: Read<'moved'>,
  run: RunRef,
  wakes: WakeReader,
): Promise<(Pick<MovedRun, 'from' | 'state' | 'hasTask' | 'wakesAt'> & { readonly inherited?: boolean }) | undefined> {
  const place = await placeOf(connections, read, run);
  if (place?.override !== read.buildId) return undefined;
  const origin = await originOf(connections, read, run, read.buildId);
  if (origin.by === 'others') return undefined;
  const hasTask = place.attempt > 0;
  if (origin.by === 'unknown') {
    // It may be ours, so it keeps the move open. Nothing is done with it until its history says.
    const from = origin.former ?? place.served;
    return from === undefined ? undefined : { from, hasTask, state: 'starting' };
  }
  const { from, inherited, trouble } = origin;
  if (place.served === read.buildId) return { from, inherited, state: 'arrived' };
  if (inherited) return { from, inherited, state: 'starting' };
  if (place.attempt >= FAILING_ATTEMPT && trouble) return { from, hasTask, state: 'failing' };
  return { from, hasTask, state: 'waiting', wakesAt: await wakes({ ...read, buildId: from }, run, place, read.soon) };
}
