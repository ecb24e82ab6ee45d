import type { Package } from '../../core/package.js';
import { patchWorkers, withholdDeclarations } from '../../kinds/worker/render/index.js';
import { Changes } from '../edits/marks.js';
import { emitHooks } from '../jobs/hooks.js';
import { isLocalConfig, type Resource } from '../krm/index.js';

const STAGES = { workers: patchWorkers, hooks: emitHooks };

export type Stage = keyof typeof STAGES;

/** The package as a KRM function leaves it: templates and our own kinds stay, as local-config. Idempotent. */
export function transformPackage(pkg: Package<Resource>, stages: readonly Stage[]): Resource[] {
  const changes = new Changes();
  withholdDeclarations(pkg, changes);
  const merges = stages.map((stage) => STAGES[stage](pkg, changes));
  const edited = pkg.resources.map((resource) => changes.apply(resource));
  return merges.reduce((resources, merge) => merge(resources), edited);
}

/** The manifests to apply. A function of Git alone. */
export function renderPackage(pkg: Package<Resource>): Resource[] {
  return transformPackage(pkg, ['workers', 'hooks']).filter((resource) => !isLocalConfig(resource));
}
