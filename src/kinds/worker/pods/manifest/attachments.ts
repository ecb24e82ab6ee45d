import * as z from 'zod';
import { append } from '../../../../core/groups.js';
import {
  eachString,
  isKind,
  isMapping,
  type Mapping,
  type Resource,
  valueAt,
} from '../../../../manifests/krm/index.js';
import { MARK, namesOf } from '../../../../manifests/labels.js';
import type { Context } from '../../../../manifests/sync/context.js';
import { validate } from '../../../../manifests/sync/validate.js';
import type { Template } from '../../types.js';
import { podTemplatesOf } from './pod-templates.js';

const STEERING = /^autoscaling\.keda\.sh\/(paused(-replicas|-scale-out)?|force-activation)$/;

/** What belongs to the managed Deployments, and so is copied with them. */
export interface Attachments {
  readonly scalers: ReadonlyMap<Resource, readonly Resource[]>;
  /** By worker key. */
  readonly budgets: ReadonlyMap<string, readonly Resource[]>;
}

export function findAttachments(context: Context, deployments: ReadonlySet<Resource>): Attachments {
  const scalers = new Map<Resource, Resource[]>();
  if (deployments.size === 0) return { scalers, budgets: new Map() };
  for (const resource of context.local) {
    if (isScaler(resource)) {
      const { kind = 'Deployment', name } = (valueAt(resource.value, ['spec', 'scaleTargetRef']) ?? {}) as Mapping;
      const target = kind === 'Deployment' ? context.find('Deployment', name) : undefined;
      if (target && deployments.has(target)) append(scalers, target, resource);
    }
  }
  return { scalers, budgets: findBudgets(context, deployments) };
}

const selectorSchema = z
  .object({
    matchLabels: z.record(z.string(), z.string()).nullish(),
    matchExpressions: z
      .array(
        z.object({
          key: z.string(),
          operator: z.enum(['In', 'NotIn', 'Exists', 'DoesNotExist']),
          values: z.array(z.string()).nullish(),
        }),
      )
      .nullish(),
  })
  .nullish();

function selects(selector: NonNullable<z.output<typeof selectorSchema>>, labels: Mapping): boolean {
  return (
    Object.entries(selector.matchLabels ?? {}).every(([key, value]) => labels[key] === value) &&
    (selector.matchExpressions ?? []).every(({ key, operator, values }) => {
      const holds = operator.endsWith('In') ? values?.some((value) => value === labels[key]) : key in labels;
      return Boolean(holds) === (operator === 'In' || operator === 'Exists');
    })
  );
}

/** A budget is a worker's if it covers that worker's pods and no others. A wider one stays, and spans versions. */
function findBudgets(context: Context, deployments: ReadonlySet<Resource>): Map<string, Resource[]> {
  const budgets = new Map<string, Resource[]>();
  const candidates = context.local.filter((resource) => isKind(resource, 'policy', 'PodDisruptionBudget'));
  if (candidates.length === 0) return budgets;

  const pods = context.local
    .filter(({ kind }) => /^(\w*Deployment|(Stateful|Daemon|Replica)Set|Rollout)$/.test(kind))
    .flatMap((workload) =>
      podTemplatesOf(workload).map((path) => {
        const labels = valueAt(workload.value, [...path, 'metadata', 'labels']);
        return { workload, labels: isMapping(labels) ? labels : {} };
      }),
    );
  const byLabel = new Map<string, typeof pods>();
  for (const pod of pods) {
    for (const [key, value] of Object.entries(pod.labels)) append(byLabel, `${key}=${value}`, pod);
  }
  for (const budget of candidates) {
    const selector = validate(selectorSchema, budget, ['spec', 'selector'], context.problems);
    const labels = Object.entries(selector?.matchLabels ?? {});
    if (!selector || labels.length + (selector.matchExpressions?.length ?? 0) === 0) continue;
    const narrowest = labels
      .map(([key, value]) => byLabel.get(`${key}=${value}`) ?? [])
      .reduce((best, list) => (list.length < best.length ? list : best), pods);
    const covered = narrowest.filter((pod) => selects(selector, pod.labels));
    const keys = new Set(
      covered.map(({ workload }) => (deployments.has(workload) ? workload.annotations[MARK.worker] : '')),
    );
    const [key] = keys;
    if (key && keys.size === 1) append(budgets, key, budget);
  }
  return budgets;
}

export function configMapsOf({ find }: Context, deployment: Resource): Template<Resource>['configMaps'] {
  const found: Template<Resource>['configMaps'][number][] = [];
  eachString(valueAt(deployment.value, ['spec', 'template', 'spec']), (name, path) => {
    const isReference = path.at(-1) === 'name' && /^configMap(Ref|KeyRef)?$/.test(String(path.at(-2)));
    const configMap = isReference ? find('ConfigMap', name) : undefined;
    if (configMap) found.push({ path: ['spec', ...path], configMap });
  });
  return found;
}

/** The templates' ConfigMaps that anything else names, custom resources and `jobPatches` included. */
export function sharedConfigMaps(context: Context, templates: readonly Template<Resource>[]): Set<Resource> {
  const shared = new Set<Resource>();
  const names = new Set(templates.flatMap(({ configMaps }) => configMaps.flatMap((use) => namesOf(use.configMap))));
  if (names.size === 0) return shared;
  const search = (value: unknown) =>
    eachString(value, (name, path, parent) => {
      const isReference = parent.kind === 'ConfigMap' || path.slice(-3).some((key) => /config-?map/i.test(String(key)));
      const configMap = isReference && names.has(name) ? context.find('ConfigMap', name) : undefined;
      if (configMap) shared.add(configMap);
    });
  const deployments = new Set(templates.map(({ deployment }) => deployment));
  for (const resource of context.written) {
    if (deployments.has(resource) || resource.kind === 'ConfigMap' || resource === context.sync) continue;
    // The text is far cheaper to search than to parse.
    const { text } = resource;
    if (/config-?map/i.test(text) && text.match(/[\w.-]+/g)?.some((word) => names.has(word))) search(resource.value);
  }
  // An injector reads the ConfigMap that a pod's annotation names, and that name is not changed to the copy's.
  for (const { value } of deployments) search(valueAt(value, ['spec', 'template', 'metadata', 'annotations']));
  search(context.spec.jobPatches);
  return shared;
}

export function isScaler(resource: Resource): boolean {
  return isKind(resource, 'autoscaling', 'HorizontalPodAutoscaler') || isKind(resource, 'keda.sh', 'ScaledObject');
}

/** Whether KEDA may take its Deployment to zero. One that Git pauses, or keeps active, is left as Git has it. */
export function scalesToZero({ kind, value, annotations }: Resource): boolean {
  const { minReplicaCount, idleReplicaCount } = (value.spec ?? {}) as Mapping;
  const isSteered = Object.keys(annotations).some((key) => STEERING.test(key) && annotations[key] !== 'false');
  return kind === 'ScaledObject' && (!minReplicaCount || idleReplicaCount === 0) && !isSteered;
}
