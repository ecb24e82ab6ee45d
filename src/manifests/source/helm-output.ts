import { join } from 'node:path';
import { groupBy } from '../../core/groups.js';
import { InputError, type Problem } from '../../core/problem.js';
import { decode, InputTooLarge, isMapping, type Path, type Resource, readStream, Totals } from '../krm/index.js';
import type { Files } from './files.js';
import { advising } from './source.js';

/** The resources that `helm template` printed. Each of them, and each fault, names the template that it came from. */
export function readHelmOutput(output: Buffer, chart: string, files: Files): Resource[] {
  const totals = new Totals();
  const problems: Problem[] = [];
  const pieces = decode(output, files.name(chart)).split(/^(?=---\n# Source: )/m);
  const resources = pieces.flatMap((piece) => {
    const file = files.name(join(chart, /^---\n# Source: [^/\n]+\/(.+)/.exec(piece)?.[1] ?? ''));
    try {
      return readStream(piece, { file, lines: false, totals }).map((resource) => ({ ...resource, origin: { file } }));
    } catch (error) {
      if (!(error instanceof InputError) || error instanceof InputTooLarge) throw error;
      problems.push(...advising(error.problems, 'If the template takes it from a value, check that value.'));
      return [];
    }
  });
  if (problems.length > 0) throw new InputError(...problems.slice(0, 100));
  return resources;
}

/** The resources of one render, each marked with the fields that another render of the same chart gave differently. */
export function markUnstable(resources: readonly Resource[], again: readonly Resource[]): Resource[] {
  // Names may be random too, so resources are paired by template, kind and order.
  const placeOf = ({ origin, kind }: Resource) => `${kind} ${origin.file}`;
  const unpaired = groupBy(again.toReversed(), placeOf);
  return resources.map((resource) => {
    const twin = unpaired.get(placeOf(resource))?.pop();
    if (!twin || twin.text === resource.text) return resource;
    return { ...resource, origin: { ...resource.origin, unstable: differences(resource.value, twin.value, []) } };
  });
}

function differences(one: unknown, other: unknown, path: Path): Path[] {
  if (Array.isArray(one) && Array.isArray(other) && one.length === other.length) {
    return one.flatMap((item, index) => differences(item, other[index], [...path, index]));
  }
  if (isMapping(one) && isMapping(other)) {
    return Object.keys({ ...one, ...other }).flatMap((key) => differences(one[key], other[key], [...path, key]));
  }
  return Object.is(one, other) ? [] : [path];
}
