import { InputError } from '../../core/problem.js';
import type { Package } from '../../kinds/index.js';
import { problemAt, type Resource } from '../krm/index.js';
import { renderPackage } from './render.js';

/** Argo CD's hook Jobs keep their names from commit to commit, and any other applier would fail to change them. */
export function renderPlain(pkg: Package, applier: string): Resource[] {
  if (pkg.jobs.engine === 'plain') return renderPackage(pkg);
  const message = `must be plain when ${applier} applies the manifests, because only Argo CD can run its hook Jobs again.`;
  throw new InputError(problemAt(pkg.sync, ['spec', 'engine'], message, 'Set engine: plain.'));
}
