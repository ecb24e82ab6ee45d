import type { Intent, OrphanRule } from '../../core/intent.js';
import { COPY_ANNOTATION } from '../../core/names.js';
import { isCopy, type Package } from '../../core/package.js';
import { describeProblem, InputError, type Problem } from '../../core/problem.js';
import { readNamespaces } from '../../kinds/namespace/manifest/index.js';
import { readConnections } from '../../kinds/worker/manifest/controller.js';
import { readWorkers } from '../../kinds/worker/manifest/index.js';
import { entryOf, type Scopes, scopeOf, sunsetOf } from '../../kinds/worker/manifest/policy.js';
import { sharedConfigMaps } from '../../kinds/worker/manifest/ties.js';
import { digestOf, encodeIntent } from '../../stored/intent.js';
import { problemAt, type Resource } from '../krm/index.js';
import { type Context, openContext } from '../sync/context.js';
import { findSync, readSpec } from '../sync/sync.js';
import { checkAnnotations, checkDerived, checkKinds, withheldControllers } from './typos.js';

interface ReadOptions {
  /** Where resources that name no Kubernetes namespace go. */
  readonly namespace?: string | undefined;
  /** A KRM function's config, which may be the `TemporalSync`. */
  readonly functionConfig?: Resource | undefined;
}

/** What a package asks for, whether or not it was rendered before. Throws every problem at once. */
export function readIntent(resources: readonly Resource[], options: ReadOptions = {}): Package<Resource> {
  const { functionConfig } = options;
  const problems = checkKinds(functionConfig ? [functionConfig, ...resources] : resources);
  const sync = findSync(resources, functionConfig, problems);
  const context = openContext(resources, sync, readSpec(sync, problems), options.namespace, problems);
  const { spec, namespace } = context;
  checkAnnotations(context);
  problems.push(...checkDerived(resources));

  const connections = readConnections(context);
  const { namespaces, problems: faults } = readNamespaces(resources, {
    connections: connections.all,
    cloud: spec.cloud,
  });
  problems.push(...faults);
  const declared = namespaces.filter((declaration) => !('absentId' in declaration && declaration.absentId));
  // Workers know a Cloud namespace by a longer name than Git has.
  const only = declared.length === 1 && declared[0]?.backend === 'self-hosted' ? declared[0].name : undefined;
  const scopes = { connections: connections.all, defaultNamespace: only };
  const { workers, managed, controllers } = readWorkers(context, connections, scopes);
  const orphans = readOrphans(context, scopes);
  if (problems.length > 0) throw new InputError(...distinct(problems));

  const intent: Intent = {
    name: sync.name,
    namespace,
    identity: spec.identity ?? `temporal-gitops/${namespace}/${sync.name}`,
    dryRun: spec.dryRun,
    hookTimeout: spec.hookTimeout,
    teardown: spec.teardown,
    connections: connections.all,
    cloud: spec.cloud,
    workers,
    orphans,
    namespaces,
    namespaceDeletion: spec.namespaces,
    pushgateway: spec.pushgateway ?? undefined,
  };
  const text = encodeIntent(intent);
  return {
    intent,
    warnings: distinct([
      ...context.warnings,
      ...teardownWarnings(context),
      ...copiesWithoutSource(context, resources),
      ...withheldControllers(resources),
    ]),
    resources,
    sync,
    stored: { text, digest: digestOf(text) },
    jobs: { image: spec.image, engine: spec.engine, schedule: spec.schedule, patches: spec.jobPatches ?? [] },
    managed,
    controllers,
    shared: sharedConfigMaps(
      context,
      managed.flatMap(({ deployments }) => deployments),
    ),
    find: context.find,
  };
}

function readOrphans(context: Context, scopes: Scopes): OrphanRule[] {
  if (context.broken.has('defaults')) return [];
  return (context.spec.orphans ?? []).flatMap(({ match, after, actAs, ...place }, index) => {
    const entry = entryOf(context, ['orphans', index], place);
    if (/^\*+$/.test(match)) {
      const message = 'matches every Worker Deployment in the namespace, other teams’ too.';
      context.warnings.push(entry.at(['match'], message, `Narrow it, such as to ${context.namespace}/*.`));
    }
    const scope = scopeOf(context, entry, scopes);
    const sunset = sunsetOf(context, entry, 0);
    return scope ? { ...scope, connection: scope.connection.name, match, after, actAs, sunset } : [];
  });
}

function teardownWarnings({ spec, sync, namespace }: Context): Problem[] {
  if (!spec.teardown || spec.engine !== 'plain') return [];
  const mend = `Before deleting the package, run: temporal-gitops apply --intent ${namespace}/${sync.name} --phase teardown`;
  return [problemAt(sync, ['spec', 'teardown'], 'emits no Job, because only Argo CD has a hook for deletion.', mend)];
}

/** Output that lost its templates on the way, as after `kustomize build`, reads as workers that left Git. */
function copiesWithoutSource({ find }: Context, resources: readonly Resource[]): Problem[] {
  return resources
    .filter((resource) => resource.kind === 'Deployment' && isCopy(resource))
    .filter((copy) => !find('Deployment', copy.annotations[COPY_ANNOTATION.source]))
    .map((copy) =>
      problemAt(
        copy,
        [],
        'was copied from a Deployment that is not in the package, so it counts as having left Git.',
        'If that is not meant, render from the source and not from applied output.',
      ),
    );
}

/** A fault in `defaults` is met once for each worker. */
function distinct(problems: readonly Problem[]): Problem[] {
  return [...new Map(problems.map((problem) => [describeProblem(problem), problem])).values()];
}
