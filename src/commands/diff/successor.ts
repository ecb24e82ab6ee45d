import { GROUP } from '../../core/labels.js';
import { labelValue } from '../../core/names.js';
import { isMapping, type Resource, valueAt } from '../../manifests/krm/index.js';
import { COPY_ANNOTATION } from '../../manifests/labels.js';

/** A per-version object at BASE, and the one that takes its place at HEAD. */
export interface Succession {
  readonly before: Resource;
  readonly after: Resource;
}

/**
 * Gives a function that writes the new build's generated names and labels into an object of the old build, so that a
 * diff of the two has only what a person changed. A value is replaced only where the successor has its counterpart.
 */
export function buildAligner(successions: readonly Succession[]): (before: unknown, after: unknown) => unknown {
  const generated = new Set(successions.flatMap(generatedPairs).map((pair) => JSON.stringify(pair)));
  function align(before: unknown, after: unknown): unknown {
    if (typeof before === 'string') {
      return typeof after === 'string' && generated.has(JSON.stringify([before, after])) ? after : before;
    }
    if (Array.isArray(before) && Array.isArray(after)) {
      // Variables, volumes and containers are matched by name, in case one was inserted.
      const namesake = (name: unknown) => name && after.find((other) => valueAt(other, ['name']) === name);
      return before.map((item, index) => align(item, namesake(valueAt(item, ['name'])) ?? after[index]));
    }
    if (!isMapping(before)) return before;
    return Object.fromEntries(Object.entries(before).map(([key, field]) => [key, align(field, valueAt(after, [key]))]));
  }
  return align;
}

function generatedPairs({ before, after }: Succession): unknown[][] {
  const both = (read: (resource: Resource) => unknown) => [read(before), read(after)];
  const buildOf = ({ annotations }: Resource) => annotations[COPY_ANNOTATION.buildId] ?? '';
  return [
    both(({ name }) => name),
    both(buildOf),
    both((resource) => labelValue(buildOf(resource))),
    both(({ value }) => valueAt(value, ['metadata', 'labels', `${GROUP}/version`])),
  ];
}
