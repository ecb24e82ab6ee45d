import { append } from '../../../core/groups.js';
import type { Connection } from '../../../core/intent.js';
import { type Path, problemAt, type Resource, valueAt } from '../../../manifests/krm/index.js';
import { MARK, PREPARE_WAVE, WAVE } from '../../../manifests/labels.js';
import type { PackageConnections } from '../../../manifests/sync/connections.js';
import { type Context, checkNamespace } from '../../../manifests/sync/context.js';
import { deploymentName } from '../../../manifests/sync/fields.js';
import { didYouMean } from '../../../manifests/sync/validate.js';
import { checkMoves } from '../moves/manifest.js';
import { type Attachments, findAttachments } from '../pods/manifest/attachments.js';
import { isManaged, readManaged } from '../pods/manifest/managed.js';
import { checkControllerFields, checkStatedBuildIds } from '../pods/manifest/unstable.js';
import { CONTROLLER_IDENTITIES } from '../retirement/schema.js';
import { checkGroups } from '../rollout/group-manifest.js';
import { routingOf } from '../rollout/manifest.js';
import type { ControllerWorker, ManagedWorker, Worker } from '../types.js';
import { sunsetOf } from '../versions/manifest.js';
import { controllerKey, isControllerWorker, readController } from './controller.js';
import { type Entry, entryOf, type Scopes, scopeOf } from './policy.js';
import { workerEntries } from './schema.js';

interface Found {
  readonly worker: Worker;
  readonly connection: Connection;
  readonly managed?: ManagedWorker<Resource>;
  readonly controller?: ControllerWorker<Resource>;
}

/** Reduces the three kinds of worker to what we may do for each, in the order of their keys. */
export function readWorkers(context: Context, connections: PackageConnections, scopes: Scopes) {
  const { broken, problems } = context;
  const declared = new Map<string, Resource[]>();
  for (const resource of context.written) {
    if (isManaged(resource)) append(declared, resource.annotations[MARK.worker] ?? '', resource);
    else if (isControllerWorker(resource)) append(declared, controllerKey(resource), resource);
  }
  const attachments = findAttachments(context, new Set([...declared.values()].flat().filter(isManaged)));
  const entries = workerEntries(context);

  function read(key: string): Found | undefined {
    const resources = declared.get(key) ?? [];
    if (!resources.map((resource) => checkNamespace(context, resource)).every(Boolean)) return undefined;
    if (broken.has('defaults') || (entries.has(key) && !entries.get(key))) return undefined;
    const entry = entryOf(context, ['workers', key], entries.get(key) ?? {});
    for (const resource of resources) checkWave(context, resource);
    const [first, second] = resources;
    if (!first) {
      if (entry.fields.external) return readExternalWorker(context, key, entry, scopes);
      const mend =
        didYouMean(key, declared.keys()) ??
        `Annotate its Deployment with ${MARK.worker}: ${key}, or set external: true.`;
      problems.push(
        entry.at(
          [],
          'matches no Deployment and no controller resource, so nothing in the package runs this worker.',
          mend,
        ),
      );
    } else if (entry.own.external) {
      const message = `is true, but ${first.kind} ${first.name} belongs to this worker.`;
      problems.push(entry.at(['external'], message, 'Remove external, or take that resource out of the worker.'));
    } else if (resources.every(isManaged))
      return readManagedWorker(context, key, entry, scopes, attachments, resources);
    else if (second) {
      const mend = `Keep one, or give each its own ${MARK.worker} annotation.`;
      problems.push(problemAt(second, [], `is the worker "${key}", and so is ${first.kind} ${first.name}.`, mend));
    } else return readControllerWorker(context, key, entry, connections, first);
    return undefined;
  }

  const found = [...new Set([...declared.keys(), ...entries.keys()])].sort().flatMap((key) => read(key) ?? []);
  checkDistinct(context, found);
  checkStatedBuildIds(context);
  const withEntries = found.map(({ worker }) => ({
    worker,
    entry: entryOf(context, ['workers', worker.key], entries.get(worker.key) ?? {}),
  }));
  for (const { worker, entry } of withEntries) checkMoves(context, entry, worker);
  // A worker that could not be read would seem to be missing from its group.
  if (problems.length === 0) checkGroups(context, withEntries);
  return {
    workers: found.map(({ worker }) => worker),
    managed: found.flatMap(({ managed }) => managed ?? []),
    controllers: found.flatMap(({ controller }) => controller ?? []),
  };
}

