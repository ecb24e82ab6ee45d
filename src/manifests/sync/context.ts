import type { Problem } from '../../core/problem.js';
import { isLocalConfig, namesakesFirst, type Path, problemAt, type Resource } from '../krm/index.js';
import { isCopy, isEmitted, MARK, namesOf } from '../labels.js';
import type { Find } from './package.js';
import type { ReadSpec } from './sync.js';

/** What every reader of a package shares. */
export interface Context extends ReadSpec {
  readonly sync: Resource;
  /** The Kubernetes namespace of the Jobs. */
  readonly namespace: string;
  /** What the user wrote for the cluster, in any namespace. */
  readonly written: readonly Resource[];
  /** Those of `written` that are in `namespace`. */
  readonly local: readonly Resource[];
  readonly namespaceOf: (resource: Resource) => string;
  readonly find: Find;
  /** A problem in the `TemporalSync`. */
  readonly atSync: (path: Path, message: string, mend: string) => Problem;
  readonly problems: Problem[];
  readonly warnings: Problem[];
  /** What can be read, but hardly as its author meant. These are errors, except in a commit that has been deployed. */
  readonly misread: Problem[];
}

export function openContext(
  resources: readonly Resource[],
  sync: Resource,
  read: ReadSpec,
  destination: string | undefined,
  problems: Problem[],
): Context {
  const written = resources.filter(isWritten);
  const named = new Set(written.flatMap((resource) => resource.namespace ?? []));
  // kustomize sets its namespace on the items but not on a function's config.
  const namespace = sync.namespace ?? destination ?? (named.size === 1 ? [...named][0] : undefined) ?? '';
  if (namespace === '') {
    const message = 'is missing, so the Jobs have nowhere to run.';
    problems.push(problemAt(sync, ['metadata', 'namespace'], message, 'Set it, or pass --namespace.'));
  }
  const namespaceOf = (resource: Resource) => resource.namespace ?? destination ?? namespace;
  const local = written.filter((resource) => namespaceOf(resource) === namespace);
  const index = new Map<string, Resource>();
  for (const resource of local) for (const name of namesOf(resource)) index.set(`${resource.kind}/${name}`, resource);
  // A present name outranks another object's former one.
  for (const resource of namesakesFirst(local)) index.set(`${resource.kind}/${resource.name}`, resource);
  const find: Find = (kind, name) => (typeof name === 'string' ? index.get(`${kind}/${name}`) : undefined);
  const atSync: Context['atSync'] = (path, message, mend) => problemAt(sync, path, message, mend);
  return { ...read, sync, atSync, namespace, written, local, namespaceOf, find, problems, warnings: [], misread: [] };
}

function isWritten(resource: Resource): boolean {
  if (isCopy(resource) || isEmitted(resource)) return false;
  const { annotations, kind } = resource;
  return (
    !isLocalConfig(resource) || MARK.template in annotations || (kind === 'Deployment' && MARK.worker in annotations)
  );
}

/** The Jobs' Role reaches one namespace, so a worker elsewhere could never be retired. */
export function checkNamespace({ namespace, namespaceOf, problems }: Context, resource: Resource): boolean {
  if (namespace === '' || namespaceOf(resource) === namespace) return true;
  const message = `is "${namespaceOf(resource)}", but the TemporalSync's Jobs reach only "${namespace}".`;
  const mend = 'Put both in one namespace, or give this worker a package of its own.';
  problems.push(problemAt(resource, ['metadata', 'namespace'], message, mend));
  return false;
}
