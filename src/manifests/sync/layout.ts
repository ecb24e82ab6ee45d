import { NAMESPACE_ANNOTATION } from '../../core/labels.js';
import type { Problem } from '../../core/problem.js';
import type { Resource } from '../krm/index.js';
import { eachString, isMapping, problemAt } from '../krm/index.js';
import { didYouMean } from './validate.js';

/** Finds these annotations anywhere else: among labels, wrongly indented, or indented with no-break spaces. */
export function checkPlace(resource: Resource, keys: readonly string[], problems: Problem[]): void {
  eachString(resource.value, (_, path) => {
    const isInPlace = path.length === 3 && path[0] === 'metadata' && path[1] === 'annotations';
    if (isInPlace || !keys.includes(String(path.at(-1)).trim())) return;
    const mend = `Move it to the ${resource.kind}’s own metadata.annotations, indented with plain spaces.`;
    problems.push(problemAt(resource, path, 'has no effect here.', mend));
  });
}

const TOP_FIELDS = ['apiVersion', 'kind', 'metadata', 'spec', 'status'];

const METADATA_FIELDS = `name namespace labels annotations finalizers ownerReferences uid resourceVersion generation
  creationTimestamp managedFields`.split(/\s+/);

/** No API server ever sees a namespace of ours, to refuse a stray field. And a lost `retain` is a delete. */
export function checkLayout(resource: Resource, problems: Problem[]): void {
  const before = problems.length;
  const levels = [
    [[], resource.value, TOP_FIELDS, 'Move it under spec or metadata, or remove it.'],
    [['metadata'], resource.value.metadata, METADATA_FIELDS, 'Move it under annotations, or remove it.'],
  ] as const;
  for (const [path, value, fields, otherwise] of levels) {
    for (const key of Object.keys(isMapping(value) ? value : {}).filter((key) => !fields.includes(key))) {
      problems.push(problemAt(resource, [...path, key], 'is not a known field.', didYouMean(key, fields) ?? otherwise));
    }
  }
  if (problems.length === before) checkPlace(resource, Object.values(NAMESPACE_ANNOTATION), problems);
}
