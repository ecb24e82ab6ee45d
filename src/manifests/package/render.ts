import { GROUP } from '../../core/labels.js';
import { InputError } from '../../core/problem.js';
import type { Package } from '../../kinds/index.js';
import { KINDS } from '../../kinds/registry.js';
import { Changes } from '../edits/marks.js';
import { emitHooks } from '../jobs/hooks.js';
import { isDeclaration, isKind, isLocalConfig, LOCAL_CONFIG, problemAt, type Resource } from '../krm/index.js';
import { isForGood, MARK } from '../labels.js';

const STAGES = { workers: KINDS.flatMap(({ render }) => render?.edit ?? []), hooks: [emitHooks] };

export type Stage = keyof typeof STAGES;

/** The package as a KRM function leaves it: templates and our own kinds stay, as local-config. Idempotent. */
export function transformPackage(pkg: Package, stages: readonly Stage[]): Resource[] {
  return transform(pkg, stages, true);
}

function transform(given: Package, stages: readonly Stage[], mayBeInPlace: boolean): Resource[] {
  const pkg = { ...given, jobs: { ...given.jobs, mayBeInPlace } };
  const changes = new Changes();
  withholdDeclarations(pkg, changes);
  const merges = stages.flatMap((stage) => STAGES[stage]).map((render) => render(pkg, changes));
  const edited = pkg.resources.map((resource) => changes.apply(resource));
  return merges.reduce((resources, merge) => merge(resources), edited);
}

/** The manifests to apply. A function of Git alone. */
export function renderPackage(pkg: Package): Resource[] {
  const wasInPlace = pkg.resources.some((one) => MARK.keptFor in one.annotations && !isForGood(one));
  return transform(pkg, ['workers', 'hooks'], wasInPlace).filter((resource) => !isLocalConfig(resource));
}

function withholdDeclarations({ resources }: Package, changes: Changes): void {
  for (const resource of resources.filter((one) => isDeclaration(one) && !isLocalConfig(one))) {
    // Another's kind is given back to the cluster once it is no longer ours.
    const asTemplate = isKind(resource, GROUP, resource.kind) ? {} : { [MARK.template]: 'true' };
    changes.annotate(resource, { [LOCAL_CONFIG]: 'true', ...asTemplate });
  }
}

/** The package, with an image for its Jobs unless it names its own. */
export function withDefaultImage(pkg: Package, image: string | undefined): Package {
  return { ...pkg, jobs: { ...pkg.jobs, image: pkg.jobs.image ?? image } };
}

/** Argo CD's hook Jobs keep their names from commit to commit, and any other applier would fail to change them. */
export function renderPlain(pkg: Package, applier: string): Resource[] {
  if (pkg.jobs.engine === 'plain') return renderPackage(pkg);
  const message = `must be plain when ${applier} applies the manifests, because only Argo CD can run its hook Jobs again.`;
  throw new InputError(problemAt(pkg.sync, ['spec', 'engine'], message, 'Set engine: plain.'));
}
