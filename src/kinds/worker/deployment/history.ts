import { SECOND } from '../../../core/duration.js';
import type { WorkerEntry } from '../entry.js';
import type { Deployment, Version } from './facts.js';
import { type History, PARKED } from './state.js';

export function historyOf(deployment: Deployment, entry: Pick<WorkerEntry, 'abandoned'> | undefined): History {
  const recordOf = ({ buildId, lastCurrentAt }: Version) =>
    entry?.abandoned?.find((record) => record.buildId === buildId && record.lastCurrentAt === lastCurrentAt);
  const currents = deployment.versions
    .filter(({ buildId }) => buildId !== PARKED)
    .flatMap((version) => {
      const at = version.lastCurrentAt ?? guessLastCurrent(deployment, version);
      return at === undefined ? [] : [{ version, at }];
    })
    .sort((a, b) => b.at - a.at);
  const former = currents.filter(({ version }) => version.buildId !== deployment.current);
  const abandoned = former.filter((one) => {
    const { firstActivatedAt = 0, deactivatedAt = Number.POSITIVE_INFINITY } = one.version;
    if (recordOf(one.version)) return true;
    // Temporal's times show a rollback until the older build that took over is deleted, or becomes Current once more.
    const next = currents[currents.indexOf(one) - 1];
    return (
      next !== undefined && next.at <= deactivatedAt && (next.version.firstActivatedAt ?? next.at) < firstActivatedAt
    );
  });
  return {
    formerCurrents: former.map(({ version }) => version),
    abandoned: new Set(abandoned.map(({ version }) => version)),
    noted: new Set(abandoned.map(({ version }) => version).filter((version) => recordOf(version)?.isNoted)),
  };
}

/**
 * Temporal 1.29 forgets that a version was Current when it demotes it, and an upgrade does not bring that back. Such a
 * version counts as Current up to its demotion if a newer build took over from it, or if Current was unset just then.
 * A build that only ever ramped fits neither, and nor does any in a deployment that has never had a Current.
 */
function guessLastCurrent(deployment: Deployment, { firstActivatedAt, deactivatedAt }: Version): number | undefined {
  if (firstActivatedAt === undefined || deactivatedAt === undefined) return undefined;
  if (deployment.current === undefined && deployment.currentChangedAt === undefined) return undefined;
  // A server that remembers an earlier Current would have remembered this one, so only a ramp ended then.
  if (deployment.versions.some(({ lastCurrentAt = deactivatedAt }) => lastCurrentAt <= deactivatedAt - SECOND))
    return undefined;
  const tookOver = (other: Version) =>
    other.firstActivatedAt !== undefined &&
    other.firstActivatedAt > firstActivatedAt &&
    other.firstActivatedAt <= deactivatedAt &&
    (other.deactivatedAt ?? Number.POSITIVE_INFINITY) > deactivatedAt;
  const wasUnset = deployment.current === undefined && deployment.currentChangedAt === deactivatedAt;
  // A ramp may be cleared just after a promotion, and must not then look like the later Current.
  const remembered = deployment.versions.flatMap(({ lastCurrentAt }) => lastCurrentAt ?? []);
  return wasUnset || deployment.versions.some(tookOver) ? Math.min(deactivatedAt, ...remembered) - 1 : undefined;
}

/** The former Currents that are fit to go back to, latest first. */
export function goodBuilds({ formerCurrents, abandoned }: History): Version[] {
  return formerCurrents.filter((version) => !abandoned.has(version));
}

/** What the ledger keeps of it. `rejected` is a build whose gate or check has failed. */
export function abandonedRecords(history: History, rejected?: string): WorkerEntry['abandoned'] {
  return history.formerCurrents
    .filter((version) => history.abandoned.has(version) || version.buildId === rejected)
    .map((version) => ({
      buildId: version.buildId,
      lastCurrentAt: version.lastCurrentAt,
      isNoted: history.noted.has(version) || undefined,
    }));
}
