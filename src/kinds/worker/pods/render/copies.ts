import { canonicalJson } from '../../../../core/canonical.js';
import { shortHash } from '../../../../core/hash.js';
import { GROUP, type Strings } from '../../../../core/labels.js';
import { labelValue } from '../../../../core/names.js';
import {
  createResource,
  deepCopy,
  isMapping,
  type Mapping,
  type Resource,
  setAt,
  valueAt,
} from '../../../../manifests/krm/index.js';
import { BUILD_LABEL, COPY_ANNOTATION, namesOf } from '../../../../manifests/labels.js';
import type { Template } from '../../types.js';
import { SCALER_ANNOTATION } from '../facts.js';
import { scalesToZero } from '../manifest/attachments.js';
import { contentWithout } from '../manifest/hashed-fields.js';
import type { Version } from './version.js';
import { type PodSpec, versionPod } from './worker-pod.js';

/** Keeps the original's budget off the versioned pods: the API server refuses to evict a pod that two budgets cover. */
export const UNVERSIONED = { key: BUILD_LABEL, operator: 'DoesNotExist' } as const;

export function configMapsOf({ deployments }: Pick<Version, 'deployments'>): Resource[] {
  return [...new Set(deployments.flatMap(({ configMaps }) => configMaps.map(({ configMap }) => configMap)))];
}

/** Everything that one version runs on. */
export function copiesOf(version: Version): Resource[] {
  return [
    ...configMapsOf(version).map((configMap) => copy(version, configMap, {})),
    ...version.deployments.flatMap((template) => [
      copy(version, template.deployment, {
        metadata: deploymentMetadata(version, template),
        spec: deploymentSpec(version, template),
      }),
      ...template.scalers.map((scaler) => copyScaler(version, template, scaler)),
    ]),
    ...version.budgets.map((budget) => copy(version, budget, { spec: budgetSpec(version, budget) })),
  ];
}

function copy(version: Version, source: Resource, fields: Mapping): Resource {
  return createResource({ ...source.value, metadata: version.metadataOf(source), status: undefined, ...fields });
}

function mappingAt(value: unknown, ...path: string[]): Mapping {
  const found = valueAt(value, path);
  return isMapping(found) ? found : {};
}

/** A tool such as Reloader is told in an annotation which ConfigMaps to watch, and the pods use the version's own. */
function deploymentMetadata(version: Version, { deployment, configMaps }: Template<Resource>): Mapping {
  const metadata = version.metadataOf(deployment);
  const names = new Map(configMaps.map(({ configMap }) => [configMap.name, version.nameOf(configMap)]));
  const annotations = Object.entries(metadata.annotations).map(([key, value]) => [
    key,
    /config-?map/i.test(key) ? value.replace(/[^\s,]+/g, (name) => names.get(name) ?? name) : value,
  ]);
  return { ...metadata, annotations: Object.fromEntries(annotations) };
}

function deploymentSpec(version: Version, { deployment, configMaps, replicas }: Template<Resource>): Mapping {
  const spec = mappingAt(deployment.value, 'spec');
  const template = deepCopy(spec.template) as { metadata?: Mapping; spec: PodSpec };
  for (const { path, configMap } of configMaps) setAt(template, path, version.nameOf(configMap));
  // A selector cannot be changed, so it holds nothing but what the name already depends on.
  const matchLabels = { ...version.labels, [COPY_ANNOTATION.source]: labelValue(deployment.name) };
  // The pods keep their own labels, so that Services span versions.
  const labels = { ...mappingAt(template, 'metadata', 'labels'), ...matchLabels };
  const metadata: Record<string, unknown> = { ...template.metadata, labels };
  if (version.isBuildIdStated && configMaps.length > 0) {
    // The ConfigMaps keep their names while the build ID stays, so nothing else would restart the pods for a change.
    const contents = configMaps.map(({ configMap }) => contentWithout(version.buildIdIgnores, configMap));
    const digest = shortHash(canonicalJson(contents), 10);
    metadata.annotations = { ...mappingAt(template, 'metadata', 'annotations'), [`${GROUP}/config`]: digest };
  }
  return {
    ...spec,
    replicas,
    selector: { matchLabels },
    template: { metadata, spec: versionPod(template.spec, version) },
  };
}

export function expressionsOf(budget: Resource): Mapping[] {
  const expressions = valueAt(budget.value, ['spec', 'selector', 'matchExpressions']);
  return Array.isArray(expressions) ? expressions : [];
}

export function isUnversioned({ key, operator }: Mapping): boolean {
  return key === UNVERSIONED.key && operator === UNVERSIONED.operator;
}