function checkWave({ spec, warnings }: Context, resource: Resource): void {
  if (spec.engine !== 'argocd' || !(Number(resource.annotations[WAVE]) <= PREPARE_WAVE)) return;
  const message =
    'starts these pods before the prepare Job has created their Temporal namespace and made room for their version.';
  warnings.push(problemAt(resource, ['metadata', 'annotations', WAVE], message, 'Use wave 0 or later.'));
}

function common({ fields }: Entry, actAs: readonly string[] = []) {
  return {
    actAs: fields.actAs ?? actAs,
    takeOverFrom: fields.takeOverFrom ?? [],
    follower: fields.follower ?? false,
    deletionPolicy: fields.deletionPolicy ?? 'delete',
    moves: fields.moves?.length ? fields.moves : undefined,
    suspend: fields.suspend?.length ? fields.suspend : undefined,
  };
}

/** All but the build of a worker that its entry describes. */
function fromEntry(context: Context, key: string, entry: Entry, scopes: Scopes, routes: boolean): Found | undefined {
  const scope = scopeOf(context, entry, scopes);
  const name = entry.fields.deploymentName ?? `${context.namespace}/${key}`;
  if (!deploymentName.safeParse(name).success) {
    const message = 'is needed, because Temporal would refuse the default, <namespace>/<key>.';
    context.problems.push(entry.at(['deploymentName'], message, 'Set it to a short name without "." or ":".'));
  }
  const policy = {
    ...common(entry),
    sunset: sunsetOf(context, entry, 1),
    routing: routes && !entry.fields.follower ? routingOf(context, entry) : undefined,
  };
  if (!scope) return undefined;
  const { connection, temporalNamespace } = scope;
  return {
    connection,
    worker: { key, connection: connection.name, temporalNamespace, deploymentName: name, ...policy },
  };
}

function refuse({ problems }: Context, { own, at }: Entry, paths: readonly Path[], why: string): void {
  for (const path of paths) {
    if ((valueAt(own, path) ?? false) !== false) problems.push(at(path, why, 'Remove it here.'));
  }
}

function refuseManagedFields(context: Context, entry: Entry): void {
  const why = 'is only for a managed worker, whose annotated Deployment is in this package.';
  refuse(context, entry, [['migrate'], ['buildIdIgnores'], ['sunset', 'drainingReplicas']], why);
}

function warnUnrouted({ warnings }: Context, { own, fields, at }: Entry, why: string, mend: string): void {
  if (fields.follower) return;
  for (const field of ['rollout', 'rollback'] as const) {
    if (own[field]) warnings.push(at([field], `has no effect, because ${why}.`, mend));
  }
}

function readExternalWorker(context: Context, key: string, entry: Entry, scopes: Scopes): Found | undefined {
  const { buildId } = entry.fields;
  refuseManagedFields(context, entry);
  if (buildId === undefined) warnUnrouted(context, entry, 'no build is named to route to', 'Set buildId.');
  const found = fromEntry(context, key, entry, scopes, buildId !== undefined);
  return found && { ...found, worker: { ...found.worker, buildId } };
}

