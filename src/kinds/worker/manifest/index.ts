import type { Problem } from '../../../core/problem.js';
import { problemAt, type Resource } from '../../../manifests/krm/index.js';
import { COPY_ANNOTATION, isCopy } from '../../../manifests/labels.js';
import type { Context } from '../../../manifests/sync/context.js';
import type { KindManifest, KindRender } from '../../kind.js';
import { configMapsOf as configMapsUsedBy, isScaler, sharedConfigMaps } from '../pods/manifest/attachments.js';
import { checkContradictions } from '../pods/manifest/contradictions.js';
import { checkReferences } from '../pods/manifest/references.js';
import { untrustedServer } from '../pods/manifest/server-ca.js';
import { configMapsOf } from '../pods/render/copies.js';
import { patchWorkers } from '../pods/render/index.js';
import { readRestored, withRestored } from '../restored/manifest.js';
import { ofKind } from '../restored/objects.js';
import { isRestoredDeployment } from '../restored/render.js';
import { documentSchema, KIND } from '../restored/schema.js';
import type { OrphanRule, RestoredVersion, WorkerTypes } from '../types.js';
import { sunsetOf } from '../versions/manifest.js';
import { entryOf, type Scopes, scopeOf } from './policy.js';
import { fieldsOf, syncFields } from './schema.js';
import { checkAnnotations, withheldControllers } from './typos.js';
import { readWorkers } from './workers.js';

export const manifest: KindManifest<WorkerTypes> = {
  resourceKinds: [KIND],
  schemas: { [KIND]: documentSchema },
  syncFields,
  fromGit(reading, { namespaces = [] }) {
    checkAnnotations(reading);
    const declared = namespaces.filter((one) => !('absentId' in one && one.absentId));
    // Workers know a Cloud namespace by a longer name than Git has.
    const only = declared.length === 1 && declared[0]?.backend === 'self-hosted' ? declared[0].name : undefined;
    const scopes = { connections: reading.connections.all, defaultNamespace: only };
    const { workers, managed, controllers } = readWorkers(reading, reading.connections, scopes);
    const restored = readRestored(reading, managed);
    checkReferences(reading, managed);
    checkContradictions(reading, managed);
    reading.warnings.push(...managed.flatMap((version) => untrustedServer(reading, version)));
    const orphans = readOrphans(reading, scopes);
    reading.warnings.push(
      ...copiesWithoutSource(reading, reading.resources, restored),
      ...withheldControllers(reading.resources),
    );
    const shared = sharedConfigMaps(
      reading,
      managed.flatMap(({ deployments }) => deployments),
    );
    for (const deployment of restored.flatMap(({ objects }) => ofKind(objects, 'Deployment')))
      for (const { configMap } of configMapsUsedBy(reading, deployment)) shared.add(configMap);
    const intent = { workers: workers.map((worker) => withRestored(worker, restored)), orphans };
    return { intent, managed, controllers, restored, shared };
  },
  credentials: ({ workers, orphans }) => ({
    connections: [...workers, ...orphans].map(({ connection }) => connection),
    // Only a gate or check needs its input, and a metric its token, so those must not hold up every pass.
    secrets: workers
      .flatMap(({ routing }) => routing?.rollout ?? [])
      .flatMap(({ gate, check, analysis }) => [
        ...[gate?.inputFrom, check?.inputFrom].filter((input) => input?.kind === 'Secret'),
        ...(analysis?.metrics ?? []).map(({ tokenSecretRef }) => tokenSecretRef),
      ])
      .flatMap((secret) => (secret ? { name: secret.name, required: false } : [])),
  }),
};

export const render: KindRender<WorkerTypes> = {
  edit: patchWorkers,
  workloads: ({ controllers, managed }) => [
    ...controllers.flatMap(({ resource, connection }) => [resource, connection ?? resource]),
    ...managed.flatMap((version) => [
      ...version.deployments.map(({ deployment }) => deployment),
      ...configMapsOf(version),
      ...version.budgets,
    ]),
  ],
  // An autoscaler is Degraded while it has no metrics. Nor may it come later, or a failed hook would leave Current without it.
  goesWithHook: (resource, pkg) => isCopy(resource) && (isScaler(resource) || isRestoredDeployment(resource, pkg)),
};

function readOrphans(context: Context, scopes: Scopes): OrphanRule[] {
  if (context.broken.has('defaults')) return [];
  return (fieldsOf(context).orphans ?? []).flatMap(({ match, after, actAs, ...place }, index) => {
    const entry = entryOf(context, ['orphans', index], place);
    if (/^\*+$/.test(match)) {
      const message = 'matches every Worker Deployment in the namespace, so those of other teams could be retired too.';
      context.warnings.push(entry.at(['match'], message, `Narrow it, such as to ${context.namespace}/*.`));
    }
    const scope = scopeOf(context, entry, scopes);
    const sunset = sunsetOf(context, entry, 0);
    return scope ? { ...scope, connection: scope.connection.name, match, after, actAs, sunset } : [];
  });
}

/** Output that lost its templates on the way, as after `kustomize build`, reads as workers that left Git. */
function copiesWithoutSource(
  { find }: Context,
  resources: readonly Resource[],
  restored: readonly RestoredVersion<Resource>[],
): Problem[] {
  const inGit = new Set(restored.flatMap(({ objects }) => objects.map(({ name }) => name)));
  return resources
    .filter((resource) => resource.kind === 'Deployment' && isCopy(resource) && !inGit.has(resource.name))
    .filter((copy) => !find('Deployment', copy.annotations[COPY_ANNOTATION.source]))
    .map((copy) =>
      problemAt(
        copy,
        [],
        'is a per-version Deployment whose original is not in the package, so its worker counts as having left Git.',
        'If that is not meant, render from the source and not from applied output.',
      ),
    );
}
