import { matchesGlob } from '../../../../core/glob.js';
import { isMapping, type Mapping, type Path, type Resource, valueAt } from '../../../../manifests/krm/index.js';

// The names by which `buildIdIgnores` knows the fields of a pod template and the keys of its ConfigMaps, such as
// `spec.containers.worker.env.NONCE` and `configMaps.settings.nonce`. Users commit them, so they never change.

/** An item of a list goes by its `name` if it has one, so that the field's name survives a change of order. */
export function stepName(step: string | number, value: unknown): string {
  const name = typeof step === 'number' ? valueAt(value, ['name']) : undefined;
  return typeof name === 'string' ? name : String(step);
}

/** The steps of the name of the field at `path` in a pod template. */
export function templateField(template: unknown, path: Path): string[] {
  return path.map((step, index) => stepName(step, valueAt(template, path.slice(0, index + 1))));
}

export function configMapField({ name }: Resource, key: string): string[] {
  return ['configMaps', name, key];
}

/** Whether a glob matches the field, or anything that holds it. */
export function isIgnored(globs: readonly string[], field: readonly string[]): boolean {
  return globs.some((glob) => field.some((_, index) => matchesGlob(glob, field.slice(0, index + 1).join('.'))));
}

/** A pod template as if the ignored fields had never been written. */
export function templateWithout(globs: readonly string[], value: unknown, field: readonly string[] = []): unknown {
  if (globs.length === 0) return value;
  if (Array.isArray(value)) {
    return value.flatMap((item, index) => {
      const inner = [...field, stepName(index, item)];
      return isIgnored(globs, inner) ? [] : [templateWithout(globs, item, inner)];
    });
  }
  if (!isMapping(value)) return value;
  const kept = Object.entries(value).filter(([key]) => !isIgnored(globs, [...field, key]));
  return Object.fromEntries(kept.map(([key, inner]) => [key, templateWithout(globs, inner, [...field, key])]));
}

/** A ConfigMap's content, less the ignored keys. */
export function contentWithout(globs: readonly string[], configMap: Resource): Mapping {
  const kept = (content: unknown) =>
    isMapping(content)
      ? Object.fromEntries(Object.entries(content).filter(([key]) => !isIgnored(globs, configMapField(configMap, key))))
      : (content ?? {});
  return { data: kept(configMap.value.data), binaryData: kept(configMap.value.binaryData) };
}
