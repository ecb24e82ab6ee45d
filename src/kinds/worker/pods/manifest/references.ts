import { eachString, groupOf, type Path, problemAt, type Resource } from '../../../../manifests/krm/index.js';
import type { Context } from '../../../../manifests/sync/context.js';
import type { ManagedWorker } from '../../types.js';

const REFERENCE_FIELD = /(workload|target)Ref$/i;
/** The text is far cheaper to search than to parse. */
const MAY_REFER = /\bkind["']?\s*:\s*["']?Deployment\b|(workload|target)Ref/i;

/** Finds what names a managed Deployment. That Deployment is only a template, so the name leads nowhere in the cluster. */
export function checkReferences(context: Context, managed: readonly ManagedWorker<Resource>[]): void {
  const templates = managed.flatMap(({ worker, deployments }) => deployments.map((one) => ({ ...one, worker })));
  if (templates.length === 0) return;
  const workers = new Map(templates.map(({ deployment, worker }) => [deployment, worker]));
  const scaled = new Map(templates.flatMap(({ scalers, worker }) => scalers.map((scaler) => [scaler, worker])));
  for (const resource of context.local) {
    if (workers.has(resource) || resource === context.sync || !MAY_REFER.test(resource.text)) continue;
    for (const { path, deployment } of deploymentsNamedBy(context, resource)) {
      const worker = workers.get(deployment);
      // An autoscaler is copied with its worker, and then names the Deployments of its own version.
      if (!worker || scaled.get(resource) === worker) continue;
      const named = `names Deployment ${deployment.name}, which belongs to the managed worker "${worker.key}".`;
      if (runsPods(resource)) {
        const message = `${named} This ${resource.kind} and temporal-gitops cannot both run its pods.`;
        const mend = `Remove the ${resource.kind}, or remove the Deployment’s annotation and set external: true on the worker.`;
        // While migrating, the original Deployment is still applied, and its unversioned pods must go on running.
        (worker.pods?.migrate ? context.warnings : context.problems).push(problemAt(resource, path, message, mend));
      } else {
        const message = `${named} Each version runs in a Deployment of another name, so this has no effect on them.`;
        const mend =
          resource.kind === 'VerticalPodAutoscaler' ? 'Set the pods’ requests in Git.' : 'Select by label instead.';
        context.warnings.push(problemAt(resource, path, message, mend));
      }
    }
  }
}

/** The rollouts of Argo Rollouts and OpenKruise, and Flagger's canaries. */
function runsPods(resource: Resource): boolean {
  return resource.kind === 'Rollout' || (resource.kind === 'Canary' && groupOf(resource) === 'flagger.app');
}

function deploymentsNamedBy({ find, namespace }: Context, resource: Resource) {
  const found: { path: Path; deployment: Resource }[] = [];
  eachString(resource.value, (name, path, parent) => {
    if (path.at(-1) !== 'name' || (parent.namespace ?? namespace) !== namespace) return;
    const kind = parent.kind ?? (REFERENCE_FIELD.test(String(path.at(-2))) ? 'Deployment' : undefined);
    const deployment = kind === 'Deployment' ? find(kind, name) : undefined;
    if (deployment) found.push({ path: path.slice(0, -1), deployment });
  });
  return found;
}
