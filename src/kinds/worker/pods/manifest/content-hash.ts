import { canonicalJson } from '../../../../core/canonical.js';
import { shortHash } from '../../../../core/hash.js';
import { deepCopy, isMapping, type Mapping, type Resource, setAt, valueAt } from '../../../../manifests/krm/index.js';
import type { Template } from '../../types.js';
import { WORKER_VARIABLES } from '../variables.js';
import { contentWithout, templateWithout } from './hashed-fields.js';

// A stored format: any change here would give every user's every worker a new version.

/**
 * Covers the pod templates and the content of their ConfigMaps, whatever the order or the names of those objects.
 * `ignores` are the globs of `buildIdIgnores`.
 */
export function contentHash(templates: readonly Template<Resource>[], ignores: readonly string[]): string {
  const contents = templates.map((template) => contentOf(template, ignores));
  return shortHash(contents.sort().join('\n'), 10);
}

function contentOf({ deployment, configMaps }: Template<Resource>, ignores: readonly string[]): string {
  const template = deepCopy(valueAt(deployment.value, ['spec', 'template'])) as Mapping;
  for (const { path, configMap } of configMaps) setAt(template, path, contentWithout(ignores, configMap));
  return canonicalJson(hashedPart(template, ignores));
}

/** What counts of a pod template. */
export function hashedPart(template: unknown, ignores: readonly string[]) {
  const hashed = withoutNulls(templateWithout(ignores, template));
  const { metadata, spec } = hashed as { metadata?: Mapping; spec: { containers: Mapping[] } };
  const containers = spec.containers.map((container) => ({
    ...container,
    env: ((container.env ?? []) as Mapping[]).filter(({ name }) => !WORKER_VARIABLES.some((ours) => ours === name)),
  }));
  const meaningful = (field: string) => ({ ...(metadata?.[field] as Mapping), 'helm.sh/chart': undefined });
  return { labels: meaningful('labels'), annotations: meaningful('annotations'), spec: { ...spec, containers } };
}

function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isMapping(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, field]) => (field === null ? [] : [[key, withoutNulls(field)]])),
  );
}
