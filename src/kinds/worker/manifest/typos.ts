import { GROUP, NAMESPACE_ANNOTATION } from '../../../core/labels.js';
import type { Problem } from '../../../core/problem.js';
import { isBookkeeping, isLocalConfig, LOCAL_CONFIG, problemAt, type Resource } from '../../../manifests/krm/index.js';
import { COPY_ANNOTATION, MARK } from '../../../manifests/labels.js';
import type { Context } from '../../../manifests/sync/context.js';
import { entryKey } from '../../../manifests/sync/fields.js';
import { checkPlace } from '../../../manifests/sync/layout.js';
import { didYouMean, validate } from '../../../manifests/sync/validate.js';
import { isManaged } from '../pods/manifest/managed.js';
import { KIND } from '../restored/schema.js';
import { isControllerWorker } from './controller.js';

const KNOWN_ANNOTATIONS: readonly string[] = [MARK, COPY_ANNOTATION, NAMESPACE_ANNOTATION].flatMap(Object.values);

export function checkAnnotations({ written, problems }: Context): void {
  for (const resource of written) {
    const at = (key: string, message: string, mend?: string) =>
      problems.push(problemAt(resource, ['metadata', 'annotations', key], message, mend));
    if (MARK.worker in resource.annotations) {
      if (isManaged(resource) || isControllerWorker(resource)) {
        validate(entryKey, resource, ['metadata', 'annotations', MARK.worker], problems);
      } else if (!['ConfigMap', KIND].includes(resource.kind) && /\bcontainers["']?:/.test(resource.text)) {
        // Common annotations put it on Services and the like too, where it does no harm.
        at(
          MARK.worker,
          'works only on an apps/v1 Deployment, because no other kind can be run as one workload for each version.',
          'Correct the kind, or remove the annotation and set external: true on the worker.',
        );
      }
    } else if (resource.kind === 'Deployment' || isControllerWorker(resource)) {
      for (const key of Object.keys(resource.annotations).filter(isMeantForWorker)) {
        at(key, 'is not a known annotation.', `Did you mean "${MARK.worker}"?`);
      }
      if (resource.text.includes(MARK.worker)) checkPlace(resource, [MARK.worker], problems);
    }
  }
}

function isMeantForWorker(key: string): boolean {
  if (key.startsWith(`${GROUP}/`)) return !KNOWN_ANNOTATIONS.includes(key);
  if (isBookkeeping(key)) return false;
  return key.length > GROUP.length && Boolean(didYouMean(key.slice(-7), ['/worker']) && didYouMean(key, [MARK.worker]));
}

export function withheldControllers(resources: readonly Resource[]): Problem[] {
  const message = 'is local-config, so its worker counts as having left Git.';
  return resources
    .filter((resource) => isControllerWorker(resource) && isLocalConfig(resource))
    .map((resource) => problemAt(resource, [], message, `If that is not meant, remove ${LOCAL_CONFIG}.`));
}
