import { defaultIdentity } from '../../core/names.js';
import { describeProblem, InputError, type Problem } from '../../core/problem.js';
import type { Intent, Package } from '../../kinds/index.js';
import { CREATION_ORDER, KINDS } from '../../kinds/registry.js';
import { digestOf, encodeIntent } from '../../stored/intent.js';
import { problemAt, type Resource } from '../krm/index.js';
import { HELM_HOOK, HOOK } from '../labels.js';
import { readConnections } from '../sync/connections.js';
import { type Context, openContext } from '../sync/context.js';
import { longestGap } from '../sync/cron.js';
import { withKindFields } from '../sync/schema.js';
import { findSync, readSpec } from '../sync/sync.js';
import { misreadIn } from './misread.js';
import { checkDerived, checkKinds } from './typos.js';

export const SYNC_SCHEMA = withKindFields(KINDS.map(({ manifest }) => manifest.syncFields));

interface ReadOptions {
  /** Where resources that name no Kubernetes namespace go. */
  readonly namespace?: string | undefined;
  /** The commit that is rendered, where the engine tells it. */
  readonly commit?: string | undefined;
  /** A KRM function's config, which may be the `TemporalSync`. */
  readonly functionConfig?: Resource | undefined;
  /** It is an earlier commit, which cannot be mended any more. So it is read as the release that deployed it did. */
  readonly isPast?: boolean | undefined;
}

/** What a package asks for, whether or not it was rendered before. Throws every problem at once. */
export function readIntent(given: readonly Resource[], options: ReadOptions = {}): Package {
  const resources = withStandInsFirst(given);
  const { functionConfig } = options;
  const problems = checkKinds(functionConfig ? [functionConfig, ...resources] : resources);
  const sync = findSync(resources, functionConfig, problems);
  const context = openContext(resources, sync, readSpec(SYNC_SCHEMA, sync, problems), options.namespace, problems);
  const { spec, namespace } = context;
  problems.push(...checkDerived(resources));

  const reading = { ...context, resources, connections: readConnections(context) };
  const [ofIntent, ofPackage] = [{}, {}];
  for (const { manifest } of CREATION_ORDER) {
    const { intent, ...rest } = manifest.fromGit(reading, ofIntent);
    Object.assign(ofIntent, intent);
    Object.assign(ofPackage, rest);
  }
  if (!options.isPast) problems.push(...[...new Set([sync, ...resources])].flatMap(misreadIn), ...context.misread);
  if (problems.length > 0) throw new InputError(...distinct(problems));

  const intent: Intent = {
    ...(ofIntent as Intent),
    name: sync.name,
    namespace,
    identity: spec.identity ?? defaultIdentity(namespace, sync.name),
    dryRun: spec.dryRun,
    hookTimeout: spec.hookTimeout,
    sweepInterval: longestGap(spec.schedule),
    teardown: spec.teardown,
    connections: reading.connections.all,
    cloud: spec.cloud,
    pushgateway: spec.pushgateway ?? undefined,
    notifications: spec.notifications?.length ? spec.notifications : undefined,
  };
  const text = encodeIntent(intent);
  return {
    ...(ofPackage as Package),
    intent,
    warnings: distinct([...context.warnings, ...teardownWarnings(context)]),
    resources,
    sync,
    stored: { text, digest: digestOf(text) },
    jobs: {
      image: spec.image,
      engine: spec.engine,
      schedule: spec.schedule,
      patches: spec.jobPatches ?? [],
      commit: options.commit,
    },
    find: context.find,
  };
}

/**
 * A chart may have a hook that stands in for an ordinary resource until that is installed. Of two namesakes, a reference
 * means the later one and Argo CD keeps the later one, so that must be the ordinary one.
 */
function withStandInsFirst(resources: readonly Resource[]): readonly Resource[] {
  const isHook = ({ annotations }: Resource) => HELM_HOOK in annotations || HOOK in annotations;
  const idOf = ({ kind, name }: Resource) => `${kind}/${name}`;
  const ordinary = new Set(resources.filter((resource) => !isHook(resource)).map(idOf));
  const standsIn = (resource: Resource) => isHook(resource) && ordinary.has(idOf(resource));
  return [...resources.filter(standsIn), ...resources.filter((resource) => !standsIn(resource))];
}

function teardownWarnings({ spec, sync, namespace }: Context): Problem[] {
  if (!spec.teardown || spec.engine !== 'plain') return [];
  const mend = `Before deleting the package, run: temporal-gitops apply --intent ${namespace}/${sync.name} --phase teardown`;
  return [problemAt(sync, ['spec', 'teardown'], 'emits no Job, because only Argo CD has a hook for deletion.', mend)];
}

/** A fault in `defaults` is met once for each worker. */
function distinct(problems: readonly Problem[]): Problem[] {
  return [...new Map(problems.map((problem) => [describeProblem(problem), problem])).values()];
}
