import { labelValue } from '../../../core/names.js';
import { requireFact } from '../../../core/require-fact.js';
import type { Context, Read } from '../types.js';
import type { OwnedObject } from './facts.js';

/** Every worker's plan looks through the same list, so it is sorted by deployment once. */
const sortedLists = new WeakMap<object, Map<string, OwnedObject[]>>();

const WHAT = 'the package’s Deployments';

function inWholeList({ look }: Context, deploymentName: string): readonly OwnedObject[] {
  const all = requireFact(look({ type: 'copies' }), WHAT) ?? [];
  let sorted = sortedLists.get(all);
  if (!sorted) {
    sorted = new Map(all.map((copy) => [copy.deploymentName, []]));
    for (const copy of all) sorted.get(copy.deploymentName)?.push(copy);
    sortedLists.set(all, sorted);
  }
  return sorted.get(deploymentName) ?? [];
}

/** The package's copies are listed once for all workers. A worker that writes asks again for its own alone. */
export function copiesRead(context: Context, deploymentName: string): Read<'copies'> {
  if (!context.writing) return { type: 'copies' };
  const isLabelled = !inWholeList(context, deploymentName).some(({ relabelled }) => relabelled);
  const label = isLabelled ? deploymentLabel(context.intent.namespace, deploymentName) : undefined;
  return { type: 'copies', deploymentName, label };
}

export function copiesOfDeployment(context: Context, deploymentName: string): readonly OwnedObject[] {
  if (!context.writing) return inWholeList(context, deploymentName);
  return requireFact(context.look<'copies'>(copiesRead(context, deploymentName)), WHAT) ?? [];
}

/** The value of `DEPLOYMENT_LABEL` on a deployment's copies. It is part of their selectors, so it never changes. */
export function deploymentLabel(kubernetesNamespace: string, deploymentName: string): string {
  const prefix = `${kubernetesNamespace}/`;
  return labelValue(deploymentName.slice(deploymentName.startsWith(prefix) ? prefix.length : 0));
}
