import { isLocalConfig, type Resource } from '../krm/index.js';
import type { Package } from '../model/package.js';
import { emitHooks } from './hooks.js';
import { Changes } from './marks.js';
import { patchWorkers, withholdDeclarations } from './workers.js';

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
