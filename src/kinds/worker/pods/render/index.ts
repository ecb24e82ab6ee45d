import { LABEL } from '../../../../core/labels.js';
import { type Changes, keep, neverRemove } from '../../../../manifests/edits/marks.js';
import { mergeOutput } from '../../../../manifests/edits/merge.js';
import { isClusterWide, isForPods, needsFinder } from '../../../../manifests/edits/needs.js';
import {
  type Edit,
  isLocalConfig,
  isOurNamespace,
  LOCAL_CONFIG,
  type Resource,
  valueAt,
} from '../../../../manifests/krm/index.js';
import { HELM_HOOK, HOOK, isCopy, MARK } from '../../../../manifests/labels.js';
import { CLUSTER_CONNECTION } from '../../../../manifests/sync/connections.js';
import { withRestoredCopies } from '../../restored/render.js';
import type { Package } from '../../types.js';
import { usersIn } from '../manifest/pod-templates.js';
import { configMapsOf, copiesOf, expressionsOf, isUnversioned, UNVERSIONED } from './copies.js';
import { isTornDown, versionOf } from './version.js';

const STRATEGY = ['spec', 'rollout', 'strategy'];

/** Adds the edits that workers need to `changes`, and gives what turns the edited resources into the output. */
export function patchWorkers(pkg: Package, changes: Changes): (resources: readonly Resource[]) => Resource[] {
  const ofGit = pkg.managed.flatMap((managed) => copiesOf(versionOf(pkg.intent, managed)));
  const copies = withRestoredCopies(pkg, ofGit);
  withholdTemplates(pkg, changes);
  patchControllers(pkg, changes);

  // Old versions still need these after Git has stopped naming them.
  const needsOf = needsFinder(pkg);
  const users = [...copies, ...pkg.controllers.map(({ resource }) => resource)].flatMap(usersIn);
  // The controller gives every pod the Secrets of its connection.
  const connections = pkg.controllers.map(
    ({ worker, connection }) =>
      connection?.value.spec ?? pkg.intent.connections.find(({ name }) => name === worker.connection),
  );
  const needed = [...users, ...connections].flatMap((user) => [...needsOf(user)]);
  const tornDown = areTornDown(pkg);
  for (const resource of new Set([...needed, ...mayBeNeeded(pkg, changes)]))
    keep(pkg, changes, resource, (own) => neverRemove(own, tornDown));
  return (resources) => mergeOutput(resources, isCopy, copies);
}

/** A render sees one commit, so it cannot know what the versions of earlier ones need, or whether there are any. */
function mayBeNeeded({ resources, find, sync, jobs }: Package, changes: Changes): Resource[] {
  // No cleanup would delete them.
  if (valueAt(sync.value, ['spec', 'jobs', 'role']) === 'none') return [];
  // A hook comes and goes by its own rules, and no pod can name what has only a `generateName`.
  const isPassing = ({ name, annotations }: Resource) => name === '' || HOOK in annotations || HELM_HOOK in annotations;
  // SOPS would refuse to open its file after any edit.
  const isSealed = ({ value }: Resource) => jobs.mayBeInPlace && 'sops' in value;
  return resources
    .filter((one) => isForPods(one) && (isClusterWide(one) || find(one.kind, one.name) === one))
    .filter((one) => !isPassing(one) && !isSealed(one) && !isLocalConfig(changes.apply(one)));
}

function withholdTemplates({ resources, managed, shared }: Package, changes: Changes): void {
  const templates = new Set<Resource>();
  const applied = new Set(shared);
  for (const version of managed) {
    const { worker, deployments, budgets } = version;
    const originals = [...deployments.map(({ deployment }) => deployment), ...configMapsOf(version), ...budgets];
    // The original's autoscaler stays out even while migrating. Its Deployment's selector cannot be changed and also
    // matches the versioned pods, and Kubernetes stops both of two HPAs that cover one pod.
    for (const resource of [...originals, ...deployments.flatMap(({ scalers }) => scalers)]) templates.add(resource);
    if (!worker.pods?.migrate) continue;
    for (const resource of originals) applied.add(resource);
    for (const budget of budgets) {
      if (expressionsOf(budget).some(isUnversioned)) continue;
      changes.add(budget, { op: 'append', path: ['spec', 'selector', 'matchExpressions'], value: UNVERSIONED });
    }
  }
  for (const resource of resources) {
    if (templates.has(resource) && !applied.has(resource)) {
      if (!isLocalConfig(resource)) changes.annotate(resource, { [LOCAL_CONFIG]: 'true', [MARK.template]: 'true' });
    } else if (MARK.template in resource.annotations && !isOurNamespace(resource)) {
      changes.annotate(resource, { [LOCAL_CONFIG]: undefined, [MARK.template]: undefined });
    }
  }
}

/** For objects that workers may share. */
function areTornDown({ intent }: Package): boolean {
  return intent.teardown && intent.workers.every((worker) => isTornDown(intent, worker));
}

/** The controller's finalizer deletes versions that still drain, so the engine must never prune its resources. */
function patchControllers(pkg: Package, changes: Changes): void {
  const { intent, controllers } = pkg;
  const own: Edit = { op: 'set', path: ['metadata', 'labels', LABEL.sync], value: intent.name };
  for (const resource of new Set(
    controllers.flatMap(({ resource, connection }) => [resource, connection ?? resource]),
  )) {
    // The label lets the Jobs delete an object, and a ClusterConnection may serve other packages too.
    if (resource.kind !== CLUSTER_CONNECTION) changes.add(resource, own);
    changes.annotate(resource, neverRemove(resource.annotations, areTornDown(pkg)));
  }
  for (const { worker, resource } of controllers) {
    const strategy = valueAt(resource.value, STRATEGY);
    const former = resource.annotations[MARK.formerStrategy];
    if (worker.routing && strategy !== 'Manual') {
      changes.add(resource, { op: 'set', path: STRATEGY, value: 'Manual' });
      changes.annotate(resource, { [MARK.formerStrategy]: String(strategy ?? 'AllAtOnce') });
    } else if (!worker.routing && former !== undefined) {
      // Else an in-place render would leave it Manual, with nobody to route it.
      if (strategy === 'Manual') changes.add(resource, { op: 'set', path: STRATEGY, value: former });
      changes.annotate(resource, { [MARK.formerStrategy]: undefined });
    }
  }
}
