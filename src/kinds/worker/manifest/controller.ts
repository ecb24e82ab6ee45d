import * as z from 'zod';
import { isKind, problemAt, type Resource } from '../../../manifests/krm/index.js';
import { MARK } from '../../../manifests/labels.js';
import { CONTROLLER_GROUP, type PackageConnections, WORKER_KINDS } from '../../../manifests/sync/connections.js';
import type { Context } from '../../../manifests/sync/context.js';
import { buildIdText, deploymentName, temporalNamespace } from '../../../manifests/sync/fields.js';
import { unknownFields } from '../../../manifests/sync/unknown-fields.js';
import { duration, validate } from '../../../manifests/sync/validate.js';
import { cleanBuildId, controllerPrefix, mutableTags } from '../pods/manifest/image.js';
import { podTemplatesOf } from '../pods/manifest/pod-templates.js';
import { connectionRefSchema, resolveConnectionRef } from './connection-ref.js';

export function isControllerWorker(resource: Resource): boolean {
  return isKind(resource, CONTROLLER_GROUP, ...WORKER_KINDS);
}

// The controller's own schemas judge the rest of its resources. A field that is not listed here gets a warning.

const judgedElsewhere = z.unknown().optional();

const workerSpec = z.object({
  workerOptions: z.object({
    connectionRef: connectionRefSchema,
    temporalNamespace,
    unsafeCustomBuildID: buildIdText.nullish(),
  }),
  rollout: z.looseObject({ gate: judgedElsewhere }).nullish(),
  sunset: z.object({ scaledownDelay: duration.nullish(), deleteDelay: duration.nullish() }).nullish(),
  template: judgedElsewhere,
  deployment: judgedElsewhere,
  workerGroups: z.array(z.looseObject({ deployment: z.looseObject({ template: z.looseObject({}) }) })).nullish(),
  replicas: judgedElsewhere,
  minReadySeconds: judgedElsewhere,
  progressDeadlineSeconds: judgedElsewhere,
});

const podTemplate = z.object({
  spec: z.object({ containers: z.array(z.object({ image: z.string().optional() })).optional() }).optional(),
});

/** How many characters the hash at the end of the controller's build IDs has. */
const HASH_LENGTH = { oneTemplate: 4, workerGroups: 10 };

/** What a controller's worker resource says for itself. */
export function readController(context: Context, connections: PackageConnections, resource: Resource) {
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
  for (const path of unknownFields(workerSpec, resource.value.spec, ['spec'])) {
    const message = 'is not a field that this release knows, so the Jobs look after the worker as if it were not set.';
    warnings.push(problemAt(resource, path, message, 'Check its spelling, or use a newer temporal-gitops.'));
  }

  const { connectionRef, unsafeCustomBuildID } = spec.workerOptions;
  const named = resolveConnectionRef(context, connections, resource, connectionRef);
  if (!named) return undefined;

  const buildId = cleanBuildId(unsafeCustomBuildID ?? '').slice(0, 63) || undefined;
  if (unsafeCustomBuildID && buildId !== unsafeCustomBuildID) {
    const message = `is ${buildId ? `changed to "${buildId}"` : 'ignored'} by the controller, because it must fit in a label.`;
    const mend = 'Use up to 63 letters, digits, and inner dashes, dots and underscores.';
    warnings.push(problemAt(resource, ['spec', 'workerOptions', 'unsafeCustomBuildID'], message, mend));
  }
  const image = readFirstImage(context, resource);
  const hashLength = spec.workerGroups?.length ? HASH_LENGTH.workerGroups : HASH_LENGTH.oneTemplate;
  return {
    fields: {
      temporalNamespace: spec.workerOptions.temporalNamespace,
      deploymentName: `${context.namespace}/${name}`,
      buildId,
      resource: {
        apiVersion,
        kind,
        name,
        connection: named.ref,
        buildPrefix: image ? controllerPrefix(image, hashLength) : undefined,
      },
    },
    connection: named.connection,
    connectionResource: named.resource,
    delays: {
      scaledownDelay: spec.sunset?.scaledownDelay ?? undefined,
      deleteDelay: spec.sunset?.deleteDelay ?? undefined,
    },
    hasGate: spec.rollout?.gate != null,
  };
}

/** Checks every pod template, and gives the image that the controller names its builds after. */
function readFirstImage({ problems, warnings }: Context, resource: Resource): string | undefined {
  const templates = podTemplatesOf(resource).map((path) => {
    const containers = validate(podTemplate, resource, path, problems)?.spec?.containers ?? [];
    warnings.push(...mutableTags(resource, path, containers));
    return containers;
  });
  if (templates.length === 0) {
    const message =
      'has no pod template that this release can find, so the ServiceAccount and Secrets of its pods are not protected from pruning.';
    const mend = 'Put it in spec.template, spec.deployment.template or spec.workerGroups.';
    warnings.push(problemAt(resource, ['spec'], message, mend));
  }
  return templates[0]?.[0]?.image;
}

export function controllerKey({ annotations, name }: Resource): string {
  return annotations[MARK.worker] ?? name;
}
