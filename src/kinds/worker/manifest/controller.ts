import * as z from 'zod';
import type { Connection } from '../../../core/intent.js';
import { MARK } from '../../../core/package.js';
import { isKind, problemAt, type Resource } from '../../../manifests/krm/index.js';
import type { PackageConnections } from '../../../manifests/sync/connections.js';
import { CONNECTION_KIND, CONTROLLER_GROUP, WORKER_KINDS } from '../../../manifests/sync/connections.js';
import type { Context } from '../../../manifests/sync/context.js';
import { buildIdText, deploymentName, temporalNamespace, text } from '../../../manifests/sync/fields.js';
import { didYouMean, duration, validate } from '../../../manifests/sync/validate.js';
import type { Worker } from '../types.js';
import { cleanBuildId, controllerPrefix, mutableTags } from './image.js';

export function isControllerWorker(resource: Resource): boolean {
  return isKind(resource, CONTROLLER_GROUP, ...WORKER_KINDS);
}

// The controller's own schemas judge the rest of its resources.

const workerSpec = z.lazy(() =>
  z.object({
    workerOptions: z.object({
      connectionRef: z.object({ name: text }),
      temporalNamespace,
      unsafeCustomBuildID: buildIdText.nullish(),
    }),
    rollout: z.object({ gate: z.unknown().optional() }).nullish(),
    sunset: z.object({ scaledownDelay: duration.nullish(), deleteDelay: duration.nullish() }).nullish(),
    template: z
      .object({
        spec: z.object({ containers: z.array(z.object({ image: z.string().optional() })).optional() }).optional(),
      })
      .optional(),
  }),
);

interface ControllerFacts {
  readonly fields: Pick<Worker, 'temporalNamespace' | 'deploymentName' | 'buildId' | 'resource'>;
  readonly connection: Connection;
  readonly connectionResource: Resource | undefined;
  readonly delays: { readonly scaledownDelay: number | undefined; readonly deleteDelay: number | undefined };
  readonly hasGate: boolean;
}

/** What a controller's worker resource says for itself. */
export function readController(
  context: Context,
  connections: PackageConnections,
  resource: Resource,
): ControllerFacts | undefined {
  const { problems, warnings } = context;
  const { apiVersion, kind, name } = resource;
  if (apiVersion !== `${CONTROLLER_GROUP}/v1alpha1`) {
    const mend = `Use ${CONTROLLER_GROUP}/v1alpha1, or a newer temporal-gitops.`;
    problems.push(problemAt(resource, ['apiVersion'], 'is not a version that this release knows.', mend));
    return undefined;
  }
  validate(deploymentName, resource, ['metadata', 'name'], problems);
  const spec = validate(workerSpec, resource, ['spec'], problems);
  if (!spec) return undefined;

  const { connectionRef, unsafeCustomBuildID } = spec.workerOptions;
  const connectionKind = CONNECTION_KIND[kind] ?? '';
  const connectionResource = context.find(connectionKind, connectionRef.name);
  const connection = connectionResource
    ? connections.of.get(connectionResource)
    : connections.all.find((candidate) => candidate.name === connectionRef.name);
  if (!connection) {
    const mend =
      didYouMean(
        connectionRef.name,
        connections.all.map((candidate) => candidate.name),
      ) ?? 'Add it, or describe it under that name in the TemporalSync’s spec.connections.';
    const path = ['spec', 'workerOptions', 'connectionRef', 'name'];
    problems.push(problemAt(resource, path, `names no ${connectionKind} in the package.`, mend));
    return undefined;
  }

  const buildId = cleanBuildId(unsafeCustomBuildID ?? '').slice(0, 63) || undefined;
  if (unsafeCustomBuildID && buildId !== unsafeCustomBuildID) {
    const message = `is ${buildId ? `changed to "${buildId}"` : 'ignored'} by the controller.`;
    const mend = 'Use up to 63 letters, digits, and inner dashes, dots and underscores.';
    warnings.push(problemAt(resource, ['spec', 'workerOptions', 'unsafeCustomBuildID'], message, mend));
  }
  const containers = spec.template?.spec?.containers ?? [];
  warnings.push(...mutableTags(resource, containers));
  const image = containers[0]?.image;
  return {
    fields: {
      temporalNamespace: spec.workerOptions.temporalNamespace,
      deploymentName: `${context.namespace}/${name}`,
      buildId,
      resource: {
        apiVersion,
        kind,
        name,
        connection: { apiVersion, kind: connectionKind, name: connectionResource?.name ?? connectionRef.name },
        buildPrefix: image ? controllerPrefix(image) : undefined,
      },
    },
    connection,
    connectionResource,
    delays: {
      scaledownDelay: spec.sunset?.scaledownDelay ?? undefined,
      deleteDelay: spec.sunset?.deleteDelay ?? undefined,
    },
    hasGate: spec.rollout?.gate != null,
  };
}

export function controllerKey({ annotations, name }: Resource): string {
  return annotations[MARK.worker] ?? name;
}
