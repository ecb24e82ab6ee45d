import type { Connections } from '../../../../clients/temporal/connections.js';
import { countMatching, literal, OPEN } from '../../../../clients/temporal/counts.js';
import { isCountable } from '../../../../core/names.js';
import {
  neverOn,
  PINNED,
  pinnedCounter,
  pinnedQuery,
  USED,
  unlessTooOld,
  VERSION,
  versionLiteral,
} from '../../deployment/backend/counts.js';
import { listRuns } from '../../deployment/backend/list-runs.js';
import { NO_PROBES } from '../../deployment/backend/runs.js';
import type { VersionRef } from '../../deployment/facts.js';
import type { Read } from '../../types.js';
import type { MovedOff } from '../facts.js';
import { originOf } from './pins.js';
import { Run } from './run.js';

// Finds the runs to move, and those that were moved, in Temporal's lists.

const PAGE = 200;
/** A search that ends at its first find describes this many runs at a time. */
const FEW = 4;
/** Each version adds four comparisons to a query. */
const VERSIONS_IN_A_COUNT = 50;

const movedOnto = (version: string) => `(${VERSION} = ${version} AND ${neverOn(version)})`;
const movedOff = (version: string) => `(${USED} = ${version} AND ${VERSION} != ${version})`;

export async function movableRuns(connections: Connections, read: Read<'movable'>) {
  const among = (field: string, names: readonly string[]) =>
    names.length > 0 ? ` AND ${field} IN (${names.map(literal).join(', ')})` : '';
  const query = `${pinnedQuery(read)} AND ${NO_PROBES}${among('TaskQueue', read.queues)}${among('WorkflowType', read.types)}`;
  const runs = [];
  for await (const page of listRuns(connections, read, query)) {
    runs.push(...page.map(({ workflowId, runId, type, startedAt }) => ({ workflowId, runId, type, startedAt })));
    if (runs.length >= read.most) return { total: await countMatching(connections, read, () => query), runs };
  }
  return { total: runs.length, runs };
}

/**
 * Finds moved runs with no help from the ledger. A pinned run stays on one version unless somebody moves it, so for most
 * versions a shared count of 0 settles the matter.
 */
export function pinSearch(connections: Connections) {
  const either = (versions: readonly string[]) =>
    `(${versions.flatMap((one) => [movedOnto(one), movedOff(one)]).join(' OR ')}) AND ${NO_PROBES}`;
  const countStrays = pinnedCounter(connections, either, VERSIONS_IN_A_COUNT);
  const countUsers = pinnedCounter(connections, (versions) => `${USED} IN (${versions.join(', ')})`);

  /** The open runs on one side of a version, `atOnce` at a time. */
  async function* runsOn(ref: VersionRef, side: typeof movedOff, atOnce = PAGE) {
    const query = `${side(versionLiteral(ref))} AND ${PINNED} AND ${OPEN}`;
    for await (const page of listRuns(connections, ref, query, PAGE)) {
      while (page.length > 0) {
        const runs = await Promise.all(page.splice(0, atOnce).map((id) => withOrigin(new Run(connections, ref, id))));
        yield runs.filter((run) => run !== undefined);
      }
    }
  }

  /** Where a run is, and who set its override if it has one. That takes its history. */
  async function withOrigin(run: Run) {
    const at = await run.locate();
    return at && { ...at, origin: at.override === undefined ? undefined : await originOf(run, at.override) };
  }

  async function firstPins(ref: VersionRef, side: typeof movedOff): Promise<string[]> {
    let seen = 0;
    for await (const page of runsOn(ref, side, FEW)) {
      const builds = page.flatMap((one) => (one.origin?.by === 'us' && one.override) || []);
      seen += page.length;
      // People move runs too, and every pass would look at all of those.
      if (builds.length > 0 || seen >= PAGE) return builds;
    }
    return [];
  }

  return {
    async leads(ref: VersionRef): Promise<string[]> {
      // Such a version is never moved from, moved to or deleted.
      if (!isCountable(`${ref.deployment}:${ref.buildId}`)) return [];
      if (!(await countStrays(ref).catch(unlessTooOld))) return [];
      return [...new Set((await Promise.all([movedOnto, movedOff].map((side) => firstPins(ref, side)))).flat())].sort();
    },

    async movedOff(ref: VersionRef): Promise<MovedOff> {
      const { buildId } = ref;
      const runs = [];
      if (await countUsers(ref).catch(unlessTooOld)) for await (const page of runsOn(ref, movedOff)) runs.push(...page);
      const withPins = runs.filter(({ origin, served }) => {
        if (!origin || origin.by === 'others') return false;
        // A run that was moved twice with no task between comes back by way of the build in the middle.
        return (origin.by === 'us' ? origin.from : origin.former) === buildId || served === buildId;
      });
      return {
        pins: withPins.length,
        returned: runs.filter(({ pinned }) => pinned === buildId).length,
        activities: runs.flatMap(({ activitiesOn }) => activitiesOn).filter((build) => build === buildId).length,
      };
    },
  };
}
