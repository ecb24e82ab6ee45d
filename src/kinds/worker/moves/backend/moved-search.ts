import type { Connections } from '../../../../clients/temporal/connections.js';
import { OPEN } from '../../../../clients/temporal/counts.js';
import { isCountable } from '../../../../core/names.js';
import {
  neverOn,
  PINNED,
  pinnedCounter,
  USED,
  unlessTooOld,
  VERSION,
  versionLiteral,
} from '../../deployment/backend/counts.js';
import { listRuns } from '../../deployment/backend/list-runs.js';
import { NO_PROBES } from '../../deployment/backend/runs.js';
import type { VersionRef } from '../../deployment/refs.js';
import type { RunRef } from '../facts.js';
import { originOf } from './pins.js';
import { placeOf } from './places.js';

// Finds our pins with no help from the ledger. A pinned run stays on one version unless somebody moves it, so for
// most versions a shared count of 0 settles the matter.

/** Each version adds four comparisons to a query. */
const VERSIONS_IN_A_COUNT = 50;
const PAGE = 20;
/** People move runs too, and every pass would look at all of those. */
const MOST_LOOKED_AT = 200;

const movedOnto = (version: string) => `(${VERSION} = ${version} AND ${neverOn(version)})`;
const movedOff = (version: string) => `(${USED} = ${version} AND ${VERSION} != ${version})`;

export function pinSearch(connections: Connections) {
  const either = (versions: readonly string[]) =>
    `(${versions.flatMap((one) => [movedOnto(one), movedOff(one)]).join(' OR ')}) AND ${NO_PROBES}`;
  const countStrays = pinnedCounter(connections, either, VERSIONS_IN_A_COUNT);
  const countUsers = pinnedCounter(connections, (versions) => `${USED} IN (${versions.join(', ')})`);
  const pagesOf = (ref: VersionRef, clause: string) =>
    listRuns(connections, ref, `${clause} AND ${PINNED} AND ${OPEN}`, PAGE);

  async function overrideOn(ref: VersionRef, run: RunRef) {
    const place = await placeOf(connections, ref, run);
    if (place?.override === undefined) return undefined;
    return { ...place, origin: await originOf(connections, ref, run, place.override) };
  }

  async function firstPin(ref: VersionRef, clause: string): Promise<string[]> {
    let seen = 0;
    for await (const page of pagesOf(ref, clause)) {
      const found = await Promise.all(page.map((run) => overrideOn(ref, run)));
      const builds = found.flatMap((one) => (one?.origin.by === 'us' && one.override) || []);
      seen += page.length;
      if (builds.length > 0 || seen >= MOST_LOOKED_AT) return builds;
    }
    return [];
  }

  return {
    async leads(ref: VersionRef): Promise<string[]> {
      // Such a version is never moved from, moved to or deleted.
      if (!isCountable(`${ref.deployment}:${ref.buildId}`)) return [];
      if (!(await countStrays(ref).catch(unlessTooOld))) return [];
      const found = await Promise.all([movedOnto, movedOff].map((side) => firstPin(ref, side(versionLiteral(ref)))));
      return [...new Set(found.flat())].sort();
    },

    async movedOff(ref: VersionRef): Promise<number> {
      if (!(await countUsers(ref).catch(unlessTooOld))) return 0;
      let runs = 0;
      for await (const page of pagesOf(ref, movedOff(versionLiteral(ref)))) {
        for (const one of await Promise.all(page.map((run) => overrideOn(ref, run)))) {
          if (!one || one.origin.by === 'others') continue;
          const from = one.origin.by === 'us' ? one.origin.from : one.origin.former;
          // A run that was moved twice with no task between comes back by way of the build in the middle.
          if (from === ref.buildId || one.served === ref.buildId) runs++;
        }
      }
      return runs;
    },

    /** How many activities a version still runs for workflows that were moved off it, by us or by a person. */
    async leftBehind(ref: VersionRef): Promise<number> {
      if (!(await countUsers(ref).catch(unlessTooOld))) return 0;
      let activities = 0;
      for await (const page of pagesOf(ref, movedOff(versionLiteral(ref)))) {
        const places = await Promise.all(page.map((run) => placeOf(connections, ref, run)));
        activities += places.flatMap((one) => one?.activitiesOn ?? []).filter((build) => build === ref.buildId).length;
      }
      return activities;
    },
  };
}
