// Only a version's Deployments say what its pods need. If someone deletes one, `restore` brings it back, but not its Secrets.
import { groupBy } from '../../core/groups.js';
import type { Strings } from '../../core/labels.js';
import type { Intent, Ledger } from '../../kinds/index.js';
import { COPY_ANNOTATION } from '../../manifests/labels.js';

/** Why a version may need more than the `deployments`, given by their annotations, show. It follows "because". */
export function whyNeedsAreUnseen(intent: Intent, ledger: Ledger, deployments: readonly Strings[]): string | undefined {
  if (ledger.installation === undefined && intent.workers.some(({ pods }) => pods))
    return 'there is no ledger to say which versions have work. The next sweep writes it.';

  const byVersion = groupBy(deployments, (marks) =>
    JSON.stringify(
      (['temporalNamespace', 'deploymentName', 'buildId'] as const).map((one) => marks[COPY_ANNOTATION[one]]),
    ),
  );
  for (const { key, temporalNamespace, deploymentName, deployed = [] } of Object.values(ledger.workers))
    for (const { buildId, source } of deployed) {
      const live = byVersion.get(JSON.stringify([temporalNamespace, deploymentName, buildId])) ?? [];
      if (live.some((marks) => source === undefined || marks[COPY_ANNOTATION.source] === source)) continue;
      const worker = intent.workers.find((one) => one.key === key && one.pods);
      const restore = `"temporal-gitops restore ${key} PATH --build ${buildId}"`;
      const mend =
        worker?.buildId === buildId
          ? 'Sync'
          : worker
            ? `Run ${restore}`
            : `Put the managed worker back in Git and run ${restore}`;
      return `${buildId} may still have work, and its Deployment${source ? ` ${source}` : ''}, which would show what it needs, is missing. ${mend}, or delete by hand what you know to be unused.`;
    }
  return undefined;
}