function readManagedWorker(
  context: Context,
  key: string,
  entry: Entry,
  scopes: Scopes,
  attachments: Attachments,
  deployments: readonly Resource[],
): Found | undefined {
  const found = fromEntry(context, key, entry, scopes, true);
  const facts = readManaged(context, key, entry, attachments, deployments, found?.connection);
  if (!found || !facts) return undefined;
  const { buildId, templates: sources } = facts;
  const { migrate = false, buildIdIgnores = [] } = entry.fields;
  if (context.spec.dryRun && !migrate && found.worker.routing) {
    const message = `is true, so no traffic moves to the versioned pods of "${key}", though they replace its Deployment.`;
    const mend = 'If that Deployment is live and unversioned, set migrate: true.';
    context.warnings.push(context.atSync(['spec', 'dryRun'], message, mend));
  }
  const scalers = sources.flatMap((template) => template.scalers);
  for (const scaler of migrate ? scalers : []) {
    const message =
      'scales only the versioned pods, so the unversioned Deployment keeps its size while migrate is true.';
    context.warnings.push(problemAt(scaler, [], message, 'Remove migrate once the first version is Current.'));
  }
  const { connection } = found;
  const budgets = attachments.budgets.get(key) ?? [];
  const attached = [...scalers, ...budgets].map(({ kind, name }) => `${kind}/${name}`).sort();
  const worker = {
    ...found.worker,
    buildId,
    pods: { deployments: facts.podSets, attached, images: facts.images, migrate },
  };
  const isBuildIdStated = entry.fields.buildId !== undefined;
  const managed = { worker, buildId, isBuildIdStated, buildIdIgnores, connection, deployments: sources, budgets };
  return { worker, connection, managed };
}

const FROM_RESOURCE: readonly Path[] = [
  ['connection'],
  ['temporalNamespace'],
  ['deploymentName'],
  ['buildId'],
  ['sunset', 'scaledownDelay'],
  ['sunset', 'deleteDelay'],
];

function readControllerWorker(
  context: Context,
  key: string,
  entry: Entry,
  connections: PackageConnections,
  resource: Resource,
): Found | undefined {
  const { kind, name } = resource;
  refuse(context, entry, FROM_RESOURCE, `comes from ${kind} ${name}, so the worker’s entry cannot set it.`);
  refuseManagedFields(context, entry);
  const routes = entry.own.rollout !== undefined && !entry.fields.follower;
  if (!routes) warnUnrouted(context, entry, 'the controller routes this worker', 'Set rollout here to take that over.');
  const routing = routes ? routingOf(context, entry) : undefined;
  const facts = readController(context, connections, resource);
  if (!facts) return undefined;
  checkControllerFields(context, resource);
  if (routing && routing.rollout.strategy !== 'Manual') {
    if (facts.hasGate && !routing.rollout.gate) {
      const message = 'no longer holds traffic back, because the TemporalSync routes this worker.';
      context.warnings.push(
        problemAt(
          resource,
          ['spec', 'rollout', 'gate'],
          message,
          'Move it to rollout.gate in the worker’s entry in the TemporalSync.',
        ),
      );
    }
    if (context.spec.dryRun) {
      const message = `makes ${kind} ${name} Manual, so nobody moves its traffic while dryRun is true.`;
      context.warnings.push(entry.at(['rollout'], message, 'Turn dryRun off before its next build.'));
    }
  }
  const { connection } = facts;
  const sunset = { ...entry.fields.sunset, ...facts.delays };
  const worker: Worker = {
    key,
    connection: connection.name,
    ...facts.fields,
    ...common(entry, CONTROLLER_IDENTITIES),
    routing,
    sunset: sunsetOf(context, { ...entry, fields: { sunset } }, 0),
  };
  return { worker, connection, controller: { worker, resource, connection: facts.connectionResource } };
}

function checkDistinct({ sync, problems }: Context, found: readonly Found[]): void {
  const owners = new Map<string, string>();
  for (const { worker, connection } of found) {
    const id = JSON.stringify([connection.hostPort, worker.temporalNamespace, worker.deploymentName]);
    const owner = owners.get(id);
    if (owner === undefined) owners.set(id, worker.key);
    else {
      const message = `has the Worker Deployment "${worker.deploymentName}", and so has the worker "${owner}".`;
      const mend = 'Give each its own deploymentName, or make them one worker.';
      problems.push(problemAt(sync, ['spec', 'workers', worker.key], message, mend));
    }
  }
}
