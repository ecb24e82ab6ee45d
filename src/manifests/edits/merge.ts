import { InputError } from '../../core/problem.js';
import { identityOf, isLocalConfig, problemAt, type Resource, replace } from '../krm/index.js';

/** Puts `fresh` in the place of our earlier output: what remains keeps its file and comments, and what is stale goes. */
export function mergeOutput(
  resources: readonly Resource[],
  isEarlier: (resource: Resource) => boolean,
  fresh: readonly Resource[],
): Resource[] {
  const unplaced = new Map(fresh.map((resource) => [identityOf(resource), resource]));
  const merged = resources.flatMap((resource) => {
    const successor = unplaced.get(identityOf(resource));
    if (isEarlier(resource)) {
      unplaced.delete(identityOf(resource));
      return successor ? replace(resource, successor) : [];
    }
    if (!successor || isLocalConfig(resource)) return resource;
    throw new InputError(
      problemAt(resource, ['metadata', 'name'], 'is a name that temporal-gitops emits.', 'Rename it.'),
    );
  });
  return [...merged, ...unplaced.values()];
}
