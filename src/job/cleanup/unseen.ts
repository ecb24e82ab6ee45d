// Only a version's Deployments say what its pods need. If someone deletes one, `restore` brings it back, but not its Secrets.
import { addressOf } from '../../core/context.js';
import { groupBy } from '../../core/groups.js';
import type { Strings } from '../../core/labels.js';
import type { Intent, Ledger } from '../../kinds/index.js';
import { COPY_ANNOTATION } from '../../manifests/labels.js';

type Entry = Ledger['workers'][string];

const placeOf = (
  { temporalNamespace, deploymentName }: Record<'temporalNamespace' | 'deploymentName', string | undefined>,
  buildId?: string,
) => JSON.stringify([temporalNamespace, deploymentName, buildId]);

/** Why a version may need more than the `deployments`, given by their annotations, show. It follows "because". */
export function whyNeedsAreUnseen(intent: Intent, ledger: Ledger, deployments: readonly Strings[]): string | undefined {
  const entries = Object.values(ledger.workers);
  const known = new Set(entries.map((entry) => placeOf(entry)));
  const unknown = intent.workers.find((worker) => worker.pods && !known.has(placeOf(worker)));
  if (unknown)
    return `the ledger does not say which versions of worker ${unknown.key} have work. It will once a sweep has read them from Temporal.`;

  const byVersion = groupBy(deployments, (marks) => {
    const temporalNamespace = marks[COPY_ANNOTATION.temporalNamespace];
    const deploymentName = marks[COPY_ANNOTATION.deploymentName];
    return placeOf({ temporalNamespace, deploymentName }, marks[COPY_ANNOTATION.buildId]);
  });
  for (const entry of entries)
    for (const { buildId, source } of entry.deployed ?? []) {
      const live = byVersion.get(placeOf(entry, buildId)) ?? [];
      if (live.some((marks) => source === undefined || marks[COPY_ANNOTATION.source] === source)) continue;
      return `${buildId} may still have work, and its Deployment${source ? ` ${source}` : ''}, which would show what it needs, is missing. ${howToMend(intent, entry, buildId)}, or delete by hand what you know to be unused.`;
    }
  return undefined;
}

function howToMend(intent: Intent, entry: Entry, buildId: string): string {
  const worker = intent.workers.find(
    (one) => one.pods && placeOf(one) === placeOf(entry) && addressOf(intent, one.connection) === entry.server,
  );
  const restore = `"temporal-gitops restore ${(worker ?? entry).key} PATH --build ${buildId}"`;
  if (!worker) return `Put the managed worker back in Git as it was and run ${restore}`;
  const isInGit = [worker, ...(worker.pods?.restored ?? [])].some((one) => one.buildId === buildId);
  return isInGit ? 'Sync' : `Run ${restore}`;
}