function budgetSpec(version: Version, budget: Resource): Mapping {
  const matchLabels = { ...mappingAt(budget.value, 'spec', 'selector', 'matchLabels'), ...version.labels };
  const expressions = expressionsOf(budget).filter((expression) => !isUnversioned(expression));
  const selector = { matchLabels, matchExpressions: expressions.length > 0 ? expressions : undefined };
  return { ...mappingAt(budget.value, 'spec'), selector };
}

/** Only KEDA can start a version from zero, so any other's minimum is at least 1. */
function copyScaler(version: Version, { deployment, replicas }: Template<Resource>, scaler: Resource): Resource {
  const spec = deepCopy(mappingAt(scaler.value, 'spec')) as Record<string, unknown>;
  spec.scaleTargetRef = { ...mappingAt(spec, 'scaleTargetRef'), name: version.nameOf(deployment) };
  const atLeastOne = (field: string) => Math.max(1, Number(spec[field] ?? 1));
  const metadata = version.metadataOf(scaler);
  const marked = (more: Strings) => ({
    ...metadata,
    annotations: { ...metadata.annotations, [SCALER_ANNOTATION.scales]: deployment.name, ...more },
  });
  if (scaler.kind === 'HorizontalPodAutoscaler') {
    for (const metric of Array.isArray(spec.metrics) ? spec.metrics : []) aimMetric(version, metric);
    return copy(version, scaler, { metadata: marked({}), spec: { ...spec, minReplicas: atLeastOne('minReplicas') } });
  }
  // Each version's ScaledObject must make an HPA of its own.
  const named = ['advanced', 'horizontalPodAutoscalerConfig', 'name'];
  if (valueAt(spec, named) !== undefined) setAt(spec, named, undefined);
  const triggers = (spec.triggers as Mapping[] | null | undefined)?.map((trigger) => aimTrigger(version, trigger));
  if (scalesToZero(scaler)) {
    // The Jobs keep it awake by an annotation, which an apply would set back if it were stated.
    const annotations = {
      ...marked({ [SCALER_ANNOTATION.toZero]: 'true' }).annotations,
      [SCALER_ANNOTATION.active]: undefined,
    };
    return copy(version, scaler, { metadata: { ...metadata, annotations }, spec: { ...spec, triggers } });
  }
  // An HPA leaves a Deployment at zero alone, but KEDA would raise it.
  const paused: Strings = replicas === 0 ? { 'autoscaling.keda.sh/paused-replicas': '0' } : {};
  return copy(version, scaler, {
    metadata: marked(paused),
    spec: { ...spec, minReplicaCount: atLeastOne('minReplicaCount'), idleReplicaCount: undefined, triggers },
  });
}

/** Points a metric at the version. It fills in only the labels that it already selects by: any other would match no series. */
function aimMetric(version: Version, metric: unknown): void {
  const { worker, buildId, deployments } = version;
  const described = ['object', 'describedObject'];
  const { kind, name } = mappingAt(metric, ...described);
  const own = deployments.find(
    ({ deployment }) => kind === 'Deployment' && namesOf(deployment).some((one) => one === name),
  );
  if (own) setAt(metric, [...described, 'name'], version.nameOf(own.deployment));

  const path = [
    ['object', 'pods'].find((source) => valueAt(metric, [source])) ?? 'external',
    'metric',
    'selector',
    'matchLabels',
  ];
  const values = {
    temporal_worker_deployment_name: worker.deploymentName.replaceAll('/', '_'),
    temporal_worker_build_id: buildId,
    temporal_namespace: worker.temporalNamespace,
  };
  for (const [key, value] of Object.entries(values)) {
    const written = valueAt(metric, [...path, key]);
    if (written === '' || (written && key === 'temporal_worker_build_id')) setAt(metric, [...path, key], value);
  }
}

function aimTrigger({ worker, buildId }: Version, trigger: Mapping): Mapping {
  const metadata = mappingAt(trigger, 'metadata');
  const aim = { namespace: worker.temporalNamespace, workerDeploymentName: worker.deploymentName };
  const isAnothers = Object.entries(aim).some(([key, value]) => metadata[key] && metadata[key] !== value);
  if (trigger.type !== 'temporal' || isAnothers) return trigger;
  // These belong to the older kind of versioning, and KEDA refuses them beside a deployment version.
  const older = {
    buildId: undefined,
    buildIdFromEnv: undefined,
    selectAllActive: undefined,
    selectUnversioned: undefined,
  };
  return { ...trigger, metadata: { ...metadata, ...older, ...aim, workerDeploymentBuildId: buildId } };
}
