import { sortedBy } from '../../../../core/canonical.js';
import { isMapping, type Path, type Resource, valueAt } from '../../../../manifests/krm/index.js';

/**
 * Where a workload keeps its pod templates. The controller's resources have three places for them, and the
 * controller starts a build ID with the image of the template that comes first here.
 */
export function podTemplatesOf({ value }: Resource): Path[] {
  const groups = valueAt(value, ['spec', 'workerGroups']);
  const byName = sortedBy((Array.isArray(groups) ? groups : []).entries(), ([, group]) =>
    String(valueAt(group, ['name'])),
  );
  const places = [
    ...byName.map(([index]) => ['spec', 'workerGroups', index, 'deployment', 'template']),
    ['spec', 'deployment', 'template'],
    ['spec', 'template'],
  ];
  return places.filter((path) => isMapping(valueAt(value, path)));
}

/** The parts of a workload or of a ScaledObject that name what it needs. */
export function usersIn(resource: Resource): unknown[] {
  const paths = resource.kind === 'ScaledObject' ? [['spec', 'triggers']] : podTemplatesOf(resource);
  return paths.map((path) => valueAt(resource.value, path));
}
