import { isDeepStrictEqual } from 'node:util';
import { summaryEffect } from '../../../../core/effect.js';
import { listed } from '../../../../core/words.js';
import { deepCopy, isMapping, type Resource, setAt, valueAt } from '../../../../manifests/krm/index.js';
import type { Effect, Package, Template } from '../../types.js';
import { hashedPart } from './content-hash.js';
import { contentWithout, stepName } from './hashed-fields.js';

/** Which fields make a managed worker's new build, where no image does. Their values are in the resources' diff. */
export function buildCause(key: string, base: Package | undefined, head: Package): Effect[] {
  const [before, after] = [base, head].map((pkg) => pkg?.managed.find(({ worker }) => worker.key === key));
  if (!before || !after || before.buildId === after.buildId || before.isBuildIdStated || after.isBuildIdStated)
    return [];
  if (!isDeepStrictEqual(before.worker.pods?.images, after.worker.pods?.images)) return [];

  const { buildIdIgnores } = after;
  const changed = after.deployments.flatMap((template, index) => {
    const earlier = before.deployments[index];
    return earlier ? changedFields(earlier, template, buildIdIgnores) : [];
  });
  const fields = [...new Set(changed)];
  const ignores = `spec.workers.${key}.buildIdIgnores`;
  let cause = `a change to ${listed(fields)}. If that cannot affect workflow code, list it in ${ignores}, and later changes to it make no build`;
  if (before.deployments.length !== after.deployments.length) cause = 'a change in how many Deployments the worker has';
  else if (fields.length === 0 && !isDeepStrictEqual(before.buildIdIgnores, buildIdIgnores))
    cause = `the change to ${ignores}`;
  else if (fields.length === 0) cause = 'a change in the order of a list in its pod template';
  return [summaryEffect('change', `No image changes. The new build comes from ${cause}.`)];
}

/** By the names that `buildIdIgnores` takes. */
function changedFields(before: Template<Resource>, after: Template<Resource>, ignores: readonly string[]): string[] {
  function podOf({ deployment, configMaps }: Template<Resource>) {
    const template = deepCopy(valueAt(deployment.value, ['spec', 'template']));
    // The hash has a ConfigMap's content in the place of its name.
    for (const { path } of configMaps) setAt(template, path, '');
    const { spec, ...metadata } = hashedPart(template, ignores);
    return { metadata, spec };
  }
  function contentOf(configMap: Resource) {
    const { data, binaryData } = contentWithout(ignores, configMap);
    return Object.assign({}, data, binaryData);
  }
  const inConfigMaps = after.configMaps.flatMap(({ configMap }, index) => {
    // A generated one changes its name with its content.
    const earlier = before.configMaps.find((use) => use.configMap.name === configMap.name) ?? before.configMaps[index];
    return earlier
      ? differences(contentOf(earlier.configMap), contentOf(configMap), ['configMaps', configMap.name])
      : [];
  });
  return [...differences(podOf(before), podOf(after), []), ...inConfigMaps];
}

function differences(one: unknown, other: unknown, field: readonly string[]): string[] {
  if (isDeepStrictEqual(one, other)) return [];
  const [first, second] = [partsOf(one), partsOf(other)];
  // A variable is ignored as a whole.
  if (!first || !second || field.at(-2) === 'env') return [field.join('.')];
  const steps = new Set([...first.keys(), ...second.keys()]);
  return [...steps].flatMap((step) => differences(first.get(step), second.get(step), [...field, step]));
}

function partsOf(value: unknown): Map<string, unknown> | undefined {
  if (Array.isArray(value)) return new Map(value.map((item, index) => [stepName(index, item), item]));
  return isMapping(value) ? new Map(Object.entries(value)) : undefined;
}
