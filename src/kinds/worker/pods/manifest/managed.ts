import * as z from 'zod';
import { sortedBy } from '../../../../core/canonical.js';
import type { Connection } from '../../../../core/intent.js';
import type { Problem } from '../../../../core/problem.js';
import { isKind, problemAt, type Resource } from '../../../../manifests/krm/index.js';
import { MARK } from '../../../../manifests/labels.js';
import type { Context } from '../../../../manifests/sync/context.js';
import { nameRef, text } from '../../../../manifests/sync/fields.js';
import { validate } from '../../../../manifests/sync/validate.js';
import type { Entry } from '../../manifest/policy.js';
import { credentialVariables, WORKER_VARIABLES } from '../variables.js';
import { type Attachments, configMapsOf, scalesToZero } from './attachments.js';
import { contentHash } from './content-hash.js';
import { imageLabel, mutableTags } from './image.js';
import { checkHashedFields, checkIgnores } from './unstable.js';

const count = z.int().min(0).nullish();
const named = z.array(z.object({ name: z.string() })).nullish();
const mapping = z.record(z.string(), z.unknown()).nullish();

// Only what a render reads or changes. The API server judges the rest.
export const deploymentSpec = z.object({
  replicas: count,
  template: z.object({
    metadata: z.object({ labels: mapping, annotations: mapping }).nullish(),
    spec: z.object({
      containers: z.array(z.object({ image: text, env: named, volumeMounts: named })).min(1),
      volumes: named,
    }),
  }),
});

const scalerSpec = z.object({
  minReplicas: count,
  maxReplicas: count,
  minReplicaCount: count,
  maxReplicaCount: count,
  triggers: z.array(z.object({ metadata: mapping })).nullish(),
});

const KEDA_DEFAULT_MAXIMUM = 100;

export function isManaged(resource: Resource): boolean {
  return isKind(resource, 'apps', 'Deployment') && MARK.worker in resource.annotations;
}

/** The Deployments of one worker. `connection` is unset if that is at fault. */
export function readManaged(
  context: Context,
  key: string,
  entry: Entry,
  attachments: Attachments,
  deployments: readonly Resource[],
  connection: Connection | undefined,
) {
  const read = sortedBy(deployments, ({ name }) => name).flatMap((deployment, index, all) => {
    if (all[index - 1]?.name === deployment.name) {
      const message = 'is given twice, and a version can have only one Deployment of that name.';
      context.problems.push(problemAt(deployment, ['metadata', 'name'], message, 'Keep one, or rename it.'));
    }
    validate(nameRef.name, deployment, ['metadata', 'name'], context.problems);
    const spec = validate(deploymentSpec, deployment, ['spec'], context.problems);
    if (!spec) return [];
    const { containers } = spec.template.spec;
    context.warnings.push(
      ...mutableTags(deployment, ['spec', 'template'], containers),
      ...overridden(deployment, containers, connection),
    );
    const scalers = attachments.scalers.get(deployment) ?? [];
    const maxima = scalers.map((scaler) => {
      const bounds = validate(scalerSpec, scaler, ['spec'], context.problems);
      return Math.max(1, bounds?.maxReplicas ?? bounds?.maxReplicaCount ?? KEDA_DEFAULT_MAXIMUM);
    });
    // Stating a count beside an autoscaler would make each undo the other, but zero means "stop", unless KEDA starts from it.
    const isStopped = spec.replicas === 0 && !scalers.some(scalesToZero);
    const replicas = scalers.length > 0 && !isStopped ? undefined : (spec.replicas ?? undefined);
    return {
      image: containers[0]?.image ?? '',
      images: containers.flatMap(({ image }) => image ?? []),
      template: { deployment, scalers, configMaps: configMapsOf(context, deployment), replicas },
      podSet: { source: deployment.name, replicas, maxReplicas: maxima.length > 0 ? Math.max(...maxima) : undefined },
    };
  });
  if (!read[0] || read.length < deployments.length) return undefined;
  const templates = read.map(({ template }) => template);
  if (!checkIgnores(context, entry, templates)) return undefined;
  const { buildId: stated, buildIdIgnores = [] } = entry.fields;
  if (stated === undefined) for (const template of templates) checkHashedFields(context, key, entry, template);
  const buildId = stated ?? `${imageLabel(read[0].image)}-${contentHash(templates, buildIdIgnores)}`;
  const images = [...new Set(read.flatMap((one) => one.images))];
  return { templates, podSets: read.map(({ podSet }) => podSet), images, buildId };
}

function overridden(
  deployment: Resource,
  containers: readonly { env?: z.output<typeof named> }[],
  connection: Connection | undefined,
): Problem[] {
  const injected: string[] = [...WORKER_VARIABLES, ...(connection ? credentialVariables(connection) : [])];
  return containers.flatMap(({ env }, container) =>
    (env ?? []).flatMap(({ name }, index) => {
      if (!injected.includes(name)) return [];
      const path = ['spec', 'template', 'spec', 'containers', container, 'env', index];
      const message = `sets ${name}, which is overridden, because each version gets it from the TemporalSync.`;
      return [problemAt(deployment, path, message, 'Remove it once no unversioned pod needs it.')];
    }),
  );
}
